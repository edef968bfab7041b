//! `swoosh session accept`: the session keys of all the hellos for one offer.

mod batch;

use std::path::{Path, PathBuf};

use swoosh_kwaay::{CheckedHello, Error as SessionError, Hello, Identity};
use swoosh_os::{STDOUT, WriteError, input_name};
use zeroize::Zeroizing;

use self::batch::{Batch, BatchOptions};
use crate::commands::KeyOption;
use crate::error::{Error, Failures, Result};
use crate::input::Inputs;
use crate::output::{self, Access, Content, Policy, Replace, SecretFormat};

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
    #[arg(long, value_enum, default_value_t = SecretFormat::Hex, hide_possible_values = true)]
    format: SecretFormat,

    /// Where to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = STDOUT)]
    output: PathBuf,

    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
}

impl Accept {
    pub(super) fn run(self) -> Result<()> {
        if matches!(self.format, SecretFormat::Raw) {
            return Err(Error::usage("a line of text cannot hold --format raw"));
        }
        // Whatever can fail without the prekey comes first, because there is no second try.
        let batch_files = self.batch.inputs()?;
        let inputs = Inputs::declare(self.key.paths().chain(batch_files.iter().map(PathBuf::as_path)))?;
        let prekeys = super::prekey_store()?;
        let secret = self.key.load()?;
        // The keys of an earlier batch cannot be made again.
        let replace = Replace::Nothing.unless_forced(self.force);
        let policy = Policy { access: Access::Secret, content: Content::Text, replace };
        let mut output = output::open(&self.output, policy, &inputs)?;
        let Batch { paths, hellos } = self
            .batch
            .read_and_check(&secret)
            .map_err(|error| error.with_outcome("no offer is spent by this command"))?;

        let accepted = prekeys.accept(&Identity::new(&secret), &hellos);
        let session_keys = accepted.map_err(|cause| batch_error(cause, &paths, &hellos))?;
        let mut failures = Failures::default();
        for ((path, checked), session_key) in paths.iter().zip(&hellos).zip(&session_keys) {
            let sender = checked.hello().sender();
            let Some(session_key) = session_key else {
                let message = format!("{} is not signed by {sender}, so it gives no key", input_name(path));
                let hint = "the offer is spent; that sender must start again from a new one";
                failures.report(&Error::refused(message).with_hint(hint));
                continue;
            };
            let encoded_key = self.format.encode_as_file(session_key.as_bytes());
            let line = Zeroizing::new([sender.as_str().as_bytes(), b" ", &encoded_key].concat());
            output.write(line).map_err(keys_lost)?;
        }
        if session_keys.iter().any(Option::is_some) {
            output.commit().map_err(keys_lost)?;
        }
        failures.into_result(hellos.len())
    }
}

/// Translates a failure to write the session keys, which cannot be made again.
fn keys_lost(cause: WriteError) -> Error {
    Error::from(cause).with_outcome("the offer is spent, so its senders must start again")
}

/// Translates the refusal of a batch. It names the files at fault, where anyone could see the fault in them.
fn batch_error(cause: SessionError, paths: &[&Path], hellos: &[CheckedHello]) -> Error {
    let is_at_fault = |hello: &Hello| match &cause {
        SessionError::DuplicateSender(id) => hello.sender() == id,
        SessionError::OtherOffer => hello.offer() != hellos[0].hello().offer(),
        _ => false,
    };
    let at_fault = paths.iter().zip(hellos).filter(|(_, checked)| is_at_fault(checked.hello()));
    let names: Vec<_> = at_fault.map(|(path, _)| input_name(path)).collect();
    if names.is_empty() { cause.into() } else { Error::session(&names.join(", "), cause) }
}
