//! Asking for secrets on the controlling terminal, one process at a time.

use std::fs::File;
use std::io;

use rustix::termios::{OptionalActions, tcdrain, tcgetattr, tcgetsid, tcsetattr};
use zeroize::Zeroizing;

use crate::interrupt::Unfinished;
use crate::quoting::printable;

/// The controlling terminal, on which no other swoosh process asks until this is dropped.
///
/// Two prompts at once, as in `decrypt | encrypt`, would each put back the settings that it found: the first turns echo
/// on under the second, and the second leaves it off for good.
pub struct Terminal {
    /// Puts the settings back, also after a signal. It comes first, so it is dropped while the lock is held.
    _settings: Unfinished,
    _lock: Option<File>,
}

impl Terminal {
    /// Waits until no other process is asking. It fails at once if there is no controlling terminal.
    pub fn lock() -> io::Result<Self> {
        let terminal = File::open("/dev/tty")?;
        // This stops a job in the background until it is in the foreground. It must not stop later, holding the lock.
        let _ = tcdrain(&terminal);
        let lock = lock_session(&terminal);
        let settings = tcgetattr(&terminal)?;
        let restore = move || _ = tcsetattr(&terminal, OptionalActions::Now, &settings);
        Ok(Self { _settings: Unfinished::new(restore), _lock: lock })
    }

    /// Reads a line without echo. Ctrl-D gives an empty one, and Ctrl-C ends the process by SIGINT.
    pub fn ask_secret(&self, prompt: &str) -> io::Result<Zeroizing<String>> {
        match rpassword::prompt_password(printable(prompt)) {
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok(Zeroizing::default()),
            typed => typed.map(Zeroizing::new),
        }
    }
}

/// Locks a file that stands for this terminal alone: the directory of its session's leader, where `/proc` has one.
///
/// `/dev/tty` is one file for all terminals, so a prompt left open on one would block the others. The terminal's own
/// device cannot be opened after `su`.
fn lock_session(terminal: &File) -> Option<File> {
    let leader = tcgetsid(terminal).ok()?;
    let directory = File::open(format!("/proc/{}", leader.as_raw_nonzero())).ok()?;
    directory.lock().ok()?;
    Some(directory)
}
