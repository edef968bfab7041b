//! Encrypted files, as `docs/encrypted-files.md` defines them, in constant memory. The format is stable; this crate is
//! internal, and its interface is not.

mod armor;
mod body;
mod cipher;
mod header;
#[cfg(test)]
mod tests;

use std::io::{self, Cursor, Read, Write};

pub use header::Header;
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
    #[error("there is more after the END line")]
    Extended,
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
        cause.downcast().unwrap_or_else(|cause: io::Error| match cause.downcast::<base64::DecodeError>() {
            Ok(_) => Self::Armor,
            Err(cause) => Self::Read(cause),
        })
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
    swoosh_core::internal::fill_random(&mut salt)?;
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
    body: Box<dyn Read + 'a>,
}

impl<'a> Envelope<'a> {
    /// Reads the header of a file in either form.
    pub fn open(mut input: impl Read + 'a) -> Result<Self, Error> {
        let mut start = Vec::new();
        input.by_ref().take(header::MAGIC.len() as u64).read_to_end(&mut start).map_err(Error::Read)?;
        if start.is_empty() {
            return Err(Error::Empty);
        }
        let is_binary = header::MAGIC.starts_with(&start);
        let input = Cursor::new(start).chain(input);
        let mut body: Box<dyn Read> = if is_binary { Box::new(input) } else { Box::new(armor::read(input)?) };
        Ok(Self { header: Header::read(&mut body)?, body })
    }

    /// Who it claims to be from, and for whom.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Writes each chunk once it has proved authentic. After an error, `output` has had a prefix of the plaintext.
    pub fn decrypt(mut self, recipient: &SecretKey, sender: &PublicKey, mut output: impl Write) -> Result<(), Error> {
        // Both ends derive one secret, so it is these two checks that stop a file from being reflected to its sender.
        if self.header.recipient != recipient.fingerprint() {
            return Err(Error::OtherRecipient(self.header.recipient));
        }
        if self.header.sender != sender.fingerprint() {
            return Err(Error::OtherSender(self.header.sender));
        }
        body::open(&recipient.derive(sender)?.file_key(&self.header.to_bytes()), &mut self.body, &mut output)
    }
}
