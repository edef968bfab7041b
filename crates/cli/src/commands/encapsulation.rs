//! The two outputs of `kem encaps` and `session start`: a file for the peer, and a secret for oneself.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use swoosh_os::{Output, STDOUT, output_name};

use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{self, Access, Content, Policy, Replace, SecretFormat};

/// The options that name the two outputs.
#[derive(Args)]
pub(super) struct EncapsulationOptions {
    /// Where to write the file for the peer
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,

    /// Write that file as text (PEM), not binary
    #[arg(long)]
    pub(super) armor: bool,

    /// Where to write the secret; - is standard output
    #[arg(long, value_name = "FILE", default_value = STDOUT, value_hint = ValueHint::FilePath)]
    secret_output: PathBuf,

    /// How to write the secret
    #[arg(long, value_enum, default_value_t = SecretFormat::Hex)]
    format: SecretFormat,

    /// Replace a key, or the file of an earlier secret
    #[arg(long)]
    force: bool,
}

/// The two outputs, once they are open.
pub(super) struct EncapsulationOutputs {
    for_peer: Output,
    secret: Output,
    format: SecretFormat,
}

impl EncapsulationOptions {
    pub(super) fn open(&self, inputs: &Inputs) -> Result<EncapsulationOutputs> {
        let open = |path, access, content, replace: Replace| {
            output::open(path, Policy { access, content, replace: replace.unless_forced(self.force) }, inputs)
        };
        let for_peer = open(&self.output, Access::Public, Content::armored_if(self.armor), Replace::AllButKeys)?;
        // An earlier secret cannot be made again.
        let secret = open(&self.secret_output, Access::Secret, self.format.content(), Replace::Nothing)?;
        // Otherwise sending the peer's file would send the secret too.
        if for_peer.coincides_with(&secret) {
            let name = output_name(&self.output);
            return Err(Error::usage(format!("{name} would get both the secret and the file for the peer"))
                .with_hint("name another file with -o or with --secret-output"));
        }
        Ok(EncapsulationOutputs { for_peer, secret, format: self.format })
    }
}

impl EncapsulationOutputs {
    /// Writes both outputs. A secret is shown only once the peer's file is in place.
    pub(super) fn write(mut self, for_peer: &[u8], secret: &[u8]) -> Result<()> {
        self.for_peer.write(for_peer)?;
        if self.secret.is_file() {
            self.secret.write(self.format.encode_as_file(secret))?;
            return Ok(self.for_peer.commit_with(self.secret)?);
        }
        self.for_peer.commit()?;
        Ok(self.secret.write(self.format.encode_as_file(secret))?)
    }
}
