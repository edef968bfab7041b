//! `swoosh kem encaps`: a fresh secret, and its ciphertext.

use std::path::PathBuf;

use clap::ValueHint;

use super::SchemeOptions;
use crate::commands::encapsulation::EncapsulationOptions;
use crate::error::{Error, Result};
use crate::input::Inputs;

const EXAMPLES: &str = "\
Examples:
  swoosh kem encaps --peer bob.pub -o for-bob.ct
  swoosh kem encaps --peer bob.pub -o for-bob.ct --format base64 --secret-output bob.psk
  swoosh kem encaps --peer ek.bin -o ct.bin --raw --scheme ml-kem-768";

/// Print a fresh secret, and write the ciphertext that carries it to the peer
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("raw", |raw| raw.conflicts_with("armor")))]
pub(crate) struct Encaps {
    /// The peer's public key file, or - for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    peer: PathBuf,

    #[command(flatten)]
    outputs: EncapsulationOptions,

    #[command(flatten)]
    scheme: SchemeOptions,
}

impl Encaps {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare([&self.peer])?;
        let outputs = self.outputs.open(&inputs)?;
        let peer = self.scheme.read_public_key(&self.peer)?;
        let (ciphertext, secret) = peer.encapsulate().map_err(|cause| Error::kem("cannot make a secret", cause))?;
        let file = if self.scheme.raw {
            ciphertext.as_raw().into()
        } else if self.outputs.armor {
            ciphertext.to_pem().into_bytes()
        } else {
            ciphertext.to_cbor()
        };
        outputs.write(&file, secret.as_bytes())
    }
}
