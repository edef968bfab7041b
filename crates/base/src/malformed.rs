//! Why bytes are not the file that was expected.

use crate::conversion::CONVERTED_MESSAGE;
use crate::pem::Stray;

/// The size of the largest key file, in bytes. Anything longer is refused before it is decoded.
pub const MAX_FILE_LEN: usize = 4 << 20;

// Unlike the rest of this crate, this type is stable: `swoosh-core` exports it, and the errors of `swoosh-kem` and
// `swoosh-kwaay` hold it. That is why it also has the few variants that only Swoosh keys need.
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
