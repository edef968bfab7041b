//! The store in PostgreSQL, which several daemons can share. `postgres/1.sql` gives its tables.
//!
//! An append that fails may have been committed all the same. Nothing here guesses: the next read finds out.

mod append;
mod blobs;
mod connector;
mod database;
mod entries;
mod errors;
mod invites;
mod pool;
mod schema;
mod tls;
mod url;

use std::sync::Mutex;
use std::time::Duration;

use swoosh_core::Fingerprint;
use swoosh_registry::Hash;
use swoosh_registry::log::{Entry, Log};

use self::append::AppendTransaction;
pub(crate) use self::database::Database;
use self::entries::Tip;
use self::pool::Pool;
use super::{AppendOutcome, PendingAppend, Result, Store, StoredInvite};
use crate::blob::{Blob, BlobName};
use crate::config::Limits;
use crate::error::StoreError;

/// One daemon's connections to a registry's database.
pub(super) struct Postgres {
    pool: Pool,
    /// The identity of the registry that the database must hold.
    identity: Hash,
    /// The end of the longest log that this daemon has seen in the database.
    seen: Mutex<Tip>,
}

/// Checks that a new registry could be made in `database`. It changes nothing.
pub(crate) fn check_database_is_empty(database: &Database) -> Result<()> {
    pool_with_default_timeout(database)?.read(async |client| schema::check_is_empty(client).await)
}

/// Removes the registry's tables, to undo a restore that failed.
pub(crate) fn drop_tables(database: &Database) -> Result<()> {
    pool_with_default_timeout(database)?.write(async |client| schema::drop_tables(client).await)
}

/// Makes a pool for a command that has no `pkid.toml` to take the timeout from.
fn pool_with_default_timeout(database: &Database) -> Result<Pool> {
    Pool::new(database.connector(), Limits::default().database_timeout.0)
}

impl Postgres {
    /// Creates the tables of a new registry, and opens it.
    pub(super) fn create(database: &Database, timeout: Duration, identity: Hash) -> Result<Self> {
        let pool = Pool::new(database.connector(), timeout)?;
        pool.write(async |client| schema::create(client, identity).await)?;
        Self::start(pool, identity)
    }

    /// Opens a registry, after migrating its tables if they are from an older release.
    pub(super) fn open(database: &Database, timeout: Duration, identity: Hash) -> Result<Self> {
        let pool = Pool::new(database.connector(), timeout)?;
        // This usually changes nothing. On a connection for reads, it works even while writes wait for a standby.
        pool.read(async |client| schema::upgrade(client, identity).await)?;
        Self::start(pool, identity)
    }

    fn start(pool: Pool, identity: Hash) -> Result<Self> {
        let is_fsync_off = !pool.query("SELECT WHERE NOT current_setting('fsync')::boolean", &[])?.is_empty();
        if is_fsync_off {
            tracing::warn!("PostgreSQL runs with fsync off, so a power cut can lose keys and revocations");
        }
        let store = Self { pool, identity, seen: Mutex::new(Tip::of_empty_log(identity)) };
        // Reading no entries still brings `seen` up to date.
        store.read_entries(0, 0)?;
        Ok(store)
    }
}

impl Store for Postgres {
    fn is_shared(&self) -> bool {
        true
    }

    fn entries_from(&self, index: u64, count: usize) -> Result<Vec<Entry>> {
        self.read_entries(index, index.saturating_add(count as u64))
    }

    fn begin_append(&self, blobs: Vec<Blob>) -> Result<Box<dyn PendingAppend + '_>> {
        Ok(Box::new(AppendTransaction::new(self, blobs)))
    }

    fn import(&self, first_index: u64, entries: &[Entry]) -> Result<()> {
        match AppendTransaction::new(self, Vec::new()).append_all(first_index, entries, None)? {
            AppendOutcome::Appended => Ok(()),
            AppendOutcome::IndexTaken | AppendOutcome::InviteSpent => Err(StoreError::WrongImportIndex),
        }
    }

    /// Commits a change that has no effect. After a restart, PostgreSQL shows commits that were still waiting for the
    /// standby, and a later commit waits for those too.
    fn confirm_durable(&self) -> Result<()> {
        self.pool.execute("UPDATE swoosh_registry SET size = size", &[])
    }

    fn blob(&self, name: BlobName) -> Result<Option<Vec<u8>>> {
        blobs::read(&self.pool, name)
    }

    fn key_prefix(&self, fingerprint: Fingerprint, len: usize) -> Result<Option<Vec<u8>>> {
        blobs::read_prefix(&self.pool, BlobName::Key(fingerprint), len)
    }

    fn put_blob(&self, blob: Blob) -> Result<()> {
        let blob = blobs::HashedBlob::new(blob);
        self.pool.write(async |client| blob.upsert(client).await)
    }

    fn invite(&self, token_hash: Hash) -> Result<Option<StoredInvite>> {
        invites::find(&self.pool, token_hash)
    }

    fn add_invites(&self, invites: &[(Hash, StoredInvite)]) -> Result<()> {
        invites::insert(&self.pool, invites)
    }

    /// PostgreSQL does not tell its free space. It reports a full disk when a write meets one.
    fn free_bytes(&self) -> Result<u64> {
        Ok(u64::MAX)
    }

    /// A crash leaves nothing to clear away here, but an index may be missing.
    fn prepare(&self, _: &Log) -> Result<()> {
        invites::create_index(&self.pool)
    }
}

/// Converts a number for a `bigint` column. PostgreSQL has no unsigned integers.
fn to_bigint(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
