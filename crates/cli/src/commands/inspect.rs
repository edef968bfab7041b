//! `swoosh inspect`

mod description;

use std::path::{Path, PathBuf};

use swoosh_core::{KeyFile, KeySpec, Malformed};
use swoosh_envelope::Envelope;
use swoosh_kem::{KemFile, Kind};
use swoosh_kwaay::{Hello, Offer};
use swoosh_registry::{Invite, Registry, Revocation};

use self::description::{Description, KemScheme, Message, RegistryFacts, Summary};
use crate::blocks;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::kind::FileKind;
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  swoosh inspect bob.pub                                 whose key is this?
  swoosh inspect alice.key --json | jq -r .fingerprint   your own fingerprint
  swoosh inspect notes.swoosh                            which two keys is this file between?";

/// Describe any file that swoosh or swoosh-pkid wrote, without showing a secret or checking a proof
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Inspect {
    /// A key, an encrypted file, a message, an invite or another such file, or - for standard input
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

/// `start` is the whole file, unless it is a long one of a kind whose start says enough.
fn describe(path: &Path, start: &[u8]) -> Result<Description> {
    let name = input::name(path);
    let description = match FileKind::of(start).or_else(|| FileKind::at(path)) {
        // The reader of keys says best what is wrong with a file of no known kind.
        None | Some(FileKind::PublicKey | FileKind::SecretKey | FileKind::SealedKey) => match describe_key(start) {
            Ok(description) => description,
            // An encrypted block need not be the first.
            Err(cause) => describe_encrypted(start).map_err(|_| Error::about(&name, cause))?,
        },
        Some(FileKind::Encrypted) => describe_encrypted(start).map_err(|cause| Error::encrypted(path, cause))?,
        Some(FileKind::KemPublicKey | FileKind::KemSecretKey | FileKind::KemCiphertext) => {
            describe_kem_file(start).map_err(|cause| Error::kem(name.clone(), Kind::PublicKey, cause))?
        }
        Some(FileKind::SessionOffer) => {
            let offer = Offer::from_bytes(start);
            let offer = offer.map_err(|cause| Error::session_file(name.clone(), "a session offer", cause))?;
            Description::Offer(Message::new(offer.owner(), offer.owner_fingerprint(), offer.id()))
        }
        Some(FileKind::SessionHello) => {
            let hello = Hello::from_bytes(start);
            let hello = hello.map_err(|cause| Error::session_file(name.clone(), "a session hello", cause))?;
            Description::Hello(Message::new(hello.sender(), hello.sender_fingerprint(), hello.offer()))
        }
        Some(FileKind::Registry) => {
            let registry = Registry::from_bytes(start).map_err(|cause| Error::registry(&name, cause))?;
            Description::Registry(RegistryFacts::of(&registry))
        }
        Some(FileKind::Invite) => {
            let invite = Invite::from_bytes(start).map_err(|cause| Error::registry(&name, cause))?;
            Description::Invite { registry: RegistryFacts::of(&invite.registry), id: invite.id }
        }
        Some(FileKind::Revocation) => {
            let revocation = Revocation::from_bytes(start).map_err(|cause| Error::registry(&name, cause))?;
            Description::Revocation { id: revocation.id().clone(), fingerprint: revocation.fingerprint() }
        }
        Some(kind) => return Ok(Description::Other { type_name: kind.facts().type_name, kind }),
    };
    blocks::warn_of_all_but_the_first(&name, start);
    Ok(description)
}

fn describe_key(file: &[u8]) -> std::result::Result<Description, swoosh_core::Error> {
    let summary = |spec: &KeySpec, fingerprint| Summary {
        id: spec.id().clone(),
        suite: spec.suite(),
        sides: spec.sides(),
        fingerprint,
    };
    match KeyFile::from_bytes(file)? {
        KeyFile::Public(key) => {
            let proof_bytes = key.proof().map(<[u8]>::len);
            Ok(Description::Public { key: summary(key.spec(), key.fingerprint()), proof_bytes })
        }
        KeyFile::Secret(key) => Ok(Description::Secret(summary(key.spec(), key.fingerprint()))),
        KeyFile::Sealed(key) => Ok(Description::Sealed(summary(key.spec(), key.fingerprint()))),
        _ => Err(Malformed::NotAKey.into()),
    }
}

fn describe_encrypted(start: &[u8]) -> std::result::Result<Description, swoosh_envelope::Error> {
    let header = *Envelope::open(start)?.header();
    Ok(Description::Encrypted { sender: header.sender, recipient: header.recipient })
}

fn describe_kem_file(file: &[u8]) -> std::result::Result<Description, swoosh_kem::Error> {
    let file = KemFile::from_bytes(file)?;
    let scheme = KemScheme { scheme: file.scheme().name(), release: file.scheme().release() };
    Ok(match file.kind() {
        Kind::SecretKey => Description::KemSecret(scheme),
        Kind::PublicKey => Description::KemPublic(scheme),
        Kind::Ciphertext => Description::KemCiphertext(scheme),
    })
}
