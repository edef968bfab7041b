//! The errors of this crate. No message quotes a secret.

use swoosh_base::Malformed;

use crate::{Kind, Scheme};

/// Any failure of this crate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("this is a {found}, where a {expected} belongs")]
    OtherKind { found: Kind, expected: Kind },
    #[error("no scheme is called {0:?}")]
    UnknownScheme(String),
    #[error("{name} is not offered: {reason}")]
    UnsafeScheme { name: &'static str, reason: &'static str },
    #[error("the file is for release {found:?} of {scheme}, and only {:?} is known here", scheme.release())]
    OtherRelease { scheme: Scheme, found: String },
    #[error("a {kind} of {scheme} has {} bytes, not {found}", scheme.len_of(*kind))]
    Length { scheme: Scheme, kind: Kind, found: usize },
    #[error("this is not a valid {kind} of {scheme}")]
    Invalid { scheme: Scheme, kind: Kind },
    #[error("the {0} is damaged: its checksum does not match")]
    Damaged(Kind),
    #[error("the ciphertext is of {ciphertext}, but the key is of {key}")]
    OtherScheme { key: Scheme, ciphertext: Scheme },
    #[error("the system's random number generator is not available")]
    Randomness,
}
