//! `swoosh export-log`

use std::io::BufWriter;

use super::OutputOptions;
use crate::error::{Error, Result, note};
use crate::input::Inputs;
use crate::output::{Access, Content};
use crate::registry::RegistryOptions;

const EXAMPLES: &str = "\
Examples:
  swoosh export-log -o latest.log                  works while the registry is down
  swoosh sync && swoosh export-log -o latest.log   with every member's key";

/// Write your signed copy of the registry's log, and the keys that you hold, for `swoosh-pkid restore --log`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ExportLog {
    #[command(flatten)]
    registry: RegistryOptions,

    #[command(flatten)]
    output: OutputOptions,
}

impl ExportLog {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare([self.registry.path()?])?;
        let output = self.output.open(Access::Public, Content::Binary { text_option: "a pipe" }, &inputs)?;
        let written = self.registry.client()?.export_log(BufWriter::new(output.file()))?;
        let entries = written.map_err(|cause| Error::write(&self.output.output, cause))?;
        output.commit()?;
        note(&format!("exported {entries} entries"));
        Ok(())
    }
}
