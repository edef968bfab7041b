//! `swoosh session offer`: a signed prekey to publish.

use swoosh_kwaay::Identity;
use swoosh_os::{Unfinished, uninterrupted};

use crate::commands::{KeyOption, OutputOptions};
use crate::diagnostics::note;
use crate::error::Result;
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
        let inputs = Inputs::declare(self.key.paths())?;
        let prekeys = super::prekey_store()?;
        let key = self.key.load()?;
        let mut output = self.output.open(Access::Public, Content::armored_if(self.armor), &inputs)?;
        let (offer, prekey) = Identity::new(&key).offer()?;

        // The secret is stored first, so that no offer is ever without one. It is removed unless the offer is written.
        let offer_id = offer.id();
        let store = prekeys.clone();
        let stored_secret = Unfinished::new(move || drop(store.withdraw(offer_id)));
        uninterrupted(|| prekeys.keep(prekey))?;
        output.write(if self.armor { offer.to_pem().into_bytes() } else { offer.to_cbor() })?;
        uninterrupted(|| -> Result<()> {
            output.commit()?;
            stored_secret.finish();
            Ok(())
        })?;
        note("the offer's secret stays in the state directory until `session accept` or `session withdraw`");
        Ok(())
    }
}
