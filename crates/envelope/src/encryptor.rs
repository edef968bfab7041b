//! Choosing the recipients of a file, and writing its header.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;

use swoosh_base::{Wiped, fill_random, hex, scrubbing_shallow_stack};
use swoosh_core::{Fingerprint, KeySpec, PublicKey, SecretKey};

use crate::body::{Cipher, Tagger, Writer};
use crate::error::Error;
use crate::header::version_1;
use crate::header::version_2::{self, Prefix};
use crate::keys::{FileSecret, Pairing, sha256};
use crate::limits::MAX_RECIPIENTS;
use crate::sink::{Form, Sink};

/// Gathers the recipients of one file, and then [starts](Self::start) it.
///
/// It keeps no recipient's public key, so those can be loaded and dropped one at a time.
///
/// A file for one peer, with no embedded or ephemeral key, has version 1 of the format, which every release can read. Any
/// other has version 2.
pub struct Encryptor<'a> {
    sender: &'a SecretKey,
    /// Empty if there is none.
    embedded_key_file: Vec<u8>,
    ephemeral: Option<(SecretKey, PublicKey)>,
    /// The map puts them in the header's order, and keeps none twice.
    recipients: BTreeMap<Fingerprint, Pairing<'a>>,
}

impl<'a> Encryptor<'a> {
    /// Begins a file from `sender`. Whoever gets that key later can open the file, even if it is not a recipient.
    pub fn new(sender: &'a SecretKey) -> Self {
        Self { sender, embedded_key_file: Vec::new(), ephemeral: None, recipients: BTreeMap::new() }
    }

    /// Begins a file that the key of `sender` cannot open, so that its thief cannot read past backups.
    ///
    /// This makes an ephemeral key with its proof, which costs as much as any new key, and adds its public key file to the
    /// header. Its secret is wiped once the header is made.
    pub fn write_only(sender: &'a SecretKey) -> Result<Self, Error> {
        // The id must differ from every party's, and 128 random bits do.
        let mut random_id = [0; 16];
        randomize(&mut random_id)?;
        let spec = KeySpec::new(hex::encode(&random_id).parse()?).with_suite(sender.spec().suite());
        Ok(Self::with_ephemeral_key(sender, spec.generate()?))
    }

    pub(crate) fn with_ephemeral_key(sender: &'a SecretKey, ephemeral: (SecretKey, PublicKey)) -> Self {
        Self { ephemeral: Some(ephemeral), ..Self::new(sender) }
    }

    /// Lets the owner of `key` read the file. The sender's own key counts as [`add_self`](Self::add_self), and a key that
    /// is a recipient already changes nothing.
    ///
    /// Fails if the key does not fit the sender's, as [`SecretKey::derive`] describes, or if it is one too many.
    pub fn add_recipient(&mut self, key: &PublicKey) -> Result<(), Error> {
        if key.fingerprint() == self.sender.fingerprint() {
            return self.add_self();
        }
        let with_sender = self.sender.derive(key)?;
        let with_ephemeral_key = match &self.ephemeral {
            Some((secret, _)) => Some(secret.derive(key)?),
            None => None,
        };
        self.add(key.fingerprint(), Pairing::Peer { with_sender, with_ephemeral_key })
    }

    /// Makes the sender a recipient, who reads the file with [`decrypt_own`](crate::Decryptor::decrypt_own).
    ///
    /// Fails if the file is [write-only](Self::write_only), or has too many recipients.
    pub fn add_self(&mut self) -> Result<(), Error> {
        if self.ephemeral.is_some() {
            return Err(Error::WriteOnlyToSelf);
        }
        self.add(self.sender.fingerprint(), Pairing::Own(self.sender))
    }

    fn add(&mut self, recipient: Fingerprint, pairing: Pairing<'a>) -> Result<(), Error> {
        if self.recipients.len() == MAX_RECIPIENTS && !self.recipients.contains_key(&recipient) {
            return Err(Error::TooManyRecipients);
        }
        self.recipients.insert(recipient, pairing);
        Ok(())
    }

    /// Puts the sender's public key in the file, so that a reader needs only its fingerprint.
    /// [`SecretKey::public_key`] makes it, if it is not at hand.
    pub fn embed_key(&mut self, sender: &PublicKey) -> Result<(), Error> {
        if sender.fingerprint() != self.sender.fingerprint() || sender.proof().is_none() {
            return Err(Error::CannotEmbed);
        }
        self.embedded_key_file = sender.to_cbor();
        Ok(())
    }

    /// Writes the header to `output`, and returns the writer for the plaintext. Call [`Writer::finish`] at its end.
    pub fn start<W: Write>(self, output: W, form: Form) -> Result<Writer<W>, Error> {
        let mut salt = [0; 32];
        randomize(&mut salt)?;
        let mut secret = FileSecret(Wiped::zeroed(32));
        randomize(&mut secret.0)?;
        self.start_with(&salt, &secret, output, form)
    }

    pub(crate) fn start_with<W: Write>(
        self,
        salt: &[u8; 32],
        secret: &FileSecret,
        output: W,
        form: Form,
    ) -> Result<Writer<W>, Error> {
        if self.recipients.is_empty() {
            return Err(Error::NoRecipients);
        }
        let opening = scrubbing_shallow_stack(|| self.version_1(salt).unwrap_or_else(|| self.version_2(salt, secret)));
        // This wipes the ephemeral secret before a slow output can make it wait.
        drop(self);
        let mut sink = Sink::new(output, form);
        sink.write_all(&opening.header).map_err(Error::Write)?;
        Ok(Writer::new(sink, opening.cipher, opening.tagger))
    }

    /// Makes the header of version 1, if the file needs nothing that it lacks.
    fn version_1(&self, salt: &[u8; 32]) -> Option<Opening> {
        if self.recipients.len() > 1 || !self.embedded_key_file.is_empty() {
            return None;
        }
        let (&recipient, Pairing::Peer { with_sender, with_ephemeral_key: None }) =
            self.recipients.first_key_value()?
        else {
            return None;
        };
        let header = version_1(self.sender.fingerprint(), recipient, salt);
        let cipher = Cipher::new(with_sender.file_key(&header).as_bytes());
        Some(Opening { header, cipher, tagger: None })
    }

    fn version_2(&self, salt: &[u8; 32], secret: &FileSecret) -> Opening {
        let prefix = Prefix {
            sender: self.sender.fingerprint(),
            salt,
            commitment: &secret.commitment(salt),
            embedded_key_file: &self.embedded_key_file,
            ephemeral_key_file: &self.ephemeral.as_ref().map_or_else(Vec::new, |(_, public)| public.to_cbor()),
            recipient_count: self.recipients.len(),
        };
        let mut header = prefix.to_bytes();
        let binding = version_2::binding(&header);

        let mut tag_keys = Vec::new();
        for (recipient, pairing) in &self.recipients {
            let (pad, tag_key) = pairing.slot_keys(&binding);
            header.extend(recipient.as_bytes());
            header.extend(pad.wrap(secret));
            tag_keys.push(tag_key);
        }
        let header_hash = sha256(&header);
        let cipher = Cipher::new(&secret.body_key(&header_hash));
        Opening { header, cipher, tagger: Some(Tagger::new(header_hash, tag_keys)) }
    }
}

impl fmt::Debug for Encryptor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encryptor")
            .field("sender", &self.sender.fingerprint())
            .field("recipients", &self.recipients.keys())
            .finish_non_exhaustive()
    }
}

/// A header, and the keys of the body that follows it.
struct Opening {
    header: Vec<u8>,
    cipher: Cipher,
    tagger: Option<Tagger>,
}

fn randomize(bytes: &mut [u8]) -> Result<(), Error> {
    fill_random(bytes).map_err(|_| swoosh_core::Error::Randomness.into())
}
