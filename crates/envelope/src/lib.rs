//! Encrypted files, as `docs/encrypted-files.md` defines them, in constant memory. The format is stable; this crate is
//! internal, and its interface is not.

mod armor;
mod body;
mod cipher;
mod header;
#[cfg(test)]
mod tests;

use std::io::{self, Cursor, Read, Write};

pub use header::{Header, MAGIC};
use swoosh_base::pem::{Fault, Stray};
use swoosh_base::{CONVERTED_MESSAGE, SAMPLE_LEN, was_converted_as_text};
use swoosh_core::{Fingerprint, PublicKey, SecretKey};

/// Why a file could not be encrypted or decrypted.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("cannot read: {0}")]
    Read(io::Error),
    #[error("cannot write: {0}")]
    Write(io::Error),
    #[error(transparent)]
    Key(#[from] swoosh_core::Error),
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
    #[error("{0}")]
    OutOfPlace(Stray),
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
    #[error("the file was encrypted for the key {0}")]
    OtherRecipient(Fingerprint),
    #[error("the file claims to be from the key {0}, which is not the peer's")]
    OtherSender(Fingerprint),
    #[error("the file is not authentic from chunk {0} on: it was cut, extended or altered")]
    Forged(u32),
    #[error("a file holds at most 256 TiB")]
    TooLong,
}

impl Error {
    /// The armor's reader sends its own errors through `io::Error`.
    fn reading(cause: io::Error) -> Self {
        cause.downcast().unwrap_or_else(|cause: io::Error| match cause.downcast::<Fault>() {
            Ok(fault) => fault.into(),
            Err(cause) => Self::Read(cause),
        })
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Io(cause) => Self::Read(cause),
            Fault::Empty => Self::Empty,
            Fault::NoBlock | Fault::ForeignKey => Self::NotEncrypted,
            Fault::WebPage => Self::WebPage,
            Fault::BareBase64(line) => Self::BareBase64 { line },
            Fault::ConvertedBinary => Self::ConvertedAsText,
            Fault::OutOfPlace(stray) => Self::OutOfPlace(stray),
            Fault::CutShort => Self::CutShort,
            Fault::Base64 | Fault::Label => Self::Armor,
            Fault::TooMuchAfter => Self::Extended,
        }
    }
}

/// Encrypts all of `input` from `sender` to `recipient`, as text if `armored`.
pub fn encrypt(
    sender: &SecretKey,
    recipient: &PublicKey,
    input: impl Read,
    output: impl Write,
    armored: bool,
) -> Result<(), Error> {
    let mut salt = [0; 32];
    swoosh_base::fill_random(&mut salt).map_err(|_| swoosh_core::Error::Randomness)?;
    encrypt_salted(sender, recipient, salt, input, output, armored)
}

fn encrypt_salted(
    sender: &SecretKey,
    recipient: &PublicKey,
    salt: [u8; 32],
    mut input: impl Read,
    mut output: impl Write,
    armored: bool,
) -> Result<(), Error> {
    let header = Header { sender: sender.fingerprint(), recipient: recipient.fingerprint(), salt }.to_bytes();
    let key = sender.derive(recipient)?.file_key(&header);
    let mut write_to = |output: &mut dyn Write| {
        output.write_all(&header).map_err(Error::Write)?;
        body::seal(&key, &mut input, output)
    };
    if armored { armor::write(&mut output, write_to) } else { write_to(&mut output) }
}

/// An encrypted file whose header has been read. Nothing in it is authentic yet.
pub struct Envelope<'a> {
    header: Header,
    body: Body<'a>,
}

/// The bytes of a file, from either form.
enum Body<'a> {
    Binary(Box<dyn Read + 'a>),
    Armored(Box<armor::Block<Box<dyn Read + 'a>>>),
}

impl Read for Body<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Binary(input) => input.read(out),
            Self::Armored(block) => block.read(out),
        }
    }
}

impl<'a> Envelope<'a> {
    /// Reads the header of a file in either form.
    pub fn open(mut input: impl Read + 'a) -> Result<Self, Error> {
        let mut start = Vec::new();
        input.by_ref().take(SAMPLE_LEN as u64).read_to_end(&mut start).map_err(Error::Read)?;
        if start.is_empty() {
            return Err(Error::Empty);
        }
        let is_binary = start.starts_with(MAGIC) || MAGIC.starts_with(&start);
        if is_binary && was_converted_as_text(&start) {
            return Err(Error::ConvertedAsText);
        }
        let input: Box<dyn Read> = Box::new(Cursor::new(start).chain(input));
        let mut body =
            if is_binary { Body::Binary(input) } else { Body::Armored(Box::new(armor::Block::find(input)?)) };
        Ok(Self { header: Header::read(&mut body)?, body })
    }

    /// Who it claims to be from, and for whom.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Writes each chunk once it has proved authentic. After an error, `output` has had a prefix of the plaintext.
    ///
    /// Returns the number of other PEM blocks in the text, which it has passed over.
    pub fn decrypt(
        mut self,
        recipient: &SecretKey,
        sender: &PublicKey,
        mut output: impl Write,
    ) -> Result<usize, Error> {
        // Both ends derive one secret, so it is these two checks that stop a file from being reflected to its sender.
        if self.header.recipient != recipient.fingerprint() {
            return Err(Error::OtherRecipient(self.header.recipient));
        }
        if self.header.sender != sender.fingerprint() {
            return Err(Error::OtherSender(self.header.sender));
        }
        body::open(&recipient.derive(sender)?.file_key(&self.header.to_bytes()), &mut self.body, &mut output)?;
        Ok(match self.body {
            Body::Binary(_) => 0,
            Body::Armored(block) => block.other_blocks(),
        })
    }
}
