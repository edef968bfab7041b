//! What `inspect` prints, as text and as JSON.

use std::fmt;

use serde::Serialize;
use swoosh_core::{Fingerprint, Id, Sides, Suite};
use swoosh_kwaay::OfferId;
use swoosh_os::printable;
use swoosh_registry::{Hash, Registry};

use crate::kind::FileKind;

#[derive(Serialize)]
#[serde(tag = "type")]
pub(super) enum Description {
    #[serde(rename = "swoosh-public-key")]
    Public {
        #[serde(flatten)]
        key: Summary,
        proof_bytes: Option<usize>,
    },
    #[serde(rename = "swoosh-secret-key")]
    Secret(Summary),
    #[serde(rename = "swoosh-sealed-key")]
    Sealed(Summary),
    #[serde(rename = "swoosh-encrypted-file")]
    Encrypted { sender: Fingerprint, recipient: Fingerprint },
    #[serde(rename = "swoosh-kem-secret-key")]
    KemSecret(KemScheme),
    #[serde(rename = "swoosh-kem-public-key")]
    KemPublic(KemScheme),
    #[serde(rename = "swoosh-kem-ciphertext")]
    KemCiphertext(KemScheme),
    #[serde(rename = "swoosh-session-offer")]
    Offer(Message),
    #[serde(rename = "swoosh-session-hello")]
    Hello(Message),
    #[serde(rename = "swoosh-registry")]
    Registry(RegistryFacts),
    #[serde(rename = "swoosh-invite")]
    Invite {
        id: Id,
        #[serde(flatten)]
        registry: RegistryFacts,
    },
    #[serde(rename = "swoosh-revocation")]
    Revocation { id: Id, fingerprint: Fingerprint },
    /// A file that is only named, and whose content is not looked at.
    #[serde(untagged)]
    Other {
        #[serde(rename = "type")]
        type_name: &'static str,
        #[serde(skip)]
        kind: FileKind,
    },
}

#[derive(Serialize)]
pub(super) struct RegistryFacts {
    url: String,
    identity: Hash,
}

impl RegistryFacts {
    pub(super) fn of(registry: &Registry) -> Self {
        Self { url: registry.url().to_owned(), identity: registry.identity() }
    }
}

#[derive(Serialize)]
pub(super) struct Summary {
    pub(super) id: Id,
    pub(super) suite: Suite,
    pub(super) sides: Sides,
    pub(super) fingerprint: Fingerprint,
}

#[derive(Serialize)]
pub(super) struct KemScheme {
    pub(super) scheme: &'static str,
    pub(super) release: &'static str,
}

/// Whom an offer or a hello claims to be from, and the offer's name.
#[derive(Serialize)]
pub(super) struct Message {
    id: Id,
    fingerprint: Fingerprint,
    offer: String,
}

impl Message {
    pub(super) fn new(id: &Id, fingerprint: Fingerprint, offer: OfferId) -> Self {
        Self { id: id.clone(), fingerprint, offer: offer.to_string() }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(key) => write!(f, "type         secret key\n{key}"),
            Self::Sealed(key) => write!(f, "type         secret key, under a passphrase\n{key}"),
            Self::KemSecret(scheme) => write!(f, "type         KEM secret key\n{scheme}"),
            Self::KemPublic(scheme) => write!(f, "type         KEM public key\n{scheme}"),
            Self::KemCiphertext(scheme) => write!(f, "type         KEM ciphertext\n{scheme}"),
            Self::Offer(offer) => write!(f, "type         session offer, unchecked\n{offer}"),
            Self::Hello(hello) => write!(f, "type         session hello, unchecked\n{hello}"),
            Self::Registry(registry) => write!(f, "type         registry file\n{registry}"),
            Self::Invite { id, registry } => write!(f, "type         invite\nid           {id}\n{registry}"),
            Self::Revocation { id, fingerprint } => {
                writeln!(f, "type         revocation certificate, unchecked")?;
                writeln!(f, "id           {id}")?;
                writeln!(f, "fingerprint  {fingerprint}")
            }
            Self::Other { kind, .. } => {
                writeln!(f, "type         {}", kind.facts().description)?;
                writeln!(f, "use          {}", kind.facts().advice)
            }
            Self::Encrypted { sender, recipient } => {
                writeln!(f, "type         encrypted file, unchecked (`swoosh decrypt` checks it)")?;
                writeln!(f, "sender       {sender}")?;
                writeln!(f, "recipient    {recipient}")
            }
            Self::Public { key, proof_bytes } => {
                write!(f, "type         public key\n{key}")?;
                match proof_bytes {
                    Some(length) => writeln!(f, "proof        {length} bytes, unchecked (`swoosh verify` checks it)"),
                    None => writeln!(f, "proof        none, so the key cannot be used"),
                }
            }
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "id           {}", self.id)?;
        writeln!(f, "suite        {}", self.suite)?;
        writeln!(f, "sides        {}", self.sides)?;
        writeln!(f, "fingerprint  {}", self.fingerprint)
    }
}

impl fmt::Display for KemScheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "scheme       {}", self.scheme)?;
        writeln!(f, "release      {}", self.release)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "id           {}", self.id)?;
        writeln!(f, "fingerprint  {}", self.fingerprint)?;
        writeln!(f, "offer        {}", self.offer)
    }
}

impl fmt::Display for RegistryFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "url          {}", printable(&self.url))?;
        writeln!(f, "identity     {}", self.identity)
    }
}
