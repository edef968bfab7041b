//! The command-line plumbing that the swoosh programs share. It is internal, and has no stable interface.

mod completions;
pub mod duration;
mod man;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};

use clap::error::{ContextKind, ContextValue};
pub use completions::Completions;
pub use man::Man;
use swoosh_core::Backend;
use swoosh_os::printable;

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

/// Escapes the words that a usage error quotes, and hides any that may be a secret.
///
/// Clap's message has several lines of its own, so once it is rendered a forged line cannot be told from them.
pub fn quote_safely(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue] {
        if let Some(ContextValue::String(word)) = error.get(kind) {
            let shown = if may_hold_secret(word) { "(not shown: it may be a secret)" } else { word };
            error.insert(kind, ContextValue::String(printable(shown)));
        }
    }
    error
}

/// Writes one escaped line to standard error.
pub fn print_line(line: &str) {
    // If standard error fails there is nowhere left to say so, and the exit status still tells the outcome.
    let _ = io::stderr().write_all((printable(line) + "\n").as_bytes());
}

/// Whether an argument has a run of 64 or more hex digits, as seeds and tokens do, or is a database's URL.
pub fn may_hold_secret(word: &str) -> bool {
    word.contains("postgres") && word.contains("://")
        || word.split(|character: char| !character.is_ascii_hexdigit()).any(|digits| digits.len() >= 64)
}
