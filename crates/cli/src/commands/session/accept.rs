//! `swoosh session accept`

mod senders;

use swoosh_kwaay::Identity;
use zeroize::Zeroizing;

use self::senders::BatchOptions;
use crate::commands::{KeyOption, OutputOptions};
use crate::error::{Error, Failures, Result};
use crate::input::{self, Inputs};
use crate::output::{Access, Content, Format};

const EXAMPLES: &str = "\
Examples:
  swoosh session accept --key bob.key --peer alice.pub alice.hello
  swoosh session accept --key bob.key --peer peers/*.pub inbox/*.hello -o keys.txt
  swoosh session accept --key bob.key --peer-id alice --peer-id carol alice.hello carol.hello";

/// Open all the hellos for one offer at once, and print `id key` for each. That uses the offer up
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Accept {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    batch: BatchOptions,

    /// How to write the keys: hex or base64
    #[arg(long, value_enum, default_value_t = Format::Hex, hide_possible_values = true)]
    format: Format,

    #[command(flatten)]
    output: OutputOptions,
}

impl Accept {
    pub(super) fn run(self) -> Result<()> {
        if matches!(self.format, Format::Raw) {
            return Err(Error::Options("a line of text cannot hold --format raw"));
        }
        // Whatever can fail without the prekey comes first, because there is no second try.
        let inputs = Inputs::declare(self.key.paths().chain(self.batch.inputs()?.iter().map(AsRef::as_ref)))?;
        let prekeys = super::prekeys()?;
        let key = self.key.load()?;
        let mut output = self.output.open(Access::Secret, Content::Text, &inputs)?;
        let (paths, batch) = self.batch.check(&key)?;

        let keys = prekeys.accept(&Identity::new(&key), &batch)?;
        let mut failures = Failures::default();
        for ((path, checked), key) in paths.iter().zip(&batch).zip(&keys) {
            let Some(key) = key else {
                failures.report(&Error::VoidHello { name: input::name(path), id: checked.hello().sender().clone() });
                continue;
            };
            let line = [checked.hello().sender().as_str().as_bytes(), b" ", &self.format.file(key.as_bytes())].concat();
            output.write(Zeroizing::new(line))?;
        }
        if keys.iter().any(Option::is_some) {
            output.commit()?;
        }
        failures.close(batch.len())
    }
}
