//! The three kinds of key and ciphertext.

use std::fmt;

/// The three things that a KEM stores or sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    SecretKey,
    PublicKey,
    Ciphertext,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::SecretKey => "secret key",
            Self::PublicKey => "public key",
            Self::Ciphertext => "ciphertext",
        })
    }
}
