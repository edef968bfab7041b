//! What a place must do to hold a registry. It knows nothing of the log's rules.
//!
//! Every call may block. Several daemons may share a store: each keeps the log in memory, and finds out from
//! [`Outcome::Overtaken`] that it must catch up.

#[cfg(test)]
mod conformance;
mod embedded;
mod postgres;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

pub(crate) use embedded::{Condition, Embedded, Snapshot};
use postgres::Postgres;
pub(crate) use postgres::{Database, DatabaseOption};
use swoosh_core::{Fingerprint, Id};
use swoosh_registry::Hash;
use swoosh_registry::log::{Action, Authority, Entry, Log};

use crate::error;
use crate::home::{Home, REGISTRY};

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// Makes an empty store for a directory that has its `pkid.toml`: in `database`, which the directory then names, or
/// else embedded. [`Database::check_vacant`] tells beforehand whether a database will do.
pub(crate) fn create(home: &Home, identity: Hash, database: Option<&Database>) -> error::Result<Arc<dyn Store>> {
    let Some(database) = database else { return Ok(Arc::new(Embedded::create(&home.store())?)) };
    home.set_database(database)?;
    Ok(Arc::new(Postgres::create(database, home.config()?.limits.database_timeout.0, identity)?))
}

/// Opens a directory's store. An embedded one that a daemon has open gives [`StoreError::Locked`].
pub(crate) fn open(home: &Home) -> error::Result<Arc<dyn Store>> {
    let identity = home.log_key()?.verifying_key().identity();
    let Some(database) = home.database()? else { return Ok(Arc::new(open_embedded(home)?)) };
    Ok(Arc::new(Postgres::open(&database, home.config()?.limits.database_timeout.0, identity)?))
}

fn open_embedded(home: &Home) -> error::Result<Embedded> {
    Embedded::open(&home.store()).map_err(|error| match error {
        // Setting a registry up writes that file last.
        StoreError::Damaged(fault) if !home.path(REGISTRY).exists() => {
            let advice = "if its set-up was interrupted, empty it and start again, and else `restore` a backup";
            error::Error::content(&home.path(""), format_args!("it has no {REGISTRY}, and {fault}; {advice}"))
        }
        other => other.into(),
    })
}

/// The files that `entries` name, each once: the keys, and then the signatures.
pub(crate) fn named_files(entries: &[Entry]) -> Vec<BlobName> {
    let mut names = Vec::new();
    let mut signatures = BTreeSet::new();
    for entry in entries {
        if entry.action != Action::Revoke {
            names.push(BlobName::Key(entry.fingerprint));
        }
        if let Authority::Key(signature) = entry.authority {
            signatures.insert(signature);
        }
    }
    names.extend(signatures.into_iter().map(BlobName::Signature));
    names
}

/// Whether `entry` spends every open invite for its id. An invite that was left over could else displace the new key.
fn spends_invites(entry: &Entry) -> bool {
    matches!(entry.action, Action::Register | Action::Replace)
}

/// Whatever a call reports as written has survived a power cut from then on, and no call shows anything less.
pub(crate) trait Store: Send + Sync {
    /// Whether other daemons may write to it.
    fn is_shared(&self) -> bool;

    /// Up to `count` consecutive entries from `index` on.
    fn entries_from(&self, index: u64, count: usize) -> Result<Vec<Entry>>;

    /// Does the slow part of storing the files of an entry. Any number of threads may be here at once.
    fn begin(&self, blobs: Vec<Blob>) -> Result<Box<dyn Pending + '_>>;

    /// Appends entries of a restored log, all or none. `first_index` must be the number of entries so far. Their files
    /// go in through [`repair`](Self::repair).
    fn import(&self, first_index: u64, entries: &[Entry]) -> Result<()>;

    /// Returns once all that the store shows is as safe as a write of this daemon's would be.
    fn confirm_durable(&self) -> Result<()> {
        Ok(())
    }

    /// `None` if the file is missing, and [`StoreError::BadFile`] if its SHA-256 is not the one that it was stored with.
    fn blob(&self, name: BlobName) -> Result<Option<Vec<u8>>>;

    /// Up to `len` bytes from the start of a key's file, unchecked, or `None` if it is missing.
    fn key_start(&self, fingerprint: Fingerprint, len: usize) -> Result<Option<Vec<u8>>>;

    /// Puts back a file that the log names.
    fn repair(&self, blob: Blob) -> Result<()>;

    /// Where the store keeps a file twice: reads both copies, and mends one from the other if need be.
    fn mend_copies(&self, _name: BlobName) -> Result<()> {
        Ok(())
    }

    /// The invite whose token has this hash.
    fn invite(&self, token: Hash) -> Result<Option<Invitation>>;

    /// Adds all or none.
    fn add_invites(&self, invites: &[(Hash, Invitation)]) -> Result<()>;

    /// How much more it can take. It is an error if it can take no writes for another reason.
    fn free_bytes(&self) -> Result<u64>;

    /// Readies the store for a daemon, as by clearing away what a crash left. It is called before any write.
    fn prepare(&self, log: &Log) -> Result<()>;
}

/// An entry on its way into a store. If it is dropped before it is appended, it leaves no trace.
pub(crate) trait Pending {
    /// Stores the files, makes `entry` number `index`, and [spends its id's invites](spends_invites): all three or none.
    /// `invite` is the one that allows the entry, and must still be open.
    fn append(&mut self, index: u64, entry: &Entry, invite: Option<Hash>) -> Result<Outcome>;
}

/// Unless it is `Appended`, nothing has changed.
#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Appended,
    /// Another writer has taken the index. Catch up, check again and retry, or drop the [`Pending`]: others may wait.
    Overtaken,
    InviteSpent,
}

/// A file that an entry names.
pub(crate) struct Blob {
    pub(crate) name: BlobName,
    pub(crate) bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BlobName {
    Key(Fingerprint),
    Signature(Hash),
}

impl fmt::Display for BlobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(fingerprint) => write!(f, "the key {fingerprint}"),
            Self::Signature(hash) => write!(f, "the signature {hash}"),
        }
    }
}

/// What a token allows. None is ever deleted: the holder of a spent one may repeat the request, and an expired one may
/// only look so by a wrong clock.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Invitation {
    pub(crate) id: Id,
    /// In seconds since 1970.
    pub(crate) expires: u64,
    pub(crate) replace: bool,
    /// Whether the id has been registered or replaced since, with this invite or not.
    pub(crate) spent: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("the registry's disk is full, so it takes no changes for now")]
    Full,
    #[error("the store is in use by another process, such as a daemon that is still running")]
    Locked,
    #[error("the store changed each time that it was read; try again when the daemon is less busy")]
    Busy,
    #[error(
        "store/sled is read through a copy, and {} cannot take one: {cause}; set TMPDIR to a directory that can",
        swoosh_os::quote_path(directory)
    )]
    NoScratch { directory: PathBuf, cause: io::Error },
    #[error(
        "store/format says {0}, which a newer release may know; if none has run here, that file is damaged, and \
         deleting it lets this release find the format out"
    )]
    FormatFile(u64),
    #[error("the store has format {0}; a newer release may know it")]
    Format(u64),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("the file of {0} is damaged")]
    BadFile(BlobName),
    #[error("the store's log does not end where the imported entries begin")]
    Misplaced,
    #[error("the database holds a registry already, and it is never replaced; choose an empty one")]
    Occupied,
    #[error("the database holds no registry; check database.url, or fill a new directory and database with `restore`")]
    Vacant,
    #[error("the database holds another registry than this directory's; check database.url")]
    Foreign,
    #[error(
        "the database has gone back in time: its {found} entries do not begin with the {seen} that this daemon has \
         seen, so nothing more is signed; do not restart the daemon, but `restore` with a later copy of the log"
    )]
    RolledBack { seen: u64, found: u64 },
    #[error("the database cannot be used: {0}")]
    Database(String),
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

fn damaged(what: impl Into<String>) -> StoreError {
    StoreError::Damaged(what.into())
}
