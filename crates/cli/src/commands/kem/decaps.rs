//! `swoosh kem decaps`: the secret in a ciphertext.

use std::path::PathBuf;

use clap::ValueHint;
use swoosh_os::input_name;

use super::SchemeOptions;
use crate::commands::OutputOptions;
use crate::environment::KEY_FILE_VARIABLE;
use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{Access, SecretFormat};

const EXAMPLES: &str = "\
Examples:
  swoosh kem decaps --key bob.key for-bob.ct
  swoosh kem decaps --key dk.bin ct.bin --raw --scheme ml-kem-768";

/// Print the secret in a ciphertext. One that was altered, or is for another key, gives an unrelated secret
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Decaps {
    /// Your secret key file from `swoosh kem keygen`, or - for standard input
    #[arg(long, value_name = "KEY", env = KEY_FILE_VARIABLE, hide_env_values = true, value_hint = ValueHint::FilePath)]
    key: PathBuf,

    /// The ciphertext's file, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    ciphertext: PathBuf,

    /// How to write the secret
    #[arg(long, value_enum, default_value_t = SecretFormat::Hex)]
    format: SecretFormat,

    #[command(flatten)]
    output: OutputOptions,

    #[command(flatten)]
    scheme: SchemeOptions,
}

impl Decaps {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare([&self.key, &self.ciphertext])?;
        let mut output = self.output.open(Access::Secret, self.format.content(), &inputs)?;
        let key = self.scheme.read_secret_key(&self.key)?;
        let ciphertext = self.scheme.read_ciphertext(&self.ciphertext)?;
        let secret = key.decapsulate(&ciphertext).map_err(|cause| Error::kem(&input_name(&self.ciphertext), cause))?;
        output.write(self.format.encode_as_file(secret.as_bytes()))?;
        Ok(output.commit()?)
    }
}
