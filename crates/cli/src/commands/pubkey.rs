//! `swoosh pubkey`: the public key of a secret key.

use swoosh_os::input_name;

use super::{KeyOption, OutputOptions};
use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{Access, Content, encode_public_key};

const EXAMPLES: &str = "\
Examples:
  swoosh pubkey --key alice.key -o alice.pub    make a lost public key again
  swoosh pubkey --key alice.key --armor         print it as text";

/// Make the public key of a secret key, with a fresh proof and the same fingerprint
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Pubkey {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    output: OutputOptions,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,
}

impl Pubkey {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare(self.key.paths())?;
        let secret = self.key.load()?;
        let mut output = self.output.open(Access::Public, Content::armored_if(self.armor), &inputs)?;
        let public = secret.public_key().map_err(|cause| Error::key(&input_name(&self.key.path), cause))?;
        output.write(encode_public_key(&public, self.armor))?;
        Ok(output.commit()?)
    }
}
