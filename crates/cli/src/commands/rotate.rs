//! `swoosh rotate`: handing an id over to a new key.

use std::path::PathBuf;

use swoosh_os::input_name;
use swoosh_registry::Change;

use super::KeyOption;
use crate::diagnostics::note;
use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::passphrase::{NEW_FILE_OPTION, PassphraseSource};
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
        let registry_file = self.registry.path()?;
        let new_passphrase_file = self.new_passphrase_file.as_deref();
        Inputs::declare(self.key.paths().chain([self.new_key.as_path(), &registry_file]).chain(new_passphrase_file))?;
        let old_secret = self.key.load()?;
        let new_secret = PassphraseSource::new(NEW_FILE_OPTION, new_passphrase_file).load_key(&self.new_key)?;
        let name = input_name(&self.new_key);
        if old_secret == new_secret {
            return Err(Error::usage(format!("{name} holds the old key, not a new one"))
                .with_hint("`swoosh keygen ID -o new.key` makes one"));
        }

        let client = self.registry.client()?;
        let new_public = new_secret.public_key().map_err(|cause| Error::key(&name, cause))?;
        let change = client.rotate(&old_secret, &new_public)?;

        let id = new_public.id();
        let fingerprint = new_public.fingerprint();
        note(&match change {
            Change::Made => format!("{id} now has the key {fingerprint}; use {name} from now on"),
            Change::AlreadyMade => format!("{id} already has the key {fingerprint}"),
        });
        warn_of_other_suites(&client, new_public.spec().suite());
        Ok(())
    }
}
