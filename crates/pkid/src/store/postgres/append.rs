//! Appending entries in one transaction, under the lock on the row of `swoosh_registry`.

use deadpool_postgres::ClientWrapper;
use swoosh_registry::Hash;
use swoosh_registry::log::Entry;

use super::blobs::HashedBlob;
use super::entries::Tip;
use super::pool::{PooledConnection, query};
use super::{Postgres, invites, to_bigint};
use crate::blob::Blob;
use crate::error::StoreError;
use crate::store::{AppendOutcome, PendingAppend, Result};
use crate::sync::lock;

const LOCK: &str = "SELECT format, identity, size, chain FROM swoosh_registry FOR UPDATE";
const APPEND: &str = "
    WITH moved AS (UPDATE swoosh_registry SET size = $1, chain = $2)
    INSERT INTO swoosh_entries (index, entry, chain) SELECT * FROM unnest($3::bigint[], $4::bytea[], $5::bytea[])";

/// An append to PostgreSQL. Dropping it rolls its transaction back.
pub(super) struct AppendTransaction<'a> {
    store: &'a Postgres,
    blobs: Vec<HashedBlob>,
    /// The connection that holds the lock, between two attempts. A writer that has lost its index keeps the lock while it
    /// catches up, or a busier daemon could get in first for ever.
    locked: Option<PooledConnection<'a>>,
}

impl<'a> AppendTransaction<'a> {
    pub(super) fn new(store: &'a Postgres, blobs: Vec<Blob>) -> Self {
        Self { store, blobs: blobs.into_iter().map(HashedBlob::new).collect(), locked: None }
    }

    /// Does what [`PendingAppend::append`] does, for any number of entries from `index` on.
    pub(super) fn append_all(&mut self, index: u64, entries: &[Entry], invite: Option<Hash>) -> Result<AppendOutcome> {
        let (connection, before) = self.lock_log()?;
        // If the log is not the one that was seen, catching up will say what has become of it.
        if before.size != index || before != *lock(&self.store.seen) {
            self.locked = Some(connection);
            return Ok(AppendOutcome::IndexTaken);
        }
        let written = connection.run(async |client| self.write_and_commit(client, before, entries, invite).await)?;
        let Some(after) = written else {
            self.locked = Some(connection);
            return Ok(AppendOutcome::InviteSpent);
        };
        connection.release();

        let mut seen = lock(&self.store.seen);
        // A reader may have seen this commit, or a later one, already.
        if *seen == before {
            *seen = after;
        }
        Ok(AppendOutcome::Appended)
    }

    /// Begins the transaction, unless an earlier attempt has, and takes the lock. Returns its connection and the log's tip.
    fn lock_log(&mut self) -> Result<(PooledConnection<'a>, Tip)> {
        let has_begun = self.locked.is_some();
        let connection = match self.locked.take() {
            Some(connection) => connection,
            None => self.store.pool.write_connection()?,
        };
        let tip = connection.run(async |client| {
            if !has_begun {
                client.batch_execute("BEGIN").await?;
            }
            let row = query(client, LOCK, &[]).await?.pop().ok_or(StoreError::NoRegistry)?;
            Tip::from_registry_row(&row, self.store.identity)
        })?;
        Ok((connection, tip))
    }

    /// Writes everything and commits. Returns the log's new tip, or `None`, with nothing written, if the invite is spent.
    async fn write_and_commit(
        &self,
        client: &ClientWrapper,
        tip: Tip,
        entries: &[Entry],
        invite: Option<Hash>,
    ) -> Result<Option<Tip>> {
        if let Some(token_hash) = invite
            && !invites::try_spend(client, token_hash).await?
        {
            return Ok(None);
        }
        invites::spend_all_for(client, entries).await?;
        for blob in &self.blobs {
            blob.upsert(client).await?;
        }
        let tip = insert_entries(client, tip, entries).await?;
        client.batch_execute("COMMIT").await?;
        Ok(Some(tip))
    }
}

impl PendingAppend for AppendTransaction<'_> {
    fn append(&mut self, index: u64, entry: &Entry, invite: Option<Hash>) -> Result<AppendOutcome> {
        self.append_all(index, std::slice::from_ref(entry), invite)
    }
}

impl Drop for AppendTransaction<'_> {
    fn drop(&mut self) {
        let Some(connection) = self.locked.take() else { return };
        let rolled_back = connection.run(async |client| Ok(client.batch_execute("ROLLBACK").await?));
        // If that has failed, dropping the connection closes it, to the same effect.
        if rolled_back.is_ok() {
            connection.release();
        }
    }
}

/// Inserts `entries` after `tip`, and returns the new tip.
async fn insert_entries(client: &ClientWrapper, mut tip: Tip, entries: &[Entry]) -> Result<Tip> {
    // The statement takes one array for each column.
    let mut indexes = Vec::new();
    let mut encoded = Vec::new();
    let mut chains = Vec::new();
    for entry in entries {
        let bytes = entry.to_bytes();
        indexes.push(to_bigint(tip.size));
        tip = tip.after(&bytes);
        encoded.push(bytes);
        chains.push(tip.chain.to_vec());
    }
    query(client, APPEND, &[&to_bigint(tip.size), &tip.chain.as_slice(), &indexes, &encoded, &chains]).await?;
    Ok(tip)
}
