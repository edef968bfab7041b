//! The store that several daemons can share. `postgres/1.sql` gives its layout.
//!
//! Each entry carries a hash of the log up to it. A daemon remembers the longest log that it has seen, and every read
//! and append checks that the database still begins with that. So it never follows a database back in time.
//!
//! An append that fails may have been committed all the same. Nothing here guesses: the next read finds out.

mod connector;
mod database;
mod failure;
mod pool;
mod schema;
mod url;

use std::sync::Mutex;
use std::time::Duration;

pub(crate) use database::{Database, DatabaseOption};
use deadpool_postgres::ClientWrapper;
use swoosh_core::Fingerprint;
use swoosh_registry::Hash;
use swoosh_registry::log::{Entry, Log};
use tokio_postgres::Row;

use self::pool::{Pool, Session, query};
use super::{Blob, BlobName, Invitation, Outcome, Pending, Result, Store, StoreError, damaged, spends_invites};
use crate::lock;

/// One statement, so that all of it is of one moment. `$1` is the size last seen, and `$2..$3` the entries wanted.
const READ: &str = "
    SELECT format, identity, size, chain,
        coalesce((SELECT chain FROM swoosh_entries WHERE index = $1::bigint - 1), identity) AS chain_seen,
        coalesce((SELECT chain FROM swoosh_entries WHERE index = $2::bigint - 1), identity) AS chain_before,
        (SELECT chain FROM swoosh_entries WHERE index = least($3::bigint, size) - 1) AS chain_after,
        ARRAY(SELECT entry FROM swoosh_entries WHERE index >= $2 AND index < least($3, size) ORDER BY index) AS entries
    FROM swoosh_registry";
const LOCK: &str = "SELECT format, identity, size, chain FROM swoosh_registry FOR UPDATE";
const APPEND: &str = "
    WITH moved AS (UPDATE swoosh_registry SET size = $1, chain = $2)
    INSERT INTO swoosh_entries (index, entry, chain) SELECT * FROM unnest($3::bigint[], $4::bytea[], $5::bytea[])";
const PUT_FILE: &str = "
    INSERT INTO swoosh_files (name, sha256, bytes) VALUES ($1, $2, $3)
    ON CONFLICT (name) DO UPDATE SET sha256 = excluded.sha256, bytes = excluded.bytes";
const SPEND: &str = "UPDATE swoosh_invites SET spent = true WHERE token_sha256 = $1 AND NOT spent RETURNING spent";
const SPEND_ALL: &str = "UPDATE swoosh_invites SET spent = true WHERE id = ANY($1) AND NOT spent";
/// The index only makes [`SPEND_ALL`] quick. So it is no part of the format, and a role that may not make it does without.
const INDEX_OPEN_INVITES: &str = "
    DO $$ BEGIN
        IF to_regclass('swoosh_open_invites') IS NULL THEN
            CREATE INDEX swoosh_open_invites ON swoosh_invites (id) WHERE NOT spent;
        END IF;
    EXCEPTION WHEN insufficient_privilege OR duplicate_table OR unique_violation THEN NULL;
    END $$";

pub(super) struct Postgres {
    pool: Pool,
    identity: Hash,
    seen: Mutex<Tip>,
}

/// The end of a log, which stands for all of it.
#[derive(Clone, Copy, PartialEq)]
struct Tip {
    size: u64,
    chain: [u8; 32],
}

struct Staged<'a> {
    store: &'a Postgres,
    /// Each after its SHA-256.
    files: Vec<(Hash, Blob)>,
    /// The transaction that holds the append lock. A writer that was overtaken keeps it while it catches up, or a
    /// busier daemon could overtake it for ever.
    locked: Option<Session<'a>>,
}

impl Postgres {
    pub(super) fn create(database: &Database, timeout: Duration, identity: Hash) -> Result<Self> {
        let pool = Pool::new(database, timeout)?;
        pool.write(async |client| schema::create(client, identity).await)?;
        Self::start(pool, identity)
    }

    pub(super) fn open(database: &Database, timeout: Duration, identity: Hash) -> Result<Self> {
        let pool = Pool::new(database, timeout)?;
        pool.run(async |client| schema::upgrade(client, identity).await)?;
        Self::start(pool, identity)
    }

    fn start(pool: Pool, identity: Hash) -> Result<Self> {
        if !pool.query("SELECT WHERE NOT current_setting('fsync')::boolean", &[])?.is_empty() {
            tracing::warn!("PostgreSQL runs with fsync off, so a power cut can lose keys and revocations");
        }
        let store = Self { pool, identity, seen: Tip { size: 0, chain: identity.0 }.into() };
        store.entries_from(0, 0)?;
        Ok(store)
    }

    fn tip(&self, registry: &Row) -> Result<Tip> {
        schema::check(registry.try_get("format")?, registry.try_get("identity")?, self.identity)?;
        Ok(Tip { size: registry.try_get::<_, i64>("size")?.unsigned_abs(), chain: chain(registry, "chain")? })
    }

    /// The answer to [`READ`], from a log that begins with all that has been seen.
    fn read(&self, start: u64, end: u64) -> Result<(Tip, Row)> {
        loop {
            let seen = *lock(&self.seen);
            let row = self.pool.query(READ, &[&signed(seen.size), &signed(start), &signed(end)])?.pop();
            let row = row.ok_or(StoreError::Vacant)?;
            let tip = self.tip(&row)?;
            if tip.size < seen.size || chain(&row, "chain_seen")? != seen.chain {
                return Err(StoreError::RolledBack { seen: seen.size, found: tip.size });
            }
            // If another thread has seen something else meanwhile, the two have yet to be compared.
            let mut latest = lock(&self.seen);
            if *latest == seen || *latest == tip {
                *latest = tip;
            } else if tip != seen {
                continue;
            }
            return Ok((tip, row));
        }
    }

    fn stage(&self, blobs: Vec<Blob>) -> Staged<'_> {
        let files = blobs.into_iter().map(|blob| (Hash::of(&blob.bytes), blob));
        Staged { store: self, files: files.collect(), locked: None }
    }
}

impl Store for Postgres {
    fn is_shared(&self) -> bool {
        true
    }

    fn entries_from(&self, index: u64, count: usize) -> Result<Vec<Entry>> {
        let end = index.saturating_add(count as u64);
        let (tip, row) = self.read(index, end)?;
        let end = end.min(tip.size);
        if index >= end {
            return Ok(Vec::new());
        }
        let records: Vec<&[u8]> = row.try_get("entries")?;
        let before = Tip { size: index, chain: chain(&row, "chain_before")? };
        let after = records.iter().fold(before, |tip, record| tip.after(record));
        let is_whole = after.size == end && row.try_get::<_, Option<&[u8]>>("chain_after")? == Some(&after.chain);
        let entries = records.into_iter().map(Entry::from_bytes).collect::<Option<_>>().filter(|_| is_whole);
        entries.ok_or_else(|| damaged(format!("one of the entries {index} to {} is missing or altered", end - 1)))
    }

    fn begin(&self, blobs: Vec<Blob>) -> Result<Box<dyn Pending + '_>> {
        Ok(Box::new(self.stage(blobs)))
    }

    fn import(&self, first_index: u64, entries: &[Entry]) -> Result<()> {
        match self.stage(Vec::new()).append_all(first_index, entries, None)? {
            Outcome::Appended => Ok(()),
            Outcome::Overtaken | Outcome::InviteSpent => Err(StoreError::Misplaced),
        }
    }

    /// A restart of PostgreSQL shows commits that were still waiting for the standby. A later commit waits for them too.
    fn confirm_durable(&self) -> Result<()> {
        self.pool.execute("UPDATE swoosh_registry SET size = size", &[])
    }

    fn blob(&self, name: BlobName) -> Result<Option<Vec<u8>>> {
        let row = self.pool.query("SELECT bytes, sha256 FROM swoosh_files WHERE name = $1", &[&file_name(name)])?.pop();
        row.map(|row| check_file(name, row.try_get("bytes")?, row.try_get("sha256")?)).transpose()
    }

    fn key_start(&self, fingerprint: Fingerprint, len: usize) -> Result<Option<Vec<u8>>> {
        // The files are not compressed, so PostgreSQL reads no more of one than this.
        let select = "SELECT substr(bytes, 1, $2) AS start FROM swoosh_files WHERE name = $1";
        let len = i32::try_from(len).unwrap_or(i32::MAX);
        let row = self.pool.query(select, &[&file_name(BlobName::Key(fingerprint)), &len])?.pop();
        Ok(row.map(|row| row.try_get("start")).transpose()?)
    }

    fn repair(&self, blob: Blob) -> Result<()> {
        let hash = Hash::of(&blob.bytes);
        self.pool.write(async |client| put_file(client, &blob, hash).await)
    }

    fn invite(&self, token: Hash) -> Result<Option<Invitation>> {
        let select = "SELECT id, expires, replace, spent FROM swoosh_invites WHERE token_sha256 = $1";
        let Some(row) = self.pool.query(select, &[&&token.0[..]])?.pop() else { return Ok(None) };
        Ok(Some(Invitation {
            id: row.try_get::<_, &str>("id")?.parse().map_err(|_| damaged("an invite is unreadable"))?,
            expires: row.try_get::<_, i64>("expires")?.try_into().unwrap_or(0),
            replace: row.try_get("replace")?,
            spent: row.try_get("spent")?,
        }))
    }

    fn add_invites(&self, invites: &[(Hash, Invitation)]) -> Result<()> {
        let insert = "
            INSERT INTO swoosh_invites (token_sha256, id, expires, replace, spent)
            SELECT * FROM unnest($1::bytea[], $2::text[], $3::bigint[], $4::boolean[], $5::boolean[])";
        let (tokens, ids, expiries, replace, spent): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) = invites
            .iter()
            .map(|(token, it)| (&token.0[..], it.id.as_str(), signed(it.expires), it.replace, it.spent))
            .collect();
        self.pool.execute(insert, &[&tokens, &ids, &expiries, &replace, &spent])
    }

    /// PostgreSQL does not tell, but reports a full disk when it meets one.
    fn free_bytes(&self) -> Result<u64> {
        Ok(u64::MAX)
    }

    /// A crash leaves nothing behind here.
    fn prepare(&self, _: &Log) -> Result<()> {
        self.pool.query(INDEX_OPEN_INVITES, &[]).map(drop)
    }
}

impl Staged<'_> {
    fn append_all(&mut self, index: u64, entries: &[Entry], invite: Option<Hash>) -> Result<Outcome> {
        let store = self.store;
        let (session, is_new) = match self.locked.take() {
            Some(session) => (session, false),
            None => (store.pool.write_session()?, true),
        };
        let before = session.run(async |client| {
            if is_new {
                client.batch_execute("BEGIN").await?;
            }
            store.tip(&query(client, LOCK, &[]).await?.pop().ok_or(StoreError::Vacant)?)
        })?;
        // If the log is not the one that was seen, catching up will say what has become of it.
        let mut outcome = Outcome::Overtaken;
        if before.size == index && before == *lock(&store.seen) {
            outcome = Outcome::InviteSpent;
            if let Some(after) = session.run(async |client| self.write(client, before, entries, invite).await)? {
                session.release();
                let mut seen = lock(&store.seen);
                // A reader may have been quicker.
                if *seen == before {
                    *seen = after;
                }
                return Ok(Outcome::Appended);
            }
        }
        self.locked = Some(session);
        Ok(outcome)
    }

    /// Commits and gives the new end of the log, unless the invite is spent.
    async fn write(
        &self,
        client: &ClientWrapper,
        mut tip: Tip,
        entries: &[Entry],
        invite: Option<Hash>,
    ) -> Result<Option<Tip>> {
        if let Some(token) = invite
            && query(client, SPEND, &[&&token.0[..]]).await?.is_empty()
        {
            return Ok(None);
        }
        let ids: Vec<_> = entries.iter().filter(|entry| spends_invites(entry)).map(|entry| entry.id.as_str()).collect();
        if !ids.is_empty() {
            query(client, SPEND_ALL, &[&ids]).await?;
        }
        for (hash, blob) in &self.files {
            put_file(client, blob, *hash).await?;
        }
        let row = |entry: &Entry| {
            let (index, record) = (signed(tip.size), entry.to_bytes());
            tip = tip.after(&record);
            (index, record, tip.chain.to_vec())
        };
        let (indexes, records, chains): (Vec<_>, Vec<_>, Vec<_>) = entries.iter().map(row).collect();
        query(client, APPEND, &[&signed(tip.size), &&tip.chain[..], &indexes, &records, &chains]).await?;
        client.batch_execute("COMMIT").await?;
        Ok(Some(tip))
    }
}

impl Pending for Staged<'_> {
    fn append(&mut self, index: u64, entry: &Entry, invite: Option<Hash>) -> Result<Outcome> {
        self.append_all(index, std::slice::from_ref(entry), invite)
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        // If this fails the connection is closed, to the same effect.
        if let Some(session) = self.locked.take()
            && session.run(async |client| Ok(client.batch_execute("ROLLBACK").await?)).is_ok()
        {
            session.release();
        }
    }
}

impl Tip {
    fn after(self, record: &[u8]) -> Self {
        Self { size: self.size + 1, chain: Hash::of(&[&self.chain, record].concat()).0 }
    }
}

async fn put_file(client: &ClientWrapper, blob: &Blob, hash: Hash) -> Result<()> {
    query(client, PUT_FILE, &[&file_name(blob.name), &&hash.0[..], &blob.bytes]).await.map(drop)
}

/// Lets `bytes` pass if they are what was stored. A signature's name is its SHA-256. A key's is not, and does not cover
/// its proof, so one is `recorded`.
fn check_file(name: BlobName, bytes: Vec<u8>, recorded: &[u8]) -> Result<Vec<u8>> {
    let found = Hash::of(&bytes);
    match name {
        BlobName::Key(_) if recorded == found.0 => Ok(bytes),
        BlobName::Signature(hash) if hash == found => Ok(bytes),
        _ => Err(StoreError::BadFile(name)),
    }
}

fn file_name(name: BlobName) -> Vec<u8> {
    match name {
        BlobName::Key(fingerprint) => [&b"k"[..], fingerprint.as_bytes()].concat(),
        BlobName::Signature(hash) => [&b"s"[..], &hash.0].concat(),
    }
}

fn chain(row: &Row, column: &str) -> Result<[u8; 32]> {
    row.try_get::<_, &[u8]>(column)?.try_into().map_err(|_| damaged("a hash of the log has the wrong length"))
}

/// PostgreSQL has no unsigned integers.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
