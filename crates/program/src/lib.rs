//! The command-line plumbing that the swoosh programs share. It is internal, and has no stable interface.

mod completions;
pub mod duration;
mod json;
mod man;
mod usage;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};

pub use completions::Completions;
pub use json::json_line;
pub use man::Man;
use swoosh_core::Backend;
use swoosh_os::printable;
pub use usage::quote_safely;

/// Names the backend to use in place of the fastest.
pub const BACKEND_VARIABLE: &str = "SWOOSH_BACKEND";

/// An environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Obeys [`BACKEND_VARIABLE`].
pub fn select_backend() -> Result<(), swoosh_core::Error> {
    variable(BACKEND_VARIABLE).map_or(Ok(()), |name| name.to_string_lossy().parse().and_then(Backend::select))
}

/// Writes one escaped line to standard error.
pub fn print_line(line: &str) {
    // If standard error fails there is nowhere left to say so, and the exit status still tells the outcome.
    let _ = io::stderr().write_all((printable(line) + "\n").as_bytes());
}
