//! What a client remembers, in SQLite: a look-up reads a few pages however long the log is, and every change is atomic.

mod export;
mod lock;
mod unread;

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, Params, Row, TransactionBehavior, params};
use swoosh_core::{Fingerprint, Id};

use self::lock::Lock;
use crate::log::{Account, Checkpoint, Entry, Tree};
use crate::{Error, Hash};

const DATABASE: &str = "state.sqlite";
/// The latest version. A state has version 1 until it holds a leaf that was not understood.
const VERSION_WITH_UNREAD: u32 = 2;
/// How long to wait for another process, which may be saving a long log.
const BUSY_TIMEOUT: Duration = Duration::from_secs(300);

/// The state, as it concerns one registry.
pub(super) struct State {
    connection: Mutex<Connection>,
    registry: i64,
    lock_path: Option<PathBuf>,
    confirmed: Mutex<Option<SystemTime>>,
}

impl State {
    pub(super) fn open(directory: &Path, identity: Hash) -> Result<Self, Error> {
        DirBuilder::new().recursive(true).mode(0o700).create(directory).map_err(Error::Unwritable)?;
        let lock_path = lock_path(directory, identity);
        // SQLite would open a read-only directory or file without a word, and fail at the first change.
        tempfile::tempfile_in(directory).and_then(|_| lock::open(&lock_path)).map_err(Error::Unwritable)?;
        let connection = Connection::open(database_path(directory)?).map_err(unusable)?;
        if connection.is_readonly(rusqlite::MAIN_DB).map_err(unusable)? {
            return Err(Error::Unwritable(std::io::ErrorKind::PermissionDenied.into()));
        }
        Self::prepare(connection, None, identity, Some(lock_path), None)
    }

    pub(super) fn in_memory(saved: Option<&Path>, identity: Hash) -> Result<Self, Error> {
        let saved = saved.filter(|directory| File::open(directory.join(DATABASE)).is_ok());
        let confirmed = saved.and_then(|directory| lock::read_time(&File::open(lock_path(directory, identity)).ok()?));
        let connection = Connection::open_in_memory().map_err(unusable)?;
        Self::prepare(connection, saved.map(database_path).transpose()?, identity, None, confirmed)
    }

    fn prepare(
        mut connection: Connection,
        copy_of: Option<PathBuf>,
        identity: Hash,
        lock_path: Option<PathBuf>,
        confirmed: Option<SystemTime>,
    ) -> Result<Self, Error> {
        connection.busy_timeout(BUSY_TIMEOUT).map_err(unusable)?;
        // With a rollback journal, only EXTRA syncs the directory entry whose removal commits.
        connection.pragma_update(None, "synchronous", "EXTRA").map_err(unusable)?;
        if !has_schema(&connection, "main")? {
            transact(&mut connection, |connection| match has_schema(connection, "main")? {
                true => Ok(()),
                false => connection.execute_batch(include_str!("schema.sql")).map_err(unusable),
            })?;
        }
        connection.execute_batch(include_str!("unread.sql")).map_err(unusable)?;
        if let Some(path) = copy_of {
            execute(&connection, "ATTACH ? AS saved", [path.to_string_lossy()])?;
            if has_schema(&connection, "saved")? {
                transact(&mut connection, |connection| {
                    let copy =
                        |table| execute(connection, &format!("INSERT INTO {table} SELECT * FROM saved.{table}"), []);
                    ["registries", "entries", "trusted", "own", "revoked"].into_iter().try_for_each(copy)?;
                    if version(connection, "saved")? == VERSION_WITH_UNREAD {
                        copy("unread")?;
                    }
                    // The keys are large, so they are read where they lie. A temporary view hides the table of its name.
                    execute(
                        connection,
                        "CREATE TEMP VIEW keys AS SELECT * FROM saved.keys UNION ALL SELECT * FROM main.keys",
                        [],
                    )
                })?;
            }
        }

        let find =
            || query(&connection, "SELECT number FROM registries WHERE identity = ?", [identity.0], |row| row.get(0));
        if find()?.is_empty() {
            execute(&connection, "INSERT OR IGNORE INTO registries (identity) VALUES (?)", [identity.0])?;
        }
        let registry = find()?.pop().ok_or_else(damaged)?;
        Ok(Self { connection: Mutex::new(connection), registry, lock_path, confirmed: Mutex::new(confirmed) })
    }

    pub(super) fn lock(&self) -> Result<Lock<'_>, Error> {
        Lock::acquire(self.lock_path.as_deref(), self.confirmed.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn tree(&self) -> Result<Tree, Error> {
        let read = |row: &Row<'_>| Ok(Tree::from_edge(row.get(0)?, &row.get::<_, Vec<u8>>(1)?));
        let trees =
            query(&self.connection(), "SELECT size, edge FROM registries WHERE number = ?", [self.registry], read)?;
        trees.into_iter().next().flatten().ok_or_else(damaged)
    }

    /// Keeps what `change` does to the copy of the log only if it succeeds.
    pub(super) fn extend(&self, change: impl FnOnce(&LogCopy<'_>) -> Result<(), Error>) -> Result<(), Error> {
        transact(&mut self.connection(), |connection| change(&LogCopy { connection, registry: self.registry }))
    }

    /// The account by this registry's log alone. It is an error if a leaf that may concern the id is unread.
    pub(super) fn logged_account(&self, id: &Id) -> Result<Option<Account>, Error> {
        self.read(|copy| {
            if let Some(index) = copy.first_unread(None)? {
                return Err(Error::NewerLog { index });
            }
            match copy.first_unread(Some(id))? {
                Some(index) => Err(Error::NewerEntry { id: id.clone(), index }),
                None => copy.account(id),
            }
        })
    }

    pub(super) fn ids(&self) -> Result<Vec<Id>, Error> {
        let sql = "
            SELECT id FROM entries WHERE registry = ?1
            UNION SELECT id FROM unread WHERE registry = ?1 AND id != ''
            ORDER BY id";
        query(&self.connection(), sql, [self.registry], read_id)
    }

    pub(super) fn is_revoked(&self, fingerprint: Fingerprint) -> Result<bool, Error> {
        self.exists("SELECT 1 FROM revoked WHERE fingerprint = ?", [fingerprint.as_bytes()])
    }

    pub(super) fn trusted(&self, id: &Id) -> Result<Vec<Fingerprint>, Error> {
        let sql = "SELECT fingerprint FROM trusted WHERE registry = ? AND id = ?";
        query(&self.connection(), sql, params![self.registry, id.as_str()], |row| read_fingerprint(row, 0))
    }

    pub(super) fn trust(&self, id: &Id, keys: &[Fingerprint]) -> Result<(), Error> {
        if keys.is_empty() {
            return Ok(());
        }
        transact(&mut self.connection(), |connection| {
            let sql = "INSERT OR IGNORE INTO trusted VALUES (?, ?, ?)";
            keys.iter()
                .try_for_each(|key| execute(connection, sql, params![self.registry, id.as_str(), key.as_bytes()]))
        })
    }

    pub(super) fn own(&self) -> Result<Vec<(Id, Fingerprint)>, Error> {
        let sql = "SELECT id, fingerprint FROM own WHERE registry = ?";
        query(&self.connection(), sql, [self.registry], |row| Ok((read_id(row)?, read_fingerprint(row, 1)?)))
    }

    pub(super) fn set_own(&self, id: &Id, fingerprint: Fingerprint) -> Result<(), Error> {
        let row = params![self.registry, id.as_str(), fingerprint.as_bytes()];
        if self.exists("SELECT 1 FROM own WHERE registry = ? AND id = ? AND fingerprint = ?", row)? {
            return Ok(());
        }
        execute(&self.connection(), "REPLACE INTO own VALUES (?, ?, ?)", row)
    }

    pub(super) fn forget_own(&self, fingerprint: Fingerprint) -> Result<(), Error> {
        execute(&self.connection(), "DELETE FROM own WHERE fingerprint = ?", [fingerprint.as_bytes()])
    }

    pub(super) fn has_key(&self, fingerprint: Fingerprint) -> Result<bool, Error> {
        self.exists("SELECT 1 FROM keys WHERE fingerprint = ?", [fingerprint.as_bytes()])
    }

    pub(super) fn key(&self, fingerprint: Fingerprint) -> Result<Option<Vec<u8>>, Error> {
        let sql = "SELECT file FROM keys WHERE fingerprint = ?";
        Ok(query(&self.connection(), sql, [fingerprint.as_bytes()], |row| row.get(0))?.pop())
    }

    pub(super) fn save_key(&self, fingerprint: Fingerprint, file: &[u8]) -> Result<(), Error> {
        execute(&self.connection(), "REPLACE INTO main.keys VALUES (?, ?)", params![fingerprint.as_bytes(), file])
    }

    /// Reads the copy of the log in one transaction, so that another process cannot move a leaf between two queries.
    fn read<T>(&self, read: impl FnOnce(&LogCopy<'_>) -> Result<T, Error>) -> Result<T, Error> {
        let mut connection = self.connection();
        let snapshot = connection.transaction().map_err(unusable)?;
        read(&LogCopy { connection: &snapshot, registry: self.registry })
    }

    fn exists(&self, sql: &str, params: impl Params) -> Result<bool, Error> {
        Ok(!query(&self.connection(), sql, params, |_| Ok(()))?.is_empty())
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls its transaction back, so the connection stays sound.
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The copy of one registry's log.
pub(super) struct LogCopy<'a> {
    connection: &'a Connection,
    registry: i64,
}

impl LogCopy<'_> {
    /// The account as far as the leaves of `id` have been read.
    pub(super) fn account(&self, id: &Id) -> Result<Option<Account>, Error> {
        let sql = "SELECT leaf FROM entries WHERE registry = ? AND id = ? ORDER BY position";
        let leaves = query(self.connection, sql, params![self.registry, id.as_str()], |row| row.get::<_, Vec<u8>>(0))?;
        let apply = |account, leaf: &Vec<u8>| Account::after(account, &Entry::from_bytes(leaf)?).ok().map(Some);
        leaves.iter().try_fold(None, apply).ok_or_else(damaged)
    }

    pub(super) fn add_entry(&self, position: u64, id: &Id, leaf: &[u8]) -> Result<(), Error> {
        execute(
            self.connection,
            "INSERT INTO entries VALUES (?, ?, ?, ?)",
            params![self.registry, id.as_str(), position, leaf],
        )
    }

    pub(super) fn add_revocation(&self, fingerprint: Fingerprint) -> Result<(), Error> {
        execute(self.connection, "INSERT OR IGNORE INTO revoked VALUES (?)", [fingerprint.as_bytes()])
    }

    pub(super) fn set_head(&self, tree: &Tree, checkpoint: &Checkpoint) -> Result<(), Error> {
        let checkpoint = serde_json::to_string(checkpoint).map_err(unusable)?;
        let sql = "UPDATE registries SET size = ?, edge = ?, checkpoint = ? WHERE number = ?";
        execute(self.connection, sql, params![tree.size(), tree.edge(), checkpoint, self.registry])
    }
}

fn lock_path(directory: &Path, identity: Hash) -> PathBuf {
    directory.join(format!("{identity}.lock"))
}

/// Absolute, so that SQLite never reads it as a `file:` URI.
fn database_path(directory: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(directory.join(DATABASE)).map_err(unusable)
}

fn has_schema(connection: &Connection, database: &str) -> Result<bool, Error> {
    match version(connection, database)? {
        0 => Ok(false),
        1..=VERSION_WITH_UNREAD => Ok(true),
        other => Err(unusable(format!("it has version {other}, which a newer release wrote"))),
    }
}

fn version(connection: &Connection, database: &str) -> Result<u32, Error> {
    connection.pragma_query_value(Some(database), "user_version", |row| row.get(0)).map_err(unusable)
}

/// Takes the write lock at once: a reader that tried to upgrade later would fail without waiting.
fn transact(connection: &mut Connection, change: impl FnOnce(&Connection) -> Result<(), Error>) -> Result<(), Error> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(unusable)?;
    change(&transaction)?;
    transaction.commit().map_err(unusable)
}

fn execute(connection: &Connection, sql: &str, params: impl Params) -> Result<(), Error> {
    connection.prepare_cached(sql).and_then(|mut statement| statement.execute(params)).map(drop).map_err(unusable)
}

fn query<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>, Error> {
    connection
        .prepare_cached(sql)
        .and_then(|mut statement| statement.query_map(params, read)?.collect())
        .map_err(unusable)
}

fn read_id(row: &Row<'_>) -> rusqlite::Result<Id> {
    let invalid = |error| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, Box::new(error));
    row.get::<_, String>(0)?.parse().map_err(invalid)
}

fn read_fingerprint(row: &Row<'_>, column: usize) -> rusqlite::Result<Fingerprint> {
    row.get::<_, [u8; 32]>(column).map(Fingerprint::from)
}

fn unusable(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::State(cause.into())
}

fn damaged() -> Error {
    unusable("it is damaged")
}
