//! `swoosh rotate`

use std::path::PathBuf;

use swoosh_registry::Change;

use super::KeyOption;
use crate::error::{Error, Result, note};
use crate::input::{self, Inputs};
use crate::passphrase::{NEW_FILE_OPTION, Source};
use crate::registry::{RegistryOptions, warn_of_other_suites};

const EXAMPLES: &str = "\
Examples:
  swoosh rotate --key alice.key --new-key next.key    after `swoosh keygen alice -o next.key`";

/// Hand your id over to a new key, with a signature by the old one. It is safe to run again
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Rotate {
    #[command(flatten)]
    key: KeyOption,

    /// The new secret key file, made for the same id
    #[arg(long, value_name = "KEY")]
    new_key: PathBuf,

    /// Take the new key's passphrase from the first line of this file, not from the terminal
    #[arg(long, value_name = "FILE")]
    new_passphrase_file: Option<PathBuf>,

    #[command(flatten)]
    registry: RegistryOptions,
}

impl Rotate {
    pub(super) fn run(self) -> Result<()> {
        let (registry, new_passphrase) = (self.registry.path()?, self.new_passphrase_file.as_deref());
        Inputs::declare(self.key.paths().chain([&*self.new_key, &*registry]).chain(new_passphrase))?;
        let (old, new) = (self.key.load()?, Source::new(NEW_FILE_OPTION, new_passphrase).load(&self.new_key)?);
        let name = input::name(&self.new_key);
        if old == new {
            return Err(Error::SameKey { name });
        }
        let client = self.registry.client()?;
        let new = new.public_key().map_err(|cause| Error::about(&name, cause))?;
        let (id, fingerprint) = (new.id(), new.fingerprint());
        note(&match client.rotate(&old, &new)? {
            Change::Made => format!("{id} now has the key {fingerprint}; use {name} from now on"),
            Change::AlreadyMade => format!("{id} already has the key {fingerprint}"),
        });
        warn_of_other_suites(&client, new.spec().suite());
        Ok(())
    }
}
