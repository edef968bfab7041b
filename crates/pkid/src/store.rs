//! The [`Store`] trait, and its two implementations: files in the data directory, and PostgreSQL.
//!
//! A store keeps entries, blobs and invites durably. It knows nothing of the log's rules, and every call may block.
//!
//! Several daemons may share a store. Each keeps the log in memory, and finds out from [`AppendOutcome::IndexTaken`] that
//! it must catch up.

#[cfg(test)]
mod conformance;
mod embedded;
mod open;
mod postgres;

use swoosh_core::{Fingerprint, Id};
use swoosh_registry::Hash;
use swoosh_registry::log::{Action, Entry, Log};

#[cfg(test)]
pub(crate) use self::embedded::Embedded;
pub(crate) use self::embedded::{CopyState, Snapshot};
pub(crate) use self::open::{configured_database, create, open};
pub(crate) use self::postgres::{Database, check_database_is_empty, drop_tables};
use crate::blob::{Blob, BlobName};
use crate::error::StoreError;

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// Durable storage for a registry.
///
/// Whatever a call reports as written survives a power cut from then on, and no call shows anything less durable.
pub(crate) trait Store: Send + Sync {
    /// Whether other daemons may write to it.
    fn is_shared(&self) -> bool;

    /// Reads up to `count` consecutive entries from `index` on.
    fn entries_from(&self, index: u64, count: usize) -> Result<Vec<Entry>>;

    /// Starts an append, and does the slow part of storing its blobs. Any number of threads may do this at once.
    fn begin_append(&self, blobs: Vec<Blob>) -> Result<Box<dyn PendingAppend + '_>>;

    /// Appends entries of a restored log, all or none. `first_index` must be the number of entries so far. Their blobs
    /// go in through [`put_blob`](Self::put_blob).
    fn import(&self, first_index: u64, entries: &[Entry]) -> Result<()>;

    /// Waits until all that the store shows is as durable as a write by this daemon would be.
    fn confirm_durable(&self) -> Result<()> {
        Ok(())
    }

    /// Reads a blob. Returns `None` if it is missing, and [`StoreError::DamagedBlob`] if its SHA-256 is not the one that
    /// it was stored with.
    fn blob(&self, name: BlobName) -> Result<Option<Vec<u8>>>;

    /// Reads up to `len` bytes from the start of a key's file, unchecked. Returns `None` if it is missing.
    fn key_prefix(&self, fingerprint: Fingerprint, len: usize) -> Result<Option<Vec<u8>>>;

    /// Stores a blob that the log already refers to, in place of any that has its name.
    fn put_blob(&self, blob: Blob) -> Result<()>;

    /// If the store keeps blobs twice, reads both copies of one, and repairs a bad copy from the other.
    fn repair_copies(&self, _name: BlobName) -> Result<()> {
        Ok(())
    }

    /// Finds the invite whose token has this hash.
    fn invite(&self, token_hash: Hash) -> Result<Option<StoredInvite>>;

    /// Stores invites, all or none, each under the hash of its token.
    fn add_invites(&self, invites: &[(Hash, StoredInvite)]) -> Result<()>;

    /// Returns how many more bytes it can take. Fails if it can take no writes for another reason.
    fn free_bytes(&self) -> Result<u64>;

    /// Readies the store for a daemon, for example by clearing away what a crash left. It is called before any write.
    fn prepare(&self, log: &Log) -> Result<()>;
}

/// An append that has begun. If it is dropped before it succeeds, it leaves no trace.
pub(crate) trait PendingAppend {
    /// Stores the blobs, makes `entry` number `index`, and [spends its id's invites](spends_invites): all three or none.
    ///
    /// `invite` is the hash of the token that allows the entry. That invite must not be spent yet.
    fn append(&mut self, index: u64, entry: &Entry, invite: Option<Hash>) -> Result<AppendOutcome>;
}

/// How an append ended. Unless it is `Appended`, nothing has changed.
#[derive(Debug, PartialEq)]
pub(crate) enum AppendOutcome {
    Appended,
    /// Another writer has taken the index. Catch up, check again and retry, or drop the [`PendingAppend`]: other writers
    /// may be waiting for it.
    IndexTaken,
    InviteSpent,
}

/// What the token of an invite allows.
///
/// No invite is ever deleted: the holder of a spent one may repeat the request, and an expired one may only look so by a
/// wrong clock.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StoredInvite {
    pub(crate) id: Id,
    /// In seconds since 1970.
    pub(crate) expires: u64,
    /// Whether the new key may take the place of one that the id has or had.
    pub(crate) replace: bool,
    /// Whether the id has been registered or replaced since, with this invite or another way.
    pub(crate) spent: bool,
}

/// Whether `entry` spends every open invite for its id. Otherwise an invite that was left over could replace the new key.
fn spends_invites(entry: &Entry) -> bool {
    matches!(entry.action, Action::Register | Action::Replace)
}
