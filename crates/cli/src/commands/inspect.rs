//! `swoosh inspect`

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use swoosh_core::{Fingerprint, Id, KeyFile, KeySpec, MAX_FILE_LEN, Malformed, Sides, Suite};
use swoosh_envelope::{Envelope, Error as EnvelopeError};

use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  swoosh inspect bob.pub                                 whose key is this?
  swoosh inspect alice.key --json | jq -r .fingerprint   your own fingerprint
  swoosh inspect notes.swoosh                            which two keys is this file between?";

/// Describe a key or an encrypted file, without showing a secret or checking a proof
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Inspect {
    /// A key file or an encrypted file, or - for standard input
    file: PathBuf,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub(super) fn run(self) -> Result<()> {
        let mut stdout = Output::stdout(&Inputs::declare([&self.file])?)?;
        let start = input::read(&self.file, MAX_FILE_LEN).map_err(|cause| Error::read(&self.file, cause))?;
        let file = KeyFile::from_bytes(&start);
        let description = match &file {
            Ok(KeyFile::Public(key)) => Description::Public {
                key: Summary::new(key.spec(), key.fingerprint()),
                proof_bytes: key.proof().map(<[u8]>::len),
            },
            Ok(KeyFile::Secret(key)) => Description::Secret(Summary::new(key.spec(), key.fingerprint())),
            Ok(KeyFile::Sealed(key)) => Description::Sealed(Summary::new(key.spec(), key.fingerprint())),
            _ => match encrypted_file(&self.file, &start)? {
                Some(description) => description,
                None => {
                    return Err(Error::about(input::name(&self.file), file.err().unwrap_or(Malformed::NotAKey.into())));
                }
            },
        };
        if self.json { stdout.write_json(&description) } else { stdout.write(description.to_string()) }
    }
}

/// Nothing if the file that begins with `start` is of another kind.
fn encrypted_file(path: &Path, start: &[u8]) -> Result<Option<Description<'static>>> {
    match Envelope::open(start).map(|envelope| *envelope.header()) {
        Ok(header) => Ok(Some(Description::Encrypted { sender: header.sender, recipient: header.recipient })),
        Err(EnvelopeError::Empty | EnvelopeError::NotEncrypted) => Ok(None),
        Err(cause) => Err(Error::encrypted(path, cause)),
    }
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Description<'a> {
    #[serde(rename = "swoosh-public-key")]
    Public {
        #[serde(flatten)]
        key: Summary<'a>,
        proof_bytes: Option<usize>,
    },
    #[serde(rename = "swoosh-secret-key")]
    Secret(Summary<'a>),
    #[serde(rename = "swoosh-sealed-key")]
    Sealed(Summary<'a>),
    #[serde(rename = "swoosh-encrypted-file")]
    Encrypted { sender: Fingerprint, recipient: Fingerprint },
}

#[derive(Serialize)]
struct Summary<'a> {
    id: &'a Id,
    suite: Suite,
    sides: Sides,
    fingerprint: Fingerprint,
}

impl<'a> Summary<'a> {
    fn new(spec: &'a KeySpec, fingerprint: Fingerprint) -> Self {
        Self { id: spec.id(), suite: spec.suite(), sides: spec.sides(), fingerprint }
    }
}

impl fmt::Display for Description<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(key) => write!(f, "type         secret key\n{key}"),
            Self::Sealed(key) => write!(f, "type         secret key, under a passphrase\n{key}"),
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

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "id           {}", self.id)?;
        writeln!(f, "suite        {}", self.suite)?;
        writeln!(f, "sides        {}", self.sides)?;
        writeln!(f, "fingerprint  {}", self.fingerprint)
    }
}
