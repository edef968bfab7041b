//! What `kem encaps` and `session start` share: a file for the peer, and a secret for oneself.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{self, Access, Content, Format, Output, Policy, Replace, STDOUT};

#[derive(Args)]
pub(super) struct HandoverOptions {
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
    #[arg(long, value_enum, default_value_t = Format::Hex)]
    format: Format,

    /// Replace a key, or the file of an earlier secret
    #[arg(long)]
    force: bool,
}

pub(super) struct Handover {
    for_peer: Output,
    secret: Output,
    format: Format,
}

impl HandoverOptions {
    pub(super) fn open(&self, inputs: &Inputs) -> Result<Handover> {
        let open = |path, access, content, replace: Replace| {
            Output::open(path, Policy { access, content, replace: replace.unless_forced(self.force) }, inputs)
        };
        let for_peer = open(&self.output, Access::Public, Content::armored_if(self.armor), Replace::AllButKeys)?;
        // An earlier secret cannot be made again.
        let secret = open(&self.secret_output, Access::Secret, self.format.content(), Replace::Nothing)?;
        // Sending the one would send the other.
        if for_peer.coincides_with(&secret) {
            return Err(Error::SecretSharesOutput { name: output::name(&self.output) });
        }
        Ok(Handover { for_peer, secret, format: self.format })
    }
}

impl Handover {
    /// A secret is shown only once the peer's file is in place.
    pub(super) fn write(mut self, for_peer: &[u8], secret: &[u8]) -> Result<()> {
        self.for_peer.write(for_peer)?;
        if self.secret.is_file() {
            self.secret.write(self.format.file(secret))?;
            return self.for_peer.commit_with(self.secret);
        }
        self.for_peer.commit()?;
        self.secret.write(self.format.file(secret))
    }
}
