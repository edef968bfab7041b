//! `swoosh session withdraw`

use std::path::PathBuf;

use clap::ValueHint;

use crate::error::{Error, Result, note};
use crate::input;

const EXAMPLES: &str = "\
Examples:
  swoosh session withdraw bob.offer";

/// Destroy an offer's secret unused, so that no hello for it can ever be opened
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Withdraw {
    /// The offer's file, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    offer: PathBuf,
}

impl Withdraw {
    pub(super) fn run(self) -> Result<()> {
        let (offer, name) = (super::read_offer(&self.offer)?, input::name(&self.offer));
        super::prekeys()?.withdraw(offer.id()).map_err(|cause| Error::session(&name, cause))?;
        note(&format!("destroyed the secret of {name}; stop publishing it"));
        Ok(())
    }
}
