//! The start of an encrypted file, which names its keys. All of it goes into the body's key, which authenticates it.

mod fields;
pub(crate) mod version_2;

use std::fmt;
use std::io::Read;

use swoosh_core::{Fingerprint, UnprovenKey};

use self::fields::Fields;
use crate::error::Error;

/// How a binary file starts. The zero byte makes tools treat it as binary.
pub const MAGIC: &[u8; 12] = b"swoosh-file\0";

/// What a file claims about its sender and its recipients. **Nothing in it is authentic until the file has decrypted.**
#[derive(Clone)]
pub struct Header {
    sender: Fingerprint,
    recipients: Vec<Fingerprint>,
    pub(crate) version: Version,
}

/// What only one version of the format has.
#[derive(Clone)]
pub(crate) enum Version {
    One { bytes: Vec<u8> },
    Two(Box<version_2::Details>),
}

impl Header {
    /// The version of the format, 1 or 2.
    pub fn version(&self) -> u8 {
        match self.version {
            Version::One { .. } => 1,
            Version::Two(_) => 2,
        }
    }

    /// The key that the file claims to be from.
    pub fn sender(&self) -> Fingerprint {
        self.sender
    }

    /// The keys that the file is for, in rising order. There is at least one.
    pub fn recipients(&self) -> &[Fingerprint] {
        &self.recipients
    }

    /// The public key with the [sender's fingerprint](Self::sender), if the file carries it.
    ///
    /// Anybody can make a key with any id and embed it. Compare the fingerprint with one that you trust.
    pub fn embedded_key(&self) -> Option<&UnprovenKey> {
        self.details()?.embedded_key.as_ref()
    }

    /// Whether the file has an ephemeral key, so that the sender's key cannot open it.
    pub fn is_write_only(&self) -> bool {
        self.ephemeral_key().is_some()
    }

    pub(crate) fn ephemeral_key(&self) -> Option<&UnprovenKey> {
        self.details()?.ephemeral_key.as_ref()
    }

    fn details(&self) -> Option<&version_2::Details> {
        match &self.version {
            Version::One { .. } => None,
            Version::Two(details) => Some(details),
        }
    }

    pub(crate) fn read(input: &mut dyn Read) -> Result<Self, Error> {
        let mut fields = Fields::new(input);
        if fields.array()? != *MAGIC {
            return Err(Error::NotEncrypted);
        }
        match fields.array()? {
            [1] => Self::read_version_1(fields),
            [2] => version_2::read(fields),
            [other] => Err(Error::UnknownVersion(other)),
        }
    }

    fn read_version_1(mut fields: Fields<'_>) -> Result<Self, Error> {
        let sender = fields.array()?.into();
        let recipient = fields.array()?.into();
        let bytes = version_1(sender, recipient, &fields.array()?);
        Ok(Self { sender, recipients: vec![recipient], version: Version::One { bytes } })
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Header")
            .field("version", &self.version())
            .field("sender", &self.sender)
            .field("recipients", &self.recipients)
            .finish_non_exhaustive()
    }
}

/// Returns the header of version 1: magic ‖ 1 ‖ the sender's fingerprint ‖ the recipient's ‖ salt.
pub(crate) fn version_1(sender: Fingerprint, recipient: Fingerprint, salt: &[u8; 32]) -> Vec<u8> {
    [&MAGIC[..], &[1], sender.as_bytes(), recipient.as_bytes(), salt].concat()
}
