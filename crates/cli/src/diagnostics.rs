//! Messages on standard error. Each is one escaped line under the program's name.

use swoosh_os::print_line;

/// Tells the user what happened.
pub(crate) fn note(message: &str) {
    print_line(&format!("swoosh: {message}"));
}

/// Tells the user of a problem that does not stop the command.
pub(crate) fn warn(message: &str) {
    note(&format!("warning: {message}"));
}

/// Tells the user what to do about the message before.
pub(crate) fn hint(message: &str) {
    note(&format!("hint: {message}"));
}
