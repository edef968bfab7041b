//! `swoosh session offer`

use swoosh_kwaay::Identity;
use swoosh_os::{Unfinished, uninterrupted};

use crate::commands::{KeyOption, OutputOptions};
use crate::error::{Result, note};
use crate::input::Inputs;
use crate::output::{Access, Content};

const EXAMPLES: &str = "\
Examples:
  swoosh session offer --key bob.key -o bob.offer
  swoosh session offer --key bob.key --armor | ssh web 'cat > bob.offer'";

/// Make a signed prekey to publish, and keep its secret in the state directory
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Offer {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    output: OutputOptions,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,
}

impl Offer {
    pub(super) fn run(self) -> Result<()> {
        let (inputs, prekeys) = (Inputs::declare(self.key.paths())?, super::prekeys()?);
        let key = self.key.load()?;
        let mut output = self.output.open(Access::Public, Content::armored_if(self.armor), &inputs)?;
        let (offer, prekey) = Identity::new(&key).offer()?;
        // The secret comes first, so that no offer is ever without one. It goes again unless the offer is written.
        let offer_id = offer.id();
        let store = prekeys.clone();
        let secret = Unfinished::new(move || drop(store.withdraw(offer_id)));
        uninterrupted(|| prekeys.keep(prekey))?;
        output.write(if self.armor { offer.to_pem().into_bytes() } else { offer.to_cbor() })?;
        uninterrupted(|| -> Result<()> {
            output.commit()?;
            secret.finish();
            Ok(())
        })?;
        note("the offer's secret stays in the state directory until `session accept` or `session withdraw`");
        Ok(())
    }
}
