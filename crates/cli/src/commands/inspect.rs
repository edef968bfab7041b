//! `swoosh inspect`

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use swoosh_core::{Fingerprint, Id, KeyFile, KeySpec, Malformed, Sides, Suite};
use swoosh_envelope::{Envelope, Error as EnvelopeError};
use swoosh_kem::{KemFile, Kind};
use swoosh_kwaay::{Hello, Offer, OfferId};

use crate::error::{Error, Result, type_found};
use crate::input::{self, Inputs};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  swoosh inspect bob.pub                                 whose key is this?
  swoosh inspect alice.key --json | jq -r .fingerprint   your own fingerprint
  swoosh inspect notes.swoosh                            which two keys is this file between?";

/// Describe a key, an encrypted file or a message, without showing a secret or checking a proof
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Inspect {
    /// A key, an encrypted file, a ciphertext, an offer or a hello, or - for standard input
    file: PathBuf,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub(super) fn run(self) -> Result<()> {
        let mut stdout = Output::stdout(&Inputs::declare([&self.file])?)?;
        let description = describe(&self.file, &input::read_file(&self.file)?)?;
        if self.json { stdout.write_json(&description) } else { stdout.write(description.to_string()) }
    }
}

/// `start` is the whole file, unless it is a long encrypted one.
fn describe(path: &Path, start: &[u8]) -> Result<Description> {
    let name = input::name(path);
    let summary = |spec: &KeySpec, fingerprint| Summary {
        id: spec.id().clone(),
        suite: spec.suite(),
        sides: spec.sides(),
        fingerprint,
    };
    let fault = match KeyFile::from_bytes(start) {
        Ok(KeyFile::Public(key)) => {
            let proof_bytes = key.proof().map(<[u8]>::len);
            return Ok(Description::Public { key: summary(key.spec(), key.fingerprint()), proof_bytes });
        }
        Ok(KeyFile::Secret(key)) => return Ok(Description::Secret(summary(key.spec(), key.fingerprint()))),
        Ok(KeyFile::Sealed(key)) => return Ok(Description::Sealed(summary(key.spec(), key.fingerprint()))),
        other => other.err().unwrap_or(Malformed::NotAKey.into()),
    };
    match Envelope::open(start).map(|envelope| *envelope.header()) {
        Ok(header) => return Ok(Description::Encrypted { sender: header.sender, recipient: header.recipient }),
        Err(EnvelopeError::Empty | EnvelopeError::NotEncrypted) => {}
        Err(cause) => return Err(Error::encrypted(path, cause)),
    }
    let type_name = match &fault {
        swoosh_core::Error::Malformed(fault) => type_found(fault),
        _ => None,
    };
    match type_name.as_deref() {
        Some("swoosh-session-offer") => Offer::from_bytes(start)
            .map(|it| Description::Offer(Message::new(it.owner(), it.owner_fingerprint(), it.id())))
            .map_err(|cause| Error::session_file(name, "a session offer", cause)),
        Some("swoosh-session-hello") => Hello::from_bytes(start)
            .map(|it| Description::Hello(Message::new(it.sender(), it.sender_fingerprint(), it.offer())))
            .map_err(|cause| Error::session_file(name, "a session hello", cause)),
        Some("swoosh-kem-secret-key" | "swoosh-kem-public-key" | "swoosh-kem-ciphertext") => {
            let file = KemFile::from_bytes(start).map_err(|cause| Error::kem(name, Kind::PublicKey, cause))?;
            let scheme = KemScheme { scheme: file.scheme().name(), release: file.scheme().release() };
            Ok(match file.kind() {
                Kind::SecretKey => Description::KemSecret(scheme),
                Kind::PublicKey => Description::KemPublic(scheme),
                Kind::Ciphertext => Description::KemCiphertext(scheme),
            })
        }
        _ => Err(Error::about(name, fault)),
    }
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Description {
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
}

#[derive(Serialize)]
struct Summary {
    id: Id,
    suite: Suite,
    sides: Sides,
    fingerprint: Fingerprint,
}

#[derive(Serialize)]
struct KemScheme {
    scheme: &'static str,
    release: &'static str,
}

/// Whom an offer or a hello claims to be from, and the offer's name.
#[derive(Serialize)]
struct Message {
    id: Id,
    fingerprint: Fingerprint,
    offer: String,
}

impl Message {
    fn new(id: &Id, fingerprint: Fingerprint, offer: OfferId) -> Self {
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
