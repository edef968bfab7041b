//! Naming a file of ours that is given to the wrong command.

use swoosh_core::Malformed;

use super::Error;
use crate::kind::FileKind;

/// The error for a file that should have been `expected`, if `fault` shows it to be of another type of ours.
pub(super) fn misplaced(name: &str, expected: &'static str, fault: &Malformed) -> Option<Error> {
    let Malformed::UnknownType(found) = fault else { return None };
    let facts = FileKind::named(found)?.facts();
    Some(Error::Misplaced { name: name.into(), found: facts.description, expected, hint: facts.advice })
}

/// The error for any `fault` of a file that is not meant to be a Swoosh key. `hint` serves if it is not ours at all.
pub(super) fn malformed(name: String, expected: &'static str, hint: &'static str, fault: Malformed) -> Error {
    match fault {
        Malformed::NotAKey | Malformed::ForeignKey => Error::NotA { name, expected, hint },
        _ => misplaced(&name, expected, &fault).unwrap_or(Error::Core { subject: name, cause: fault.into() }),
    }
}

impl Error {
    /// The error for `bytes` that were not the Swoosh key that they should be. It names any other file of ours.
    pub(crate) fn unreadable_key(name: &str, bytes: &[u8], cause: swoosh_core::Error) -> Self {
        let is_no_key = matches!(
            cause,
            swoosh_core::Error::Malformed(Malformed::NotAKey | Malformed::ForeignKey | Malformed::BareBase64 { .. })
        );
        // The reader's own words are better for the kinds that other tools write too.
        let is_ours = |kind: &FileKind| !matches!(kind, FileKind::Certificate | FileKind::TlsKey | FileKind::HexValue);
        match FileKind::of(bytes).filter(|kind| is_no_key && is_ours(kind)).map(FileKind::facts) {
            Some(facts) => Self::Misplaced {
                name: name.into(),
                found: facts.description,
                expected: "a Swoosh key",
                hint: facts.advice,
            },
            None => Self::about(name, cause),
        }
    }
}
