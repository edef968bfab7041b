//! The header of version 2: a prefix that all recipients share, and then a slot for each.

use swoosh_base::container::is_binary;
use swoosh_core::{Fingerprint, Sides, UnprovenKey};

use super::fields::Fields;
use super::{Header, MAGIC, Version};
use crate::error::{Error, HeaderFault};
use crate::keys::{Digest, sha256};
use crate::limits::{MAX_KEY_FILE_LEN, MAX_RECIPIENTS};

const VERSION: u8 = 2;

/// What a header of version 2 holds beside the fingerprints.
#[derive(Clone)]
pub(crate) struct Details {
    pub(crate) salt: [u8; 32],
    pub(crate) commitment: [u8; 32],
    pub(crate) embedded_key: Option<UnprovenKey>,
    pub(crate) ephemeral_key: Option<UnprovenKey>,
    pub(crate) binding: Vec<u8>,
    /// The file's secret XOR each recipient's pad, in the order of the recipients.
    pub(crate) wrapped_secrets: Vec<[u8; 32]>,
    /// H, the hash of the whole header.
    pub(crate) hash: Digest,
}

/// The part of a header before the slots.
pub(crate) struct Prefix<'a> {
    pub(crate) sender: Fingerprint,
    pub(crate) salt: &'a [u8; 32],
    pub(crate) commitment: &'a [u8; 32],
    /// Empty if there is none.
    pub(crate) embedded_key_file: &'a [u8],
    /// Empty if there is none.
    pub(crate) ephemeral_key_file: &'a [u8],
    pub(crate) recipient_count: usize,
}

impl Prefix<'_> {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [&MAGIC[..], &[VERSION], self.sender.as_bytes(), self.salt, self.commitment].concat();
        for file in [self.embedded_key_file, self.ephemeral_key_file] {
            bytes.extend(u32::try_from(file.len()).expect("a key has under 4 MiB").to_le_bytes());
            bytes.extend(file);
        }
        bytes.extend(u16::try_from(self.recipient_count).expect("there are at most 1,000").to_le_bytes());
        bytes
    }
}

/// binding = magic ‖ SHA-256(prefix). It ties each recipient's keys to all that the recipients share.
pub(crate) fn binding(prefix: &[u8]) -> Vec<u8> {
    [&MAGIC[..], &[VERSION], &sha256(prefix)].concat()
}

/// Reads all that follows the version, and checks every rule that needs neither a proof nor another key.
pub(super) fn read(mut fields: Fields<'_>) -> Result<Header, Error> {
    let sender: Fingerprint = fields.array()?.into();
    let salt = fields.array()?;
    let commitment = fields.array()?;
    let embedded_key = read_key(&mut fields, HeaderFault::EmbeddedKey)?;
    let ephemeral_key = read_key(&mut fields, HeaderFault::EphemeralKey)?;
    let count = u16::from_le_bytes(fields.array()?);
    if !(1..=MAX_RECIPIENTS).contains(&count.into()) {
        return Err(HeaderFault::RecipientCount(count).into());
    }
    let binding = binding(fields.so_far());

    let mut recipients: Vec<Fingerprint> = Vec::new();
    let mut wrapped_secrets = Vec::new();
    for _ in 0..count {
        recipients.push(fields.array()?.into());
        wrapped_secrets.push(fields.array()?);
    }
    let hash = sha256(fields.so_far());

    if !recipients.is_sorted_by(|earlier, later| earlier < later) {
        return Err(HeaderFault::RecipientOrder.into());
    }
    if embedded_key.as_ref().is_some_and(|key| key.fingerprint() != sender) {
        return Err(HeaderFault::OtherEmbeddedKey.into());
    }
    if let Some(key) = &ephemeral_key {
        if recipients.contains(&sender) {
            return Err(HeaderFault::SenderIsRecipient.into());
        }
        if key.spec().sides() != Sides::Both || recipients.contains(&key.fingerprint()) {
            return Err(HeaderFault::UnfitEphemeralKey.into());
        }
    }
    let details = Details { salt, commitment, embedded_key, ephemeral_key, binding, wrapped_secrets, hash };
    Ok(Header { sender, recipients, version: Version::Two(Box::new(details)) })
}

/// Reads u32(length) ‖ a public key file or nothing. `refusal` says which key it was, if it is malformed.
fn read_key(
    fields: &mut Fields<'_>,
    refusal: fn(swoosh_core::Error) -> HeaderFault,
) -> Result<Option<UnprovenKey>, Error> {
    let len = u32::from_le_bytes(fields.array()?);
    if len == 0 {
        return Ok(None);
    }
    if len > MAX_KEY_FILE_LEN {
        return Err(HeaderFault::KeyLength(len).into());
    }
    let file = fields.slice(len as usize)?;
    if !is_binary(file) {
        return Err(HeaderFault::KeyNotBinary.into());
    }
    Ok(Some(UnprovenKey::from_bytes(file).map_err(refusal)?))
}
