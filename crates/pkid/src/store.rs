//! What a place must do to hold a registry. It knows nothing of the log's rules.
//!
//! Every call may block. Several daemons may share a store: each keeps the log in memory, and finds out from
//! [`Outcome::Overtaken`] that it must catch up.

mod embedded;
mod files;

use std::io;

pub(crate) use embedded::Embedded;
use swoosh_core::{Fingerprint, Id};
use swoosh_registry::Hash;
use swoosh_registry::log::{Entry, Log};

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// Whatever a call reports as written has survived a power cut from then on, and no call shows anything less.
pub(crate) trait Store: Send + Sync {
    /// Up to `count` consecutive entries from `index` on.
    fn entries_from(&self, index: u64, count: usize) -> Result<Vec<Entry>>;

    /// Does the slow part of storing the files of an entry. Any number of threads may be here at once.
    fn begin(&self, blobs: Vec<Blob>) -> Result<Box<dyn Pending + '_>>;

    fn blob(&self, name: BlobName) -> Result<Option<Vec<u8>>>;

    /// Puts back a file that the log names.
    fn repair(&self, blob: Blob) -> Result<()>;

    /// The invite whose token has this hash.
    fn invite(&self, token: Hash) -> Result<Option<Invitation>>;

    /// Adds all or none.
    fn add_invites(&self, invites: &[(Hash, Invitation)]) -> Result<()>;

    /// How much more it can take. It is an error if it can take no writes for another reason.
    fn free_bytes(&self) -> Result<u64>;

    /// Removes what a crash left behind, and invites that had expired by `now`. It is called before any write.
    fn tidy(&self, log: &Log, now: u64) -> Result<()>;
}

/// An entry on its way into a store. If it is dropped before it is appended, it leaves no trace.
pub(crate) trait Pending {
    /// Stores the files, makes `entry` number `index`, and spends the invite: all three or none.
    fn append(&mut self, index: u64, entry: &Entry, invite: Option<Hash>) -> Result<Outcome>;
}

/// Unless it is `Appended`, nothing has changed.
#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Appended,
    /// Another writer has taken the index. Catch up, check again and retry.
    Overtaken,
    InviteSpent,
}

/// A file that an entry names.
pub(crate) struct Blob {
    pub(crate) name: BlobName,
    pub(crate) bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum BlobName {
    Key(Fingerprint),
    Signature(Hash),
}

/// What a token allows. A spent one is kept until it expires, so that its holder can repeat the request.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Invitation {
    pub(crate) id: Id,
    /// In seconds since 1970.
    pub(crate) expires: u64,
    pub(crate) replace: bool,
    pub(crate) spent: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("the registry's disk is full, so it takes no changes for now")]
    Full,
    #[error("the store is in use by another daemon")]
    Locked,
    #[error("the store has format {0}; a newer release may know it")]
    Format(u64),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("a write to the store has failed, and it takes no more until the daemon is restarted")]
    Halted,
    #[error("the store cannot be read or written: {0}")]
    Io(io::Error),
}

impl From<io::Error> for StoreError {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Io(cause),
        }
    }
}
