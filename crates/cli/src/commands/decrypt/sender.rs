//! Finding the key that a file names as its sender, among the keys of the peer that the user names.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueHint};
use swoosh_core::{Fingerprint, Id, PublicKey};
use swoosh_registry::log::KeyState;

use crate::error::{Error, Result, warn};
use crate::input;
use crate::peer::pinned;
use crate::registry::{LookupOptions, warn_of_own_changes};

#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub(super) struct SenderOptions {
    /// The sender's public key file, or - for standard input. No registry is asked whether it is revoked
    #[arg(long, value_name = "FILE", group = "source", conflicts_with_all = ["registry", "max_stale", "timeout"])]
    #[arg(value_hint = ValueHint::FilePath)]
    peer: Option<PathBuf>,

    /// The sender's id in the registry. The file may be from any key that the id has had
    #[arg(long, value_name = "ID", group = "source")]
    peer_id: Option<Id>,

    /// Refuse the sender's key unless it has this fingerprint. That also confirms a key that was replaced
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,

    /// Decrypt even if the sender's key is revoked, although its thief could have written the file
    #[arg(long)]
    allow_revoked: bool,

    #[command(flatten)]
    lookup: LookupOptions,
}

impl SenderOptions {
    /// The file that [`Self::key`] is going to read.
    pub(super) fn input(&self) -> Result<PathBuf> {
        self.peer.clone().map_or_else(|| self.lookup.registry.path(), Ok)
    }

    /// The peer's verified key with the fingerprint `claimed`, which is from the header of `file`.
    pub(super) fn key(&self, claimed: Fingerprint, file: &Path) -> Result<PublicKey> {
        match &self.peer_id {
            Some(id) => self.of_member(id, claimed),
            None => self.of_file(&self.input()?, claimed, file),
        }
    }

    fn of_file(&self, path: &Path, claimed: Fingerprint, file: &Path) -> Result<PublicKey> {
        let key = pinned(input::public_key(path)?, self.fingerprint, path)?;
        if key.fingerprint() != claimed {
            let (name, peer) = (input::name(file), input::name(path));
            return Err(Error::OtherSender { name, peer, id: key.id().clone(), claimed });
        }
        Ok(key)
    }

    /// One's own key is not checked: old files must stay readable after it is retired or revoked.
    fn of_member(&self, id: &Id, claimed: Fingerprint) -> Result<PublicKey> {
        let client = self.lookup.registry.client()?;
        let directory = self.lookup.directory(&client)?;
        warn_of_own_changes(&directory)?;
        let (key, state) =
            directory.past_key(id, claimed, self.fingerprint).map_err(|cause| Error::of_peer(id, cause))?;
        match state {
            KeyState::Current => {}
            KeyState::Retired => warn(&format!("the sender's key {claimed} is retired: {id} has a newer one")),
            _ if self.allow_revoked => {
                warn(&format!("the sender's key {claimed} is revoked, so the file may not be from {id}"));
            }
            _ => return Err(Error::RevokedSender { id: id.clone(), fingerprint: claimed }),
        }
        Ok(key)
    }
}
