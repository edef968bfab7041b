//! The start of an encrypted file. All of it goes into the file's key, which authenticates it.

use std::io::{self, Read};

use swoosh_core::Fingerprint;

use crate::Error;

/// How a binary file starts. The zero byte makes tools treat it as binary.
pub const MAGIC: &[u8; 12] = b"swoosh-file\0";
const VERSION: u8 = 1;

/// The two keys of a file.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The key that encrypted it.
    pub sender: Fingerprint,
    /// The key that it is for.
    pub recipient: Fingerprint,
    pub(crate) salt: [u8; 32],
}

impl Header {
    pub(crate) fn to_bytes(self) -> Vec<u8> {
        [&MAGIC[..], &[VERSION], self.sender.as_bytes(), self.recipient.as_bytes(), &self.salt].concat()
    }

    pub(crate) fn read(input: &mut dyn Read) -> Result<Self, Error> {
        if next(input)? != *MAGIC {
            return Err(Error::NotEncrypted);
        }
        match next(input)? {
            [VERSION] => Ok(Self { sender: next(input)?.into(), recipient: next(input)?.into(), salt: next(input)? }),
            [other] => Err(Error::UnknownVersion(other)),
        }
    }
}

fn next<const N: usize>(input: &mut dyn Read) -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    match input.read_exact(&mut bytes) {
        Ok(()) => Ok(bytes),
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Err(Error::CutShort),
        Err(cause) => Err(Error::reading(cause)),
    }
}
