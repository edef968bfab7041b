//! `swoosh register`: publishing a key in a registry.

use std::path::{Path, PathBuf};

use swoosh_core::Id;
use swoosh_os::{Destination, PUBLIC_MODE, create_private_directory, input_name, output_name};
use swoosh_registry::{Change, Client, Invite, Registry, Token};

use super::KeyOption;
use crate::diagnostics::{note, warn};
use crate::environment::saved_registry_file;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::{Conflict, Replace};
use crate::registry::{RegistryOptions, warn_of_other_suites};

const EXAMPLES: &str = "\
Examples:
  swoosh register --key alice.key --invite alice.invite      join, and remember the registry
  swoosh register --key alice.key --registry registry.toml   join one with open registration";

/// Publish your public key in a registry. It is safe to run again
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Register {
    #[command(flatten)]
    key: KeyOption,

    /// The invite from the registry's operator, or - for standard input. It names the registry
    #[arg(long, value_name = "FILE", conflicts_with = "registry")]
    invite: Option<PathBuf>,

    #[command(flatten)]
    registry: RegistryOptions,
}

impl Register {
    pub(super) fn run(self) -> Result<()> {
        let registry_file = match &self.invite {
            Some(invite) => invite.clone(),
            None => self.registry.path()?,
        };
        Inputs::declare(self.key.paths().chain([registry_file.as_path()]))?;
        let secret = self.key.load()?;
        let (client, token) = self.client_and_token(secret.id())?;
        let public = secret.public_key().map_err(|cause| Error::key(&input_name(&self.key.path), cause))?;
        let change = client.register(&public, token.as_ref())?;

        let id = public.id();
        let url = client.registry().url();
        let fingerprint = public.fingerprint();
        note(&match change {
            Change::Made => format!("registered {id} at {url}, with the fingerprint {fingerprint}"),
            Change::AlreadyMade => format!("{id} is already registered at {url}, with the fingerprint {fingerprint}"),
        });
        // The registration stands either way, so this can only warn.
        if let Err(obstacle) = save_as_default(client.registry()) {
            warn(&format!("{obstacle}; to use this registry, give its file or the invite as --registry"));
        }
        warn_of_other_suites(&client, public.spec().suite());
        Ok(())
    }

    /// Opens a client for the registry to join. If there is an invite, it must be for `owner`, and gives the token.
    fn client_and_token(&self, owner: &Id) -> Result<(Client, Option<Token>)> {
        let Some(path) = &self.invite else { return Ok((self.registry.client()?, None)) };
        let Invite { registry, id: invited, token, .. } = input::read_registry_file(path, Invite::from_bytes)?;
        if invited != *owner {
            let message = format!("{} invites {invited}, but the key belongs to {owner}", input_name(path));
            let hint = format!("nothing was sent; use an invite for your id, or a key of {invited}");
            return Err(Error::refused(message).with_hint(hint));
        }
        Ok((self.registry.client_for(registry)?, Some(token)))
    }
}

/// Makes `registry` the default of later commands. It fails if another is the default already.
fn save_as_default(registry: &Registry) -> Result<()> {
    let Some(path) = saved_registry_file() else {
        return Err(Error::system("neither HOME nor XDG_CONFIG_HOME is set, so nothing is saved"));
    };
    if let Some(directory) = path.parent() {
        create_private_directory(directory).map_err(|cause| Error::write(&path, cause))?;
    }
    let destination = Destination::find(&path)?;
    if Conflict::find(&destination, Replace::Nothing, &Inputs::none()).is_some() {
        return check_saved_default(registry, &path);
    }
    let mut output = destination.open(PUBLIC_MODE, false)?;
    output.write(registry.to_toml())?;
    output.commit()?;
    note(&format!("saved the registry as {}", path.display()));
    Ok(())
}

/// Fails unless the file at `path` describes `registry`.
fn check_saved_default(registry: &Registry, path: &Path) -> Result<()> {
    let saved = input::read_registry_file(path, Registry::from_bytes)?;
    let name = output_name(path);
    if saved == *registry {
        Ok(())
    } else if saved.identity() == registry.identity() {
        Err(Error::usage(format!("{name} has another URL or CA for this registry, and is kept")))
    } else {
        Err(Error::usage(format!("another registry, {}, stays the default in {name}", saved.url())))
    }
}
