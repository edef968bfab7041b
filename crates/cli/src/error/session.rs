//! What a session's failures mean on the command line.

use swoosh_core::Malformed;
use swoosh_kwaay::Error as SessionError;
use swoosh_os::quote_path;

use super::{Error, Status, kinds};

impl Error {
    pub(crate) fn session(name: impl Into<String>, cause: SessionError) -> Self {
        Self::Session { subject: Some(name.into()), cause: safe_to_show(cause) }
    }

    /// For a file that should have been `expected`.
    pub(crate) fn session_file(name: String, expected: &'static str, cause: SessionError) -> Self {
        match cause {
            SessionError::Malformed(fault) => kinds::malformed(name, expected, "check the file's name", fault),
            _ => Self::session(name, cause),
        }
    }
}

impl From<SessionError> for Error {
    fn from(cause: SessionError) -> Self {
        Self::Session { subject: None, cause: safe_to_show(cause) }
    }
}

/// The library's message has the store's path, which comes from a variable.
fn safe_to_show(cause: SessionError) -> SessionError {
    match cause {
        SessionError::Store { path, cause } => SessionError::Store { path: quote_path(&path).into(), cause },
        _ => cause,
    }
}

pub(super) fn status(cause: &SessionError) -> Status {
    match cause {
        SessionError::Store { .. } | SessionError::Randomness => Status::System,
        _ => Status::Refused,
    }
}

pub(super) fn hint(cause: &SessionError) -> Option<&'static str> {
    Some(match cause {
        SessionError::OtherAuthor { .. } => {
            "check the peer, and your copy of their key. What they made with a key counts only while that key is current"
        }
        SessionError::ForgedOffer => "do not use it; ask the peer for a fresh offer",
        SessionError::SameId => "--key is your own secret key, and --peer or --peer-id names the other party",
        SessionError::OtherOwner(_) => {
            "the offer is still unspent; give that key with --key, and if it is retired, name the senders with --peer"
        }
        SessionError::OtherOffer => {
            "no offer is spent by this command; `swoosh inspect` shows which one each hello answers"
        }
        SessionError::DuplicateSender(_) => "the offer is still unspent; leave one of the two out",
        SessionError::Spent => {
            "an offer serves one `accept`, with the state directory that made it; after that, senders need a new one"
        }
        SessionError::Rejected => "the offer is spent; publish a new one, and ask every sender to start again",
        SessionError::StoredPrekey { cause: Malformed::UnknownVersion(_), .. } => "use the release that made the offer",
        SessionError::StoredPrekey { .. } => "`swoosh session withdraw` removes it; then publish a new offer",
        _ => return None,
    })
}
