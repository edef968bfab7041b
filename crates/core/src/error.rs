//! What can go wrong, sorted by whose fault it is. No message quotes a secret.

use swoosh_base::CONVERTED_MESSAGE;
use swoosh_base::pem::Stray;

use crate::{Backend, DerivedKey, Id, MAX_FILE_LEN, SealedKey};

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

/// Why bytes are not the key file that was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Malformed {
    #[error("the file is empty")]
    Empty,
    #[error("the file is larger than the limit of {} MiB", MAX_FILE_LEN >> 20)]
    TooLarge,
    #[error("the file is cut short")]
    CutShort,
    #[error("this is not a swoosh key")]
    NotAKey,
    #[error("this is a web page")]
    WebPage,
    #[error("this is another tool's key or certificate, not a swoosh key")]
    ForeignKey,
    #[error("this is a secret key, where a public key belongs")]
    SecretKeyFound,
    #[error("this is a public key, where a secret key belongs")]
    PublicKeyFound,
    #[error("this secret key is sealed under a passphrase")]
    SealedKeyFound,
    #[error("the sealed key asks for more time or memory than is allowed")]
    ExcessiveCost,
    #[error("the text between the BEGIN and END lines is damaged or incomplete")]
    Base64,
    #[error("the BEGIN and END lines do not match what they enclose")]
    Label,
    #[error("the file is damaged: it is not well-formed CBOR")]
    Cbor,
    #[error("there are stray bytes at the end of the file")]
    TrailingBytes,
    #[error("the file has the unknown type {0:?}")]
    UnknownType(String),
    #[error("the file has format version {0}, which this release does not know; a newer one may")]
    UnknownVersion(u64),
    #[error("the key has the unknown suite {0:?}; a newer release may know it")]
    UnknownSuite(String),
    #[error("the file has the unknown field {0:?}")]
    UnknownField(String),
    #[error("the field {0:?} is repeated")]
    RepeatedField(String),
    #[error("the field {0:?} is missing")]
    MissingField(&'static str),
    #[error("the field {0:?} has the wrong type, length or value")]
    InvalidField(String),
    #[error("the key has an x25519 field, which its suite does not allow")]
    StrayX25519,
    #[error("a value of the key is not below the modulus")]
    ValueOutOfRange,
    #[error("the secret key is damaged: its checksum does not match")]
    Damaged,
    #[error("the key has the field {0:?}, which its suite does not allow")]
    FieldOfAnotherSuite(&'static str),
    #[error("{}", Stray { line: *line, column: *column, character: *character })]
    OutOfPlace { line: u64, column: u64, character: char },
    #[error("there is no BEGIN line, but line {line} looks like base64")]
    BareBase64 { line: u64 },
    #[error("{CONVERTED_MESSAGE}")]
    ConvertedAsText,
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
}

/// The first of the verifier's checks that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProofCheck {
    /// The version, the range of every element, and the length. A proof of another statement often fails here, as its
    /// challenges call for another length.
    #[error("it is damaged, or was made for something else (encoding check)")]
    Encoding,
    /// The sums that stand for the key's equations.
    #[error("it does not fit the key (sum check)")]
    Sum,
    /// The opened columns against the commitment.
    #[error("it contradicts its own commitment (tree check)")]
    Tree,
}

/// A value that the caller should not have passed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Usage {
    #[error("an id has 1 to {} characters", Id::MAX_LEN)]
    IdLength,
    #[error("an id cannot contain {}; it is made of a-z, 0-9 and . _ @ + -", unmistakable(*.0))]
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
    #[error("a passphrase has 1 to {} bytes", SealedKey::MAX_PASSPHRASE_LEN)]
    PassphraseLength,
    #[error("a derived key has {min} to {max} bytes, not {0}", min = DerivedKey::MIN_LEN, max = DerivedKey::MAX_LEN)]
    KeyLength(usize),
}

/// Shows a character so that it cannot be taken for an ASCII one that looks like it.
fn unmistakable(character: char) -> String {
    if character.is_ascii() {
        format!("{character:?}")
    } else {
        format!("{character:?}, which is U+{:04X} and not ASCII", u32::from(character))
    }
}
