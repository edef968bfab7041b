//! `swoosh kem decaps`

use std::path::PathBuf;

use clap::ValueHint;
use swoosh_kem::{Ciphertext, Kind, SecretKey};

use super::SchemeOptions;
use crate::KEY_FILE_VARIABLE;
use crate::commands::OutputOptions;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::{Access, Format};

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
    #[arg(long, value_enum, default_value_t = Format::Hex)]
    format: Format,

    #[command(flatten)]
    output: OutputOptions,

    #[command(flatten)]
    scheme: SchemeOptions,
}

impl Decaps {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare([&self.key, &self.ciphertext])?;
        let mut output = self.output.open(Access::Secret, self.format.content(), &inputs)?;
        let (scheme, path) = (&self.scheme, &self.ciphertext);
        let key =
            scheme.read(&self.key, Kind::SecretKey, SecretKey::from_raw, SecretKey::from_bytes, SecretKey::scheme)?;
        let ciphertext =
            scheme.read(path, Kind::Ciphertext, Ciphertext::from_raw, Ciphertext::from_bytes, Ciphertext::scheme)?;
        let secret =
            key.decapsulate(&ciphertext).map_err(|cause| Error::kem(input::name(path), Kind::Ciphertext, cause))?;
        output.write(self.format.file(secret.as_bytes()))?;
        output.commit()
    }
}
