//! The options that name the other party: by a file, or as a member of a registry.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use swoosh_core::{Fingerprint, Id, PublicKey, SecretKey};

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

enum Peer<'a> {
    File(&'a Path),
    Member(&'a Id),
}

impl PeerOptions {
    /// The file that [`Self::key_for`] is going to read.
    pub(crate) fn input(&self) -> Result<PathBuf> {
        match self.peer() {
            Peer::File(path) => Ok(path.to_owned()),
            Peer::Member(_) => self.lookup.registry.path(),
        }
    }

    /// What messages call the peer.
    pub(crate) fn name(&self) -> String {
        match self.peer() {
            Peer::File(path) => input::name(path),
            Peer::Member(id) => format!("the key of {id}"),
        }
    }

    /// The peer's verified key. A registry must also agree that `own` is still its owner's key.
    pub(crate) fn key_for(&self, own: &SecretKey) -> Result<PublicKey> {
        match self.peer() {
            Peer::File(path) => self.pinned(input::public_key(path)?),
            Peer::Member(id) => {
                let client = self.lookup.registry.client()?;
                let directory = self.lookup.directory(&client)?;
                directory.check_own(own.id(), own.fingerprint())?;
                directory.peer(id, self.fingerprint).map_err(|cause| Error::of_peer(id, cause))
            }
        }
    }

    fn pinned(&self, key: PublicKey) -> Result<PublicKey> {
        let found = key.fingerprint();
        match self.fingerprint {
            Some(expected) if expected != found => Err(Error::WrongFingerprint { name: self.name(), found, expected }),
            _ => Ok(key),
        }
    }

    fn peer(&self) -> Peer<'_> {
        let file = self.peer.as_deref().map(Peer::File);
        file.or(self.peer_id.as_ref().map(Peer::Member)).expect("clap requires one of the two")
    }
}
