//! Environment variables.

use std::env;
use std::ffi::OsString;
use std::str::FromStr;

/// The variable that names the arithmetic backend to use in place of the fastest.
pub const BACKEND_VARIABLE: &str = "SWOOSH_BACKEND";

/// Returns the value of an environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Parses the value of an environment variable, or returns `None` if it is unset or empty.
pub fn parse_variable<T: FromStr>(name: &str) -> Result<Option<T>, T::Err> {
    let Some(value) = variable(name) else { return Ok(None) };
    value.to_string_lossy().parse().map(Some)
}
