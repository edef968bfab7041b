//! Reading a file's header, and opening it with a recipient's key.

use std::fmt;
use std::io::Read;

use swoosh_base::scrubbing_shallow_stack;
use swoosh_core::{Fingerprint, PublicKey, SecretKey, UnprovenKey};

use crate::body::{Cipher, Reader, TagChecker};
use crate::error::{Error, HeaderFault};
use crate::header::{Header, Version};
use crate::keys::Pairing;
use crate::source::Source;

/// An encrypted file whose header has been read. Look at that to find the keys, and then [decrypt](Self::decrypt).
///
/// ```
/// use swoosh_core::{Fingerprint, SecretKey};
/// use swoosh_envelope::Decryptor;
///
/// /// Restores a backup with nothing but the recovery key and the fingerprint of the server that wrote it.
/// fn restore(file: &[u8], recovery: &SecretKey, server: Fingerprint) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
///     let decryptor = Decryptor::new(file)?;
///     let embedded = decryptor.header().embedded_key().filter(|key| key.fingerprint() == server);
///     let sender = embedded.ok_or("the server's key is not in the file")?.clone().verify()?;
///     let mut plaintext = Vec::new();
///     decryptor.decrypt(recovery, &sender)?.copy_to(&mut plaintext)?;
///     Ok(plaintext)
/// }
/// # let generate = |id: &str| swoosh_core::KeySpec::new(id.parse()?).with_suite(swoosh_core::Suite::Ring8k).generate();
/// # let ((server, server_public), (recovery, recovery_public)) = (generate("server")?, generate("recovery")?);
/// # let mut encryptor = swoosh_envelope::Encryptor::write_only(&server)?;
/// # encryptor.add_recipient(&recovery_public)?;
/// # encryptor.embed_key(&server_public)?;
/// # let mut writer = encryptor.start(Vec::new(), swoosh_envelope::Form::Binary)?;
/// # writer.copy_from(&b"tables"[..])?;
/// # assert_eq!(restore(&writer.finish()?, &recovery, server.fingerprint())?, b"tables");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Decryptor<R> {
    header: Header,
    source: Source<R>,
}

impl<R: Read> Decryptor<R> {
    /// Reads the header of a file of either version, in either form. `input` needs no buffer of its own.
    pub fn new(input: R) -> Result<Self, Error> {
        let mut source = Source::new(input)?;
        Ok(Self { header: Header::read(&mut source)?, source })
    }

    /// Whom the file claims to be from, and for.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Opens a file that `sender` wrote for `recipient`, and returns the reader of its plaintext.
    ///
    /// A file from any other key is refused, the recipient's own included. So a file cannot be sent back to its sender as a
    /// peer's.
    pub fn decrypt(self, recipient: &SecretKey, sender: &PublicKey) -> Result<Reader<R>, Error> {
        if sender.fingerprint() == recipient.fingerprint() {
            return self.decrypt_own(recipient);
        }
        let slot = self.slot_of(recipient.fingerprint(), sender.fingerprint())?;
        self.verify_embedded_key(sender.proof())?;
        let with_sender = recipient.derive(sender)?;
        let with_ephemeral_key = match self.header.ephemeral_key() {
            Some(key) => Some(recipient.derive(&verify_ephemeral_key(key, recipient, sender)?)?),
            None => None,
        };
        self.open(slot, &Pairing::Peer { with_sender, with_ephemeral_key })
    }

    /// Opens a file that `key` wrote with [`add_self`](crate::Encryptor::add_self). That needs no public key.
    pub fn decrypt_own(self, key: &SecretKey) -> Result<Reader<R>, Error> {
        let slot = self.slot_of(key.fingerprint(), key.fingerprint())?;
        self.verify_embedded_key(None)?;
        self.open(slot, &Pairing::Own(key))
    }

    /// Returns the place of `recipient` in the header, if the header names both keys in these roles. Both ends of a pair
    /// derive one secret, so it is these two checks that stop a file from being reflected.
    fn slot_of(&self, recipient: Fingerprint, sender: Fingerprint) -> Result<usize, Error> {
        let recipients = self.header.recipients();
        let slot = recipients.binary_search(&recipient).map_err(|_| match recipients {
            [only] => Error::OtherRecipient(*only),
            several => Error::OtherRecipients(several.len()),
        })?;
        if self.header.sender() != sender {
            return Err(Error::OtherSender(self.header.sender()));
        }
        Ok(slot)
    }

    /// Verifies the embedded key's proof, unless it is the very `verified_proof` of the same key. A reader who has the key
    /// from elsewhere would otherwise accept a backup that nobody can restore without it.
    fn verify_embedded_key(&self, verified_proof: Option<&[u8]>) -> Result<(), HeaderFault> {
        match self.header.embedded_key() {
            Some(key) if verified_proof.is_none() || key.proof() != verified_proof => {
                key.clone().verify().map(drop).map_err(HeaderFault::EmbeddedKey)
            }
            _ => Ok(()),
        }
    }

    fn open(self, slot: usize, pairing: &Pairing<'_>) -> Result<Reader<R>, Error> {
        let (cipher, tag_checker) = scrubbing_shallow_stack(|| body_keys(&self.header, slot, pairing))?;
        Ok(Reader::new(self.source, cipher, tag_checker))
    }
}

impl<R> fmt::Debug for Decryptor<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decryptor").field("header", &self.header).finish_non_exhaustive()
    }
}

/// Checks the rules for an ephemeral key that need the parties' keys, and then its proof.
fn verify_ephemeral_key(
    key: &UnprovenKey,
    recipient: &SecretKey,
    sender: &PublicKey,
) -> Result<PublicKey, HeaderFault> {
    if key.spec().suite() != sender.spec().suite() || key.id() == sender.id() || key.id() == recipient.id() {
        return Err(HeaderFault::UnfitEphemeralKey);
    }
    key.clone().verify().map_err(HeaderFault::EphemeralKey)
}

fn body_keys(header: &Header, slot: usize, pairing: &Pairing<'_>) -> Result<(Cipher, Option<TagChecker>), Error> {
    match (&header.version, pairing) {
        (Version::One { bytes }, Pairing::Peer { with_sender, .. }) => {
            Ok((Cipher::new(with_sender.file_key(bytes).as_bytes()), None))
        }
        // No key can write a file of version 1 to itself.
        (Version::One { .. }, Pairing::Own(_)) => Err(Error::ForgedHeader),
        (Version::Two(details), _) => {
            let (pad, tag_key) = pairing.slot_keys(&details.binding);
            let secret = pad.unwrap(&details.wrapped_secrets[slot]);
            if !secret.is_committed(&details.salt, &details.commitment) {
                return Err(Error::ForgedHeader);
            }
            let tag_checker = TagChecker::new(details.hash, tag_key, slot, header.recipients().len());
            Ok((Cipher::new(&secret.body_key(&details.hash)), Some(tag_checker)))
        }
    }
}
