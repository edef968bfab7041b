//! `swoosh inspect`

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use swoosh_core::{Fingerprint, Id, KeyFile, KeySpec, Malformed, Sides, Suite};

use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  swoosh inspect bob.pub                                 whose key is this?
  swoosh inspect alice.key --json | jq -r .fingerprint   your own fingerprint";

/// Describe a key file, without showing a secret or checking a proof
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Inspect {
    /// A public or secret key file, or - for standard input
    file: PathBuf,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub(super) fn run(self) -> Result<()> {
        let mut stdout = Output::stdout(&Inputs::declare([&self.file])?)?;
        let file = input::any_key(&self.file)?;
        let description = match &file {
            KeyFile::Public(key) => Description::Public {
                key: Summary::new(key.spec(), key.fingerprint()),
                proof_bytes: key.proof().map(<[u8]>::len),
            },
            KeyFile::Secret(key) => Description::Secret(Summary::new(key.spec(), key.fingerprint())),
            _ => return Err(Error::about(input::name(&self.file), swoosh_core::Error::Malformed(Malformed::NotAKey))),
        };
        if self.json { stdout.write_json(&description) } else { stdout.write(description.to_string()) }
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
