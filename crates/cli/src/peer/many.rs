//! The options that name any number of peers, and the run over them on all cores.

use std::path::PathBuf;

use clap::{ArgGroup, ArgMatches, Args, Command, FromArgMatches, ValueHint};
use swoosh_core::{Fingerprint, Id, PublicKey, SecretKey};

use super::Peer;
use crate::cores;
use crate::error::{Error, Result};
use crate::registry::LookupOptions;

#[derive(Args)]
#[command(group = ArgGroup::new("source").args(["peer", "peer_id", "all"]).multiple(true).required(true))]
#[command(group = ArgGroup::new("members").args(["peer_id", "all"]))]
#[command(group = ArgGroup::new("lookup").args(["registry", "max_stale", "timeout"]).multiple(true).requires("members"))]
struct Options {
    /// Peers' public key files, or - for standard input. No registry is asked whether they are revoked
    #[arg(long, value_name = "FILE", num_args = 1.., value_hint = ValueHint::FilePath)]
    peer: Vec<PathBuf>,

    /// Peers' ids in the registry
    #[arg(long, value_name = "ID", num_args = 1..)]
    peer_id: Vec<Id>,

    /// Every member of the registry but yourself
    #[arg(long, conflicts_with_all = ["peer", "fingerprint"])]
    all: bool,

    /// Refuse the one peer's key unless it has this fingerprint. That also confirms a key that was replaced
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,

    #[command(flatten)]
    lookup: LookupOptions,
}

pub(crate) struct Peers {
    /// In the order of the command line.
    named: Vec<Peer>,
    options: Options,
}

pub(crate) struct Attempt<T> {
    pub(crate) peer: Peer,
    /// Whom the key claims to belong to, valid or not. A file may be too broken to tell.
    pub(crate) id: Option<Id>,
    pub(crate) outcome: Result<T>,
}

impl Peers {
    pub(crate) fn is_single(&self) -> bool {
        self.named.len() == 1
    }

    /// The files that [`Self::attempt`] is going to read.
    pub(crate) fn inputs(&self) -> Result<Vec<PathBuf>> {
        if self.options.fingerprint.is_some() && !self.is_single() {
            return Err(Error::Options("--fingerprint pins one peer, and several are named"));
        }
        let registry = self.has_members().then(|| self.options.lookup.registry.path()).transpose()?;
        Ok(self.options.peer.iter().cloned().chain(registry).collect())
    }

    /// Runs `work` on each peer's verified key. A registry is asked for one head, and must agree that `own` is still its
    /// owner's key; only that can fail the whole run.
    pub(crate) fn attempt<T: Send>(
        &self,
        own: &SecretKey,
        work: impl Fn(&Peer, &PublicKey) -> Result<T> + Sync,
    ) -> Result<Vec<Attempt<T>>> {
        let lookup = &self.options.lookup;
        let client = self.has_members().then(|| lookup.registry.client()).transpose()?;
        let directory = client.as_ref().map(|client| lookup.directory_for(own, client)).transpose()?;
        let mut peers = self.named.clone();
        if let Some(directory) = directory.as_ref().filter(|_| self.options.all) {
            let ids = directory.ids()?.into_iter();
            peers.extend(ids.filter(|id| id != own.id()).map(Peer::Member));
        }
        // Members' keys are verified once and then remembered, so they seldom need the matrix.
        cores::expect_proofs(own.spec().suite(), self.options.peer.len());
        Ok(cores::for_each_key(&peers, |peer| {
            let (id, key) = peer.key(directory.as_ref(), self.options.fingerprint);
            Attempt { peer: peer.clone(), id, outcome: key.and_then(|key| work(peer, &key)) }
        }))
    }

    fn has_members(&self) -> bool {
        self.options.all || !self.options.peer_id.is_empty()
    }
}

/// The derived parser would forget how `--peer` and `--peer-id` were interleaved.
impl FromArgMatches for Peers {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let options = Options::from_arg_matches(matches)?;
        let places = |option| matches.indices_of(option).into_iter().flatten();
        let files = places("peer").zip(options.peer.iter().cloned().map(Peer::File));
        let members = places("peer_id").zip(options.peer_id.iter().cloned().map(Peer::Member));
        let mut named: Vec<_> = files.chain(members).collect();
        named.sort_by_key(|(place, _)| *place);
        Ok(Self { named: named.into_iter().map(|(_, peer)| peer).collect(), options })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|peers| *self = peers)
    }
}

impl Args for Peers {
    fn augment_args(command: Command) -> Command {
        Options::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Options::augment_args_for_update(command)
    }
}
