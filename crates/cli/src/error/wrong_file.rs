//! The failure for a file of one kind that is given where another belongs.

use swoosh_core::{Error as KeyError, Malformed};

use super::Error;
use crate::file_kind::FileKind;

/// What a file should have been.
#[derive(Clone, Copy)]
pub(crate) struct Expected {
    /// What messages call it, with its article.
    description: &'static str,
    /// The kinds that its reader knows.
    known_kinds: &'static [FileKind],
}

impl Expected {
    const KEY: Self = Self {
        description: "a Swoosh key",
        known_kinds: &[FileKind::PublicKey, FileKind::SecretKey, FileKind::SealedKey],
    };
    pub(crate) const OFFER: Self = Self::new(FileKind::SessionOffer, &[FileKind::SessionOffer]);
    pub(crate) const HELLO: Self = Self::new(FileKind::SessionHello, &[FileKind::SessionHello]);
    pub(crate) const HELLO_OR_PUBLIC_KEY: Self =
        Self { description: "a session hello or a Swoosh public key", ..Self::HELLO };

    pub(super) const fn new(kind: FileKind, known_kinds: &'static [FileKind]) -> Self {
        Self { description: kind.info().description, known_kinds }
    }
}

impl Error {
    /// Translates a failure to read `bytes` as a Swoosh key. If they are another file of ours, it says which.
    pub(crate) fn key_file(name: &str, bytes: &[u8], cause: KeyError) -> Self {
        let found = match cause {
            KeyError::Malformed(Malformed::UnknownType(_)) => other_container(bytes, Expected::KEY),
            KeyError::Malformed(Malformed::NotAKey | Malformed::ForeignKey | Malformed::BareBase64 { .. }) => {
                // The reader's own words are better for the kinds that other tools write too.
                FileKind::of(bytes).filter(|kind| !kind.is_generic())
            }
            _ => None,
        };
        match found {
            Some(found) => Self::wrong_kind(name, found, Expected::KEY),
            None => Self::key(name, cause),
        }
    }

    /// Translates a `fault` of a file that is not meant to be a Swoosh key. `hint` serves if it is no file of ours.
    pub(super) fn malformed_file(name: &str, bytes: &[u8], expected: Expected, hint: &str, fault: Malformed) -> Self {
        if matches!(fault, Malformed::NotAKey | Malformed::ForeignKey) {
            return Self::refused(format!("{name}: this is not {}", expected.description)).with_hint(hint);
        }
        if matches!(fault, Malformed::UnknownType(_))
            && let Some(found) = other_container(bytes, expected)
        {
            return Self::wrong_kind(name, found, expected);
        }
        Self::key(name, fault.into())
    }

    fn wrong_kind(name: &str, found: FileKind, expected: Expected) -> Self {
        let found = found.info();
        Self::refused(format!("{name}: this is {}, where {} belongs", found.description, expected.description))
            .with_hint(found.advice)
    }
}

/// Returns the kind of a file whose type its reader did not know, if it is a type of ours.
fn other_container(bytes: &[u8], expected: Expected) -> Option<FileKind> {
    let mut found = FileKind::of(bytes)?;
    if expected.known_kinds.contains(&found) {
        // The reader took the PEM label, so what it did not know is the type inside.
        found = FileKind::inside_pem(bytes)?;
    }
    found.names_its_type().then_some(found)
}
