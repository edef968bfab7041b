//! `swoosh session start`

use std::path::PathBuf;

use clap::ValueHint;
use swoosh_kwaay::Identity;

use crate::commands::KeyOption;
use crate::commands::handover::HandoverOptions;
use crate::cores;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::peer::PeerOptions;

const EXAMPLES: &str = "\
Examples:
  swoosh session start --key alice.key --peer bob.pub --offer bob.offer -o alice.hello
  swoosh session start --key alice.key --peer-id bob --offer bob.offer -o alice.hello --secret-output session.key";

/// Answer a peer's offer: print the session key, and write the hello to send
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Start {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    peer: PeerOptions,

    /// The peer's offer, or - for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    offer: PathBuf,

    #[command(flatten)]
    handover: HandoverOptions,
}

impl Start {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare(self.key.paths().chain([&*self.peer.input()?, &self.offer]))?;
        let key = self.key.load()?;
        let handover = self.handover.open(&inputs)?;
        let offer = super::read_offer(&self.offer)?;
        // Two proofs are verified, and one is made.
        cores::expect_proofs(key.spec().suite(), 3);
        let started = Identity::new(&key).start(&self.peer.key_for(&key)?, &offer);
        let (hello, session_key) = started.map_err(|cause| Error::session(input::name(&self.offer), cause))?;
        let file = if self.handover.armor { hello.to_pem().into_bytes() } else { hello.to_cbor() };
        handover.write(&file, session_key.as_bytes())
    }
}
