//! `swoosh kem encaps`

use std::path::PathBuf;

use clap::ValueHint;
use swoosh_kem::{Kind, PublicKey};

use super::SchemeOptions;
use crate::commands::handover::HandoverOptions;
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
    handover: HandoverOptions,

    #[command(flatten)]
    scheme: SchemeOptions,
}

impl Encaps {
    pub(super) fn run(self) -> Result<()> {
        let handover = self.handover.open(&Inputs::declare([&self.peer])?)?;
        let peer = self.scheme.read(
            &self.peer,
            Kind::PublicKey,
            PublicKey::from_raw,
            PublicKey::from_bytes,
            PublicKey::scheme,
        )?;
        let (ciphertext, secret) =
            peer.encapsulate().map_err(|cause| Error::kem("cannot make a secret", Kind::Ciphertext, cause))?;
        let file = match (self.scheme.raw, self.handover.armor) {
            (true, _) => ciphertext.as_raw().into(),
            (_, true) => ciphertext.to_pem().into_bytes(),
            _ => ciphertext.to_cbor(),
        };
        handover.write(&file, secret.as_bytes())
    }
}
