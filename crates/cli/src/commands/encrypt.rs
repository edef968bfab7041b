//! `swoosh encrypt`: a file or a stream for one peer.

use std::path::PathBuf;

use swoosh_os::input_name;

use super::KeyOption;
use super::transfer::TransferOptions;
use crate::error::{Result, TwoKeys};
use crate::input::Inputs;
use crate::output::{Access, Content};
use crate::peer::{PeerCount, PeerOptions, PeerSyntax};

const EXAMPLES: &str = "\
Examples:
  swoosh encrypt --key alice.key --peer bob.pub -o notes.swoosh notes.txt
  echo 'See you at noon' | swoosh encrypt --key alice.key --peer-id bob --armor
  pg_dump shop | swoosh encrypt --key db.key --peer vault.pub | ssh vault 'cat > shop.swoosh'";

/// Encrypt a file or a stream for a peer, who can tell that it is from you
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Encrypt {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    peers: PeerOptions<Self>,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,

    #[command(flatten)]
    transfer: TransferOptions,
}

impl PeerSyntax for Encrypt {
    const COUNT: PeerCount = PeerCount::One;
}

impl Encrypt {
    pub(super) fn run(self) -> Result<()> {
        let peer_files = self.peers.inputs()?;
        let inputs = Inputs::declare(self.key.paths().chain(peer_files.iter().map(PathBuf::as_path)))?;
        let inputs = inputs.and_unparsed(Some(&self.transfer.input))?;
        let (plaintext, output) = self.transfer.open(Access::Public, Content::armored_if(self.armor), &inputs)?;
        let secret = self.key.load()?;
        let peer = self.peers.only_key(&secret)?;

        let keys = TwoKeys {
            own_name: input_name(&self.key.path),
            own: secret.spec(),
            peer_name: self.peers.only().name(),
            peer: peer.spec(),
        };
        swoosh_envelope::encrypt(&secret, &peer, plaintext, output.file(), self.armor)
            .map_err(|cause| self.transfer.error(cause, &output, keys))?;
        Ok(output.commit()?)
    }
}
