//! `swoosh fetch`

use swoosh_core::{Fingerprint, Id};

use super::OutputOptions;
use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{Access, Content};
use crate::registry::{LookupOptions, warn_of_own_changes};

const EXAMPLES: &str = "\
Examples:
  swoosh fetch bob -o bob.pub
  swoosh fetch bob --armor --registry registry.toml
  swoosh fetch bob -o bob.pub --fingerprint \"$(cat bob.fingerprint)\"";

/// Get a member's current public key from the registry, checked against the log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Fetch {
    /// The member
    id: Id,

    #[command(flatten)]
    output: OutputOptions,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,

    /// Refuse the key unless it has this fingerprint. That also confirms a key that was replaced
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,

    #[command(flatten)]
    lookup: LookupOptions,
}

impl Fetch {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare([self.lookup.registry.path()?])?;
        let mut output = self.output.open(Access::Public, Content::armored_if(self.armor), &inputs)?;
        let client = self.lookup.registry.client()?;
        let directory = self.lookup.directory(&client)?;
        warn_of_own_changes(&directory)?;
        let key = directory.peer(&self.id, self.fingerprint).map_err(|cause| Error::of_peer(&self.id, cause))?;
        super::pubkey::write(&mut output, &key, self.armor)?;
        output.commit()
    }
}
