//! `swoosh session accept`

mod senders;

use std::path::{Path, PathBuf};

use swoosh_kwaay::{CheckedHello, Error as SessionError, Hello, Identity};
use zeroize::Zeroizing;

use self::senders::BatchOptions;
use crate::commands::KeyOption;
use crate::error::{Error, Failures, Result};
use crate::input::{self, Inputs};
use crate::output::{Access, Content, Format, Output, Policy, Replace, STDOUT};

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

    /// Where to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = STDOUT)]
    output: PathBuf,

    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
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
        // The keys of an earlier batch cannot be made again.
        let replace = Replace::Nothing.unless_forced(self.force);
        let mut output =
            Output::open(&self.output, Policy { access: Access::Secret, content: Content::Text, replace }, &inputs)?;
        let (paths, batch) =
            self.batch.check(&key).map_err(|error| error.leaving("no offer is spent by this command"))?;

        let keys = prekeys.accept(&Identity::new(&key), &batch).map_err(|cause| name_hellos(cause, &paths, &batch))?;
        let lost = |error: Error| error.leaving("the offer is spent, so its senders must start again");
        let mut failures = Failures::default();
        for ((path, checked), key) in paths.iter().zip(&batch).zip(&keys) {
            let Some(key) = key else {
                failures.report(&Error::VoidHello { name: input::name(path), id: checked.hello().sender().clone() });
                continue;
            };
            let line = [checked.hello().sender().as_str().as_bytes(), b" ", &self.format.file(key.as_bytes())].concat();
            output.write(Zeroizing::new(line)).map_err(lost)?;
        }
        if keys.iter().any(Option::is_some) {
            output.commit().map_err(lost)?;
        }
        failures.close(batch.len())
    }
}

/// Points to the files behind a fault that anyone can see in them.
fn name_hellos(cause: SessionError, paths: &[&Path], batch: &[CheckedHello]) -> Error {
    let is_at_fault = |hello: &Hello| match &cause {
        SessionError::DuplicateSender(id) => hello.sender() == id,
        SessionError::OtherOffer => hello.offer() != batch[0].hello().offer(),
        _ => false,
    };
    let at_fault = paths.iter().zip(batch).filter(|(_, checked)| is_at_fault(checked.hello()));
    let names: Vec<_> = at_fault.map(|(path, _)| input::name(path)).collect();
    if names.is_empty() { cause.into() } else { Error::session(names.join(", "), cause) }
}
