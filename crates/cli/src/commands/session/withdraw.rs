//! `swoosh session withdraw`: destroying the secrets of offers.

use std::path::PathBuf;

use clap::{ArgGroup, ValueHint};
use swoosh_os::input_name;

use crate::diagnostics::note;
use crate::error::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  swoosh session withdraw bob.offer
  swoosh session withdraw --all";

/// Destroy an offer's secret unused, so that no hello for it can ever be opened
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("which").required(true))]
pub(crate) struct Withdraw {
    /// The offer's file, or - for standard input
    #[arg(group = "which", value_hint = ValueHint::FilePath)]
    offer: Option<PathBuf>,

    /// Every open offer in the state directory, whichever key made it
    #[arg(long, group = "which")]
    all: bool,
}

impl Withdraw {
    pub(super) fn run(self) -> Result<()> {
        let prekeys = super::prekey_store()?;
        if let Some(path) = &self.offer {
            let offer = super::read_offer(path)?.id();
            prekeys.withdraw(offer).map_err(|cause| Error::session(&input_name(path), cause))?;
            note(&format!("destroyed the secret of the offer {offer}; stop publishing it"));
        } else {
            let count = prekeys.withdraw_all()?;
            note(&format!("secrets of offers destroyed: {count}"));
        }
        Ok(())
    }
}
