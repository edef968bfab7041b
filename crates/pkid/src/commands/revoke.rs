//! `swoosh-pkid revoke`.

use swoosh_core::Id;

use super::options::DirOption;
use crate::console::note;
use crate::error::Result;

/// Revoke the latest key of an id, for ever. The daemon must be running
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  swoosh-pkid revoke --dir registry alice
  swoosh-pkid invite --dir registry alice --replace -o alice.invite    Then let her start afresh")]
pub(super) struct Revoke {
    #[command(flatten)]
    dir: DirOption,
    /// Whose key
    id: Id,
}

impl Revoke {
    pub(super) fn run(self) -> Result<()> {
        self.dir.data_dir().admin_client()?.revoke(&self.id)?;
        note(format_args!("the key of {} is revoked", self.id));
        Ok(())
    }
}
