//! The options that name the other party: by a file, or as a member of a registry.

pub(crate) mod many;

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use swoosh_core::{Fingerprint, Id, PublicKey, SecretKey};
use swoosh_registry::Directory;

use crate::error::{Error, Result};
use crate::input;
use crate::registry::LookupOptions;

#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub(crate) struct PeerOptions {
    /// The peer's public key file, or - for standard input. No registry is asked whether it is revoked
    #[arg(long, value_name = "FILE", group = "source", conflicts_with_all = ["registry", "max_stale", "timeout"])]
    peer: Option<PathBuf>,

    /// The peer's id in the registry
    #[arg(long, value_name = "ID", group = "source")]
    peer_id: Option<Id>,

    /// Refuse the peer's key unless it has this fingerprint. That also confirms a key that was replaced
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,

    #[command(flatten)]
    lookup: LookupOptions,
}

#[derive(Clone)]
pub(crate) enum Peer {
    File(PathBuf),
    Member(Id),
}

impl PeerOptions {
    /// The file that [`Self::key_for`] is going to read.
    pub(crate) fn input(&self) -> Result<PathBuf> {
        match self.peer() {
            Peer::File(path) => Ok(path),
            Peer::Member(_) => self.lookup.registry.path(),
        }
    }

    /// What messages call the peer.
    pub(crate) fn name(&self) -> String {
        self.peer().name()
    }

    /// The peer's verified key. A registry must also agree that `own` is still its owner's key.
    pub(crate) fn key_for(&self, own: &SecretKey) -> Result<PublicKey> {
        let client = self.peer_id.is_some().then(|| self.lookup.registry.client()).transpose()?;
        let directory = client.as_ref().map(|client| self.lookup.directory_for(own, client)).transpose()?;
        self.peer().key(directory.as_ref(), self.fingerprint).1
    }

    fn peer(&self) -> Peer {
        let file = self.peer.clone().map(Peer::File);
        file.or(self.peer_id.clone().map(Peer::Member)).expect("clap requires one of the two")
    }
}

impl Peer {
    /// What messages call the peer.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::File(path) => input::name(path),
            Self::Member(id) => format!("the key of {id}"),
        }
    }

    /// The verified key, and the id that it claims even if it is refused. A member needs the `directory`.
    fn key(&self, directory: Option<&Directory<'_>>, pin: Option<Fingerprint>) -> (Option<Id>, Result<PublicKey>) {
        match self {
            Self::File(path) => {
                let unproven = input::unproven_key(path);
                let id = unproven.as_ref().ok().map(|key| key.id().clone());
                let key = unproven.and_then(|key| key.verify().map_err(|cause| Error::about(self.name(), cause)));
                (id, key.and_then(|key| pinned(key, pin, path)))
            }
            Self::Member(id) => {
                let directory = directory.expect("a run with members has a directory");
                (Some(id.clone()), directory.peer(id, pin).map_err(|cause| Error::of_peer(id, cause)))
            }
        }
    }
}

/// Refuses the key from `path` unless it has the fingerprint that the user gave, if any.
pub(crate) fn pinned(key: PublicKey, pin: Option<Fingerprint>, path: &Path) -> Result<PublicKey> {
    let found = key.fingerprint();
    match pin {
        Some(expected) if expected != found => {
            Err(Error::WrongFingerprint { name: input::name(path), found, expected })
        }
        _ => Ok(key),
    }
}
