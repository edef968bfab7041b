//! The options of every command that talks to a registry, and the client that they lead to.

pub(crate) mod places;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use swoosh_core::{SecretKey, Suite};
use swoosh_os::duration;
use swoosh_registry::{Client, Directory, Registry};

use crate::error::{Error, Result, note, warn};
use crate::{REGISTRY_VARIABLE, input, variable};

#[derive(Args)]
pub(crate) struct RegistryOptions {
    /// The registry's file [default: $SWOOSH_REGISTRY, then the one that `register` saved]
    #[arg(long, value_name = "FILE")]
    registry: Option<PathBuf>,

    /// How long one request to the registry, or one wait for the local state's lock, may take
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = parse_timeout)]
    timeout: Duration,
}

impl RegistryOptions {
    /// The registry's file, which is one of the command's inputs.
    pub(crate) fn path(&self) -> Result<PathBuf> {
        let named = self.registry.clone().or_else(|| variable(REGISTRY_VARIABLE).map(PathBuf::from));
        // The URL is not quoted, since it may have a password.
        if named
            .as_ref()
            .is_some_and(|path| (path.starts_with("https:") || path.starts_with("http:")) && !path.exists())
        {
            return Err(Error::Options("a registry is named by its file, registry.toml, and not by its URL"));
        }
        named.or_else(|| places::saved_registry().filter(|saved| saved.exists())).ok_or(Error::NoRegistry)
    }

    /// Sends nothing yet.
    pub(crate) fn client(&self) -> Result<Client> {
        self.client_of(self.read_file()?)
    }

    pub(crate) fn read_file(&self) -> Result<Registry> {
        input::registry_file(&self.path()?, Registry::from_bytes)
    }

    /// Does without a state that cannot be written, but never without one that cannot be understood.
    pub(crate) fn client_of(&self, registry: Registry) -> Result<Client> {
        let forgetful = |why: &str, saved| {
            warn(&format!("{why}, so nothing is remembered and a rollback of the registry could go unnoticed"));
            Client::ephemeral_with_timeout(registry.clone(), saved, self.timeout)
        };
        let state = places::state();
        let client = match state.as_deref() {
            None => forgetful("neither HOME nor XDG_STATE_HOME is set", None),
            Some(state) => match Client::open_with_timeout(registry.clone(), state, self.timeout) {
                Err(swoosh_registry::Error::Unwritable(cause)) => {
                    forgetful(&format!("cannot write to {}: {cause}", swoosh_os::quote_path(state)), Some(state))
                }
                opened => opened,
            },
        };
        Ok(client?)
    }

    /// A client that neither reads nor writes the state.
    pub(crate) fn stateless_client(&self, registry: Registry) -> Result<Client> {
        Ok(Client::ephemeral_with_timeout(registry, None, self.timeout)?)
    }
}

/// For commands that only read, and so can do without the registry for a while.
#[derive(Args)]
pub(crate) struct LookupOptions {
    #[command(flatten)]
    pub(crate) registry: RegistryOptions,

    /// If the registry cannot be reached, use the local copy if it is at most this old, such as 30m or 12h
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = parse_duration)]
    max_stale: Duration,
}

impl LookupOptions {
    pub(crate) fn directory<'a>(&self, client: &'a Client) -> Result<Directory<'a>> {
        let directory = client.directory(self.max_stale)?;
        if let (Some(cause), Some(age)) = (directory.outage(), directory.staleness()) {
            let age = duration::format(Duration::from_secs(age.as_secs()));
            warn(&format!("{cause}; using a copy {age} old, which shows no later revocation"));
        }
        Ok(directory)
    }

    /// The registry must also agree that `own` is still its owner's key.
    pub(crate) fn directory_for<'a>(&self, own: &SecretKey, client: &'a Client) -> Result<Directory<'a>> {
        let directory = self.directory(client)?;
        directory.check_own(own.id(), own.fingerprint())?;
        Ok(directory)
    }
}

/// For commands that are given no key, and so cannot check it themselves.
pub(crate) fn warn_of_own_changes(directory: &Directory<'_>) -> Result<()> {
    own_changes(directory)?.iter().for_each(Error::warn);
    Ok(())
}

pub(crate) fn own_changes(directory: &Directory<'_>) -> Result<Vec<Error>> {
    let explain = |change| match change {
        swoosh_registry::Error::NewerEntry { .. } => Error::registry("your own key may have changed", change),
        _ => Error::registry("your own key has changed", change),
    };
    Ok(directory.own_changes()?.into_iter().map(explain).collect())
}

/// Warns if members have another suite than `own`, the suite of a key that the registry has just admitted.
pub(crate) fn warn_of_other_suites(client: &Client, own: Suite) {
    // The key stands whatever the answer is, so a registry that gives no counts is passed over in silence.
    let counts = client.suites().ok().flatten().and_then(|suites| suites.members).unwrap_or_default();
    let others: Vec<_> = counts
        .iter()
        .filter(|(suite, _)| *suite != own.as_str())
        .map(|(suite, members)| format!("{members} with {suite}"))
        .collect();
    if !others.is_empty() {
        warn(&format!("members with another suite than {own} cannot derive with this key: {}", others.join(", ")));
        note("hint: to change your suite, make a key with `swoosh keygen --suite NAME`, and `swoosh rotate` to it");
    }
}

fn parse_duration(text: &str) -> std::result::Result<Duration, String> {
    duration::parse(text, warn)
}

fn parse_timeout(text: &str) -> std::result::Result<Duration, String> {
    match parse_duration(text)? {
        Duration::ZERO => Err("no request could succeed in no time".into()),
        timeout => Ok(timeout),
    }
}
