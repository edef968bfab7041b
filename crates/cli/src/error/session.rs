//! The failures of `swoosh-kwaay`, the library of sessions.

use swoosh_core::Malformed;
use swoosh_kwaay::Error as SessionError;
use swoosh_os::quote_path;

use super::{Error, Expected};

impl Error {
    /// Translates a failure of a session. `subject` names the files at fault.
    pub(crate) fn session(subject: &str, cause: SessionError) -> Self {
        Self::from(cause).with_subject(subject)
    }

    /// Translates a failure to read `bytes` as the `expected` message of a session.
    pub(crate) fn session_file(name: &str, bytes: &[u8], expected: Expected, cause: SessionError) -> Self {
        match cause {
            SessionError::Malformed(fault) => {
                Self::malformed_file(name, bytes, expected, "check the file's name", fault)
            }
            _ => Self::session(name, cause),
        }
    }
}

impl From<SessionError> for Error {
    fn from(cause: SessionError) -> Self {
        let refusal = Self::refused(cause.to_string());
        match cause {
            SessionError::Store { path, cause } => {
                // The store's path comes from a variable, which may hold a pasted secret.
                let safe_to_show = SessionError::Store { path: quote_path(&path).into(), cause };
                Self::system(safe_to_show.to_string())
            }
            SessionError::Randomness => Self::system(cause.to_string()),
            SessionError::OtherAuthor { .. } => refusal.with_hint(
                "check the peer, and your copy of their key. What they made with a key counts only while that key is \
                 current",
            ),
            SessionError::ForgedOffer => refusal.with_hint("do not use it; ask the peer for a fresh offer"),
            SessionError::SameId => {
                refusal.with_hint("--key is your own secret key, and --peer or --peer-id names the other party")
            }
            SessionError::OtherOwner(_) => refusal.with_hint(
                "the offer is still unspent; give that key with --key, and if it is retired, name the senders with \
                 --peer",
            ),
            SessionError::OtherOffer => refusal
                .with_hint("no offer is spent by this command; `swoosh inspect` shows which one each hello answers"),
            SessionError::DuplicateSender(_) => {
                refusal.with_hint("the offer is still unspent; leave one of the two out")
            }
            SessionError::Spent => refusal.with_hint(
                "an offer serves one `accept`, with the state directory that made it; after that, senders need a new \
                 one",
            ),
            SessionError::Rejected => {
                refusal.with_hint("the offer is spent; publish a new one, and ask every sender to start again")
            }
            SessionError::StoredPrekey { cause: Malformed::UnknownVersion(_), .. } => {
                refusal.with_hint("use the release that made the offer")
            }
            SessionError::StoredPrekey { .. } => {
                refusal.with_hint("`swoosh session withdraw` removes it; then publish a new offer")
            }
            _ => refusal,
        }
    }
}
