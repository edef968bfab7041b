//! The errors of this crate, sorted by whose fault they are. No message quotes a secret.

use swoosh_base::Malformed;

use crate::backend_name::Backend;
use crate::limits::{MAX_DERIVED_KEY_LEN, MAX_ID_LEN, MAX_PASSPHRASE_LEN, MIN_DERIVED_KEY_LEN};

/// Any failure of this crate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a key file.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// The key is well formed, but must not be used.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller passed a value that is not allowed.
    #[error(transparent)]
    Usage(#[from] Usage),
    /// The operating system gave no random bytes.
    #[error("the system's random number generator is not available")]
    Randomness,
}

/// Why a well-formed key or a signature is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Refusal {
    #[error("the key has no proof")]
    MissingProof,
    #[error("the key's proof does not verify: {0}")]
    Proof(ProofCheck),
    #[error("the signature does not verify: {0}")]
    Signature(ProofCheck),
    #[error("the key's X25519 value has low order, so it would add nothing to a shared secret")]
    LowOrderX25519,
    #[error("the passphrase is wrong, or the file is damaged")]
    WrongPassphrase,
    #[error("the two keys have the same id")]
    SameId,
    #[error("the two keys have different suites")]
    DifferentSuites,
    #[error("the two keys have only the same single side")]
    SameSide,
    #[error("this is not the key that was verified before: its fingerprint differs")]
    OtherFingerprint,
}

/// The first of the verifier's checks that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProofCheck {
    /// The version, the length or the range of an element is wrong. A proof of another statement often fails here, as
    /// its challenges call for another length.
    #[error("it is damaged, or was made for something else (encoding check)")]
    Encoding,
    /// The sums that stand for the key's equations are wrong.
    #[error("it does not fit the key (sum check)")]
    Sum,
    /// The opened columns do not hash to the root of the commitment.
    #[error("it contradicts its own commitment (tree check)")]
    Tree,
}

/// A value that the caller should not have passed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Usage {
    #[error("an id has 1 to {MAX_ID_LEN} characters")]
    IdLength,
    #[error("an id cannot contain {}; it is made of a-z, 0-9 and . _ @ + -", describe_character(*.0))]
    IdCharacter(char),
    #[error("an id starts with a letter or digit, not {0:?}")]
    IdStart(char),
    #[error("a fingerprint is 64 hex digits")]
    Fingerprint,
    #[error("the suites are ring-8k-x25519 (or ring), ring-8k, ring-16k-x25519, ring-16k, swoosh-x25519 and swoosh")]
    UnknownSuite,
    #[error("the sides are both, left and right")]
    UnknownSides,
    #[error("the backends are portable, avx2 and avx512")]
    UnknownBackend,
    #[error("this CPU lacks the instructions of the {0} backend")]
    UnavailableBackend(Backend),
    #[error("a passphrase has 1 to {MAX_PASSPHRASE_LEN} bytes")]
    PassphraseLength,
    #[error("a derived key has {MIN_DERIVED_KEY_LEN} to {MAX_DERIVED_KEY_LEN} bytes, not {0}")]
    KeyLength(usize),
}

/// Shows a character so that it cannot be taken for an ASCII one that looks like it.
fn describe_character(character: char) -> String {
    if character.is_ascii() {
        format!("{character:?}")
    } else {
        format!("{character:?}, which is U+{:04X} and not ASCII", u32::from(character))
    }
}
