//! Finding the key that a file names as its sender, among the keys of the peer that the user names.

use std::path::{Path, PathBuf};

use clap::Args;
use swoosh_core::{Fingerprint, Id, PublicKey};
use swoosh_os::{ExitStatus, input_name};
use swoosh_registry::log::KeyState;

use crate::diagnostics::warn;
use crate::error::{Error, Result};
use crate::input;
use crate::peer::{Peer, PeerCount, PeerOptions, PeerSyntax};
use crate::registry::warn_of_own_key_changes;

/// The options that say whom a file must be from.
#[derive(Args)]
pub(super) struct SenderOptions {
    #[command(flatten)]
    peers: PeerOptions<Self>,

    /// Decrypt even if the sender's key is revoked, although its thief could have written the file
    #[arg(long)]
    allow_revoked: bool,
}

impl PeerSyntax for SenderOptions {
    const COUNT: PeerCount = PeerCount::One;
    const FILE_HELP: &str =
        "The sender's public key file, or - for standard input. No registry is asked whether it is revoked";
    const ID_HELP: &str = "The sender's id in the registry. The file may be from any key that the id has had";
    const FINGERPRINT_HELP: &str =
        "Refuse the sender's key unless it has this fingerprint. That also confirms a key that was replaced";
}

impl SenderOptions {
    /// Returns the files that [`Self::key`] is going to read.
    pub(super) fn inputs(&self) -> Result<Vec<PathBuf>> {
        self.peers.inputs()
    }

    /// Gets the peer's verified key with the fingerprint `claimed`, which is from the header of `encrypted_file`.
    pub(super) fn key(&self, claimed: Fingerprint, encrypted_file: &Path) -> Result<PublicKey> {
        match self.peers.only() {
            Peer::File(path) => self.key_from_file(path, claimed, encrypted_file),
            Peer::Member(id) => self.key_of_member(id, claimed),
        }
    }

    fn key_from_file(&self, path: &Path, claimed: Fingerprint, encrypted_file: &Path) -> Result<PublicKey> {
        let key = input::read_unproven_key(path)?;
        let key = self.peers.verify_key_from_file(key, path)?;
        if key.fingerprint() == claimed {
            return Ok(key);
        }
        let name = input_name(encrypted_file);
        let peer = input_name(path);
        let id = key.id();
        Err(Error::refused(format!("{name} claims to be from the key {claimed}, which is not the one in {peer}"))
            .with_hint(format!(
                "if that key is or was {id}'s, use --peer-id {id}, or get it with `swoosh fetch {id} --fingerprint \
                 {claimed} -o old.pub`"
            )))
    }

    /// Looks `claimed` up among all the keys that `id` has had.
    ///
    /// The user's own key is not checked: old files must stay readable after it is retired or revoked.
    fn key_of_member(&self, id: &Id, claimed: Fingerprint) -> Result<PublicKey> {
        let client = self.peers.lookup.registry.client()?;
        let directory = self.peers.lookup.directory(&client)?;
        warn_of_own_key_changes(&directory)?;
        let (key, state) =
            directory.past_key(id, claimed, self.peers.fingerprint).map_err(|cause| Error::lookup(id, cause))?;
        match state {
            KeyState::Current => {}
            KeyState::Retired => warn(&format!("the sender's key {claimed} is retired: {id} has a newer one")),
            _ => {
                let message = format!("the sender's key {claimed} is revoked, so the file may not be from {id}");
                if !self.allow_revoked {
                    return Err(Error::new(ExitStatus::Revoked, message)
                        .with_hint("--allow-revoked decrypts it, if you know that it is older than any theft"));
                }
                warn(&message);
            }
        }
        Ok(key)
    }
}
