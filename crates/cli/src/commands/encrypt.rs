//! `swoosh encrypt`

use super::KeyOption;
use super::transfer::{Keys, TransferOptions};
use crate::error::Result;
use crate::input::{self, Inputs};
use crate::output::{Access, Content};
use crate::peer::PeerOptions;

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
    peer: PeerOptions,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,

    #[command(flatten)]
    transfer: TransferOptions,
}

impl Encrypt {
    pub(super) fn run(self) -> Result<()> {
        let peer_file = self.peer.input()?;
        let inputs =
            Inputs::declare(self.key.paths().chain([&*peer_file]))?.and_unparsed(Some(&self.transfer.input))?;
        let (source, mut output) = self.transfer.open(Access::Public, Content::armored_if(self.armor), &inputs)?;
        let secret = self.key.load()?;
        let peer = self.peer.key_for(&secret)?;
        let names = format!("{} and {}", input::name(&self.key.path), self.peer.name());
        let keys = Keys { names, own: secret.spec(), peer: peer.spec() };
        swoosh_envelope::encrypt(&secret, &peer, source, &mut output, self.armor)
            .map_err(|cause| self.transfer.failure(cause, &output, keys))?;
        output.commit()
    }
}
