//! Why a file could not be encrypted or decrypted.

use std::io;

use swoosh_base::CONVERTED_MESSAGE;
use swoosh_base::pem::{Fault, Stray};
use swoosh_core::Fingerprint;

use crate::limits::MAX_RECIPIENTS;

/// Why a file could not be encrypted or decrypted. Each message includes its cause.
///
/// Through `Read` and `Write` it travels inside an [`io::Error`], from which [`io::Error::downcast`] takes it out. A
/// failure of the underlying stream passes through them as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("cannot read: {0}")]
    Read(io::Error),
    #[error("cannot write: {0}")]
    Write(io::Error),
    #[error("the stream has failed before, and cannot go on")]
    AlreadyFailed,
    /// Two keys do not fit each other, or the system gave no random bytes.
    #[error(transparent)]
    Key(#[from] swoosh_core::Error),

    // The sender's mistakes.
    #[error("a file needs at least one recipient")]
    NoRecipients,
    #[error("a file has at most {MAX_RECIPIENTS} recipients")]
    TooManyRecipients,
    #[error("the sender cannot be a recipient of a write-only file")]
    WriteOnlyToSelf,
    #[error("only the sender's own public key, with its proof, can be embedded")]
    CannotEmbed,
    #[error("a file holds at most 256 TiB")]
    TooLong,

    // The input is no whole encrypted file.
    #[error("the file is empty")]
    Empty,
    #[error("this is not a file that swoosh encrypted")]
    NotEncrypted,
    #[error("the file has format version {0}, which this release does not know; a newer one may")]
    UnknownVersion(u8),
    #[error("the file is cut short")]
    CutShort,
    #[error("the text between the BEGIN and END lines is damaged")]
    Armor,
    #[error("{}", Stray { line: *line, column: *column, character: *character })]
    OutOfPlace { line: u64, column: u64, character: char },
    #[error("there is no BEGIN line, but line {line} looks like base64")]
    BareBase64 { line: u64 },
    #[error("{CONVERTED_MESSAGE}")]
    ConvertedAsText,
    #[error("this is a web page")]
    WebPage,
    #[error("there is more after the END line")]
    Extended,
    #[error("there is more after the END line, on line {line}")]
    TextAfterEnd { line: u64 },
    #[error("the file's header is invalid: {0}")]
    Header(HeaderFault),

    // The file is between other keys, or is not authentic.
    #[error("the file was encrypted for the key {0}")]
    OtherRecipient(Fingerprint),
    #[error("the file was encrypted for {0} other keys")]
    OtherRecipients(usize),
    #[error("the file claims to be from the key {0}, which is not the peer's")]
    OtherSender(Fingerprint),
    #[error("the file's header is not authentic: it was altered, or its sender did not make it for this key")]
    ForgedHeader,
    #[error("the file is not authentic from chunk {0} on: it was cut, extended or altered")]
    Forged(u32),
}

/// The rule of version 2 that a header breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum HeaderFault {
    #[error("it claims {0} recipients, and a file has 1 to {MAX_RECIPIENTS}")]
    RecipientCount(u16),
    #[error("its recipients are out of order, or one is there twice")]
    RecipientOrder,
    #[error("it claims a key of {0} bytes, and a key has at most 4 MiB")]
    KeyLength(u32),
    #[error("a key in it is not in binary form")]
    KeyNotBinary,
    #[error("its embedded key is refused: {0}")]
    EmbeddedKey(swoosh_core::Error),
    #[error("its embedded key is not the sender's")]
    OtherEmbeddedKey,
    #[error("its ephemeral key is refused: {0}")]
    EphemeralKey(swoosh_core::Error),
    #[error("its ephemeral key lacks a side, has another suite than the sender's, or has the id of a party")]
    UnfitEphemeralKey,
    #[error("it has an ephemeral key, and the sender among its recipients")]
    SenderIsRecipient,
}

impl Error {
    /// Sorts a failed read of an encrypted file. The reader of its text form sends its own faults through `io::Error`.
    pub(crate) fn reading(cause: io::Error) -> Self {
        let cause = match cause.downcast::<Self>() {
            Ok(error) => return error,
            Err(cause) => cause,
        };
        cause.downcast().map_or_else(Self::Read, Self::of_text)
    }

    pub(crate) fn of_text(fault: Fault) -> Self {
        match fault {
            Fault::Io(cause) => Self::Read(cause),
            Fault::Empty => Self::Empty,
            Fault::NoBlock | Fault::ForeignKey => Self::NotEncrypted,
            Fault::WebPage => Self::WebPage,
            Fault::BareBase64(line) => Self::BareBase64 { line },
            Fault::ConvertedBinary => Self::ConvertedAsText,
            Fault::OutOfPlace(Stray { line, column, character }) => Self::OutOfPlace { line, column, character },
            Fault::CutShort => Self::CutShort,
            Fault::Base64 | Fault::Label => Self::Armor,
            Fault::TooMuchAfter => Self::Extended,
        }
    }
}

impl From<HeaderFault> for Error {
    fn from(fault: HeaderFault) -> Self {
        Self::Header(fault)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Read(cause) | Error::Write(cause) => cause,
            error => Self::new(io::ErrorKind::InvalidData, error),
        }
    }
}
