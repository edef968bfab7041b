//! `swoosh register`

use std::path::{Path, PathBuf};

use swoosh_core::Id;
use swoosh_registry::{Change, Invite, Registry};

use super::KeyOption;
use crate::error::{Error, Result, note, warn};
use crate::input::{self, Inputs};
use crate::output::{Access, Content, Output, Policy, Replace};
use crate::registry::{RegistryOptions, places, warn_of_other_suites};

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
        let description = self.invite.clone().map_or_else(|| self.registry.path(), Ok)?;
        Inputs::declare(self.key.paths().chain([&*description]))?;
        let secret = self.key.load()?;
        let (client, token) = match self.invite.as_deref().map(|path| read_invite(path, secret.id())).transpose()? {
            Some(Invite { registry, token, .. }) => (self.registry.client_of(registry)?, Some(token)),
            None => (self.registry.client()?, None),
        };

        let public = secret.public_key().map_err(|cause| Error::about(input::name(&self.key.path), cause))?;
        let (id, url, fingerprint) = (public.id(), client.registry().url(), public.fingerprint());
        note(&match client.register(&public, token.as_ref())? {
            Change::Made => format!("registered {id} at {url}, with the fingerprint {fingerprint}"),
            Change::AlreadyMade => format!("{id} is already registered at {url}, with the fingerprint {fingerprint}"),
        });
        remember(client.registry());
        warn_of_other_suites(&client, public.spec().suite());
        Ok(())
    }
}

fn read_invite(path: &Path, owner: &Id) -> Result<Invite> {
    let invite = input::registry_file(path, Invite::from_bytes)?;
    if invite.id != *owner {
        return Err(Error::InviteForAnother { name: input::name(path), invited: invite.id, owner: owner.clone() });
    }
    Ok(invite)
}

/// Makes `registry` the default, unless there is one. The registration stands either way, so this can only warn.
fn remember(registry: &Registry) {
    const ADVICE: &str = "to use this registry, give its file or the invite as --registry";
    let Some(path) = places::saved_registry() else {
        return warn(&format!("neither HOME nor XDG_CONFIG_HOME is set, so nothing is saved; {ADVICE}"));
    };
    match save(registry, &path) {
        Ok(()) => note(&format!("saved the registry as {}", path.display())),
        Err(Error::Exists { name }) => match input::registry_file(&path, Registry::from_bytes) {
            Ok(saved) if saved == *registry => {}
            Ok(saved) if saved.identity() == registry.identity() => {
                warn(&format!("{name} has another URL or CA for this registry, and is kept; {ADVICE}"));
            }
            Ok(saved) => warn(&format!("another registry, {}, stays the default in {name}; {ADVICE}", saved.url())),
            Err(error) => warn(&format!("{error}; {ADVICE}")),
        },
        Err(error) => warn(&format!("{error}; {ADVICE}")),
    }
}

fn save(registry: &Registry, path: &Path) -> Result<()> {
    if let Some(directory) = path.parent() {
        swoosh_os::create_private_directory(directory).map_err(|cause| Error::write(path, cause))?;
    }
    let policy = Policy { access: Access::Public, content: Content::Text, replace: Replace::Nothing };
    let mut output = Output::open(path, policy, &Inputs::none())?;
    output.write(registry.to_toml())?;
    output.commit()
}
