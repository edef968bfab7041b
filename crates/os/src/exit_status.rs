//! The exit statuses of both programs.

use std::process::ExitCode;

/// The exit status of a command that failed. Scripts rely on these numbers.
///
/// They are ordered by number: where several inputs fail, the greatest status is the program's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExitStatus {
    /// A file cannot be read or written, or the system refused something else.
    System = 1,
    /// The arguments or settings are wrong.
    Usage = 2,
    /// A file is malformed or damaged, or a key or a request is refused.
    Refused = 3,
    /// The registry has no such id.
    NoSuchId = 4,
    /// The key is revoked.
    Revoked = 5,
    /// The registry cannot be reached, or is busy. Trying again may help.
    Unavailable = 6,
    /// The registry's log does not verify, or contradicts what it said before.
    Lie = 7,
    /// The reader closed the pipe. This is what a shell shows for death by SIGPIPE, 128 + 13.
    ClosedPipe = 141,
}

impl ExitStatus {
    /// Returns the number that the shell sees.
    pub fn code(self) -> u8 {
        self as u8
    }
}

impl From<ExitStatus> for ExitCode {
    fn from(status: ExitStatus) -> Self {
        Self::from(status.code())
    }
}
