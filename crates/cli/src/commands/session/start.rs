//! `swoosh session start`: a session key and a hello, from a peer's offer.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use swoosh_kwaay::Identity;
use swoosh_os::input_name;

use crate::commands::KeyOption;
use crate::commands::encapsulation::EncapsulationOptions;
use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::parallel;
use crate::peer::{PeerCount, PeerOptions, PeerSyntax};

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
    peers: PeerOptions<Self>,

    /// The peer's offer, or - for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    offer: PathBuf,

    #[command(flatten)]
    outputs: EncapsulationOptions,
}

impl PeerSyntax for Start {
    const COUNT: PeerCount = PeerCount::One;
}

impl Start {
    pub(super) fn run(self) -> Result<()> {
        let mut paths: Vec<_> = self.key.paths().map(Path::to_owned).collect();
        paths.extend(self.peers.inputs()?);
        paths.push(self.offer.clone());
        let inputs = Inputs::declare(paths)?;
        let key = self.key.load()?;
        let outputs = self.outputs.open(&inputs)?;
        let offer = super::read_offer(&self.offer)?;

        // Two proofs are verified, and one is made.
        parallel::prepare_for_proofs(key.spec().suite(), 3);
        let peer = self.peers.only_key(&key)?;
        let started = Identity::new(&key).start(&peer, &offer);
        let (hello, session_key) = started.map_err(|cause| Error::session(&input_name(&self.offer), cause))?;
        let file = if self.outputs.armor { hello.to_pem().into_bytes() } else { hello.to_cbor() };
        outputs.write(&file, session_key.as_bytes())
    }
}
