//! Reading the table `swoosh_entries`, and noticing if the database has gone back in time.
//!
//! Each entry carries a *chain*: a hash of the log up to it. A daemon remembers the longest log that it has seen, and every
//! read and append checks that the database still begins with that.

use swoosh_registry::Hash;
use swoosh_registry::log::Entry;
use tokio_postgres::Row;

use super::{Postgres, schema, to_bigint};
use crate::error::StoreError;
use crate::store::Result;
use crate::sync::lock;

/// Reads the entries `$2..$3` and the chains that check them. `$1` is the size of the log that was last seen.
///
/// It is one statement, so that all of its answer is from one moment.
const READ: &str = "
    SELECT format, identity, size, chain,
        coalesce((SELECT chain FROM swoosh_entries WHERE index = $1::bigint - 1), identity) AS chain_seen,
        coalesce((SELECT chain FROM swoosh_entries WHERE index = $2::bigint - 1), identity) AS chain_before,
        (SELECT chain FROM swoosh_entries WHERE index = least($3::bigint, size) - 1) AS chain_after,
        ARRAY(SELECT entry FROM swoosh_entries WHERE index >= $2 AND index < least($3, size) ORDER BY index) AS entries
    FROM swoosh_registry";

/// The size and the last chain of a log. Two logs with the same tip are the same.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tip {
    pub(super) size: u64,
    pub(super) chain: [u8; 32],
}

impl Tip {
    pub(super) fn of_empty_log(identity: Hash) -> Self {
        Self { size: 0, chain: identity.0 }
    }

    /// Reads the tip from the row of `swoosh_registry`, after checking that row's format and identity.
    pub(super) fn from_registry_row(row: &Row, identity: Hash) -> Result<Self> {
        schema::check_format_and_identity(row.try_get("format")?, row.try_get("identity")?, identity)?;
        Ok(Self { size: row.try_get::<_, i64>("size")?.unsigned_abs(), chain: chain_column(row, "chain")? })
    }

    /// Returns the tip after one more entry, whose chain is SHA-256(the chain before ‖ entry).
    pub(super) fn after(self, entry: &[u8]) -> Self {
        Self { size: self.size + 1, chain: Hash::of(&[&self.chain, entry].concat()).0 }
    }
}

impl Postgres {
    /// Reads the entries `start..end`, as far as the log has them, and checks them against their chains.
    pub(super) fn read_entries(&self, start: u64, end: u64) -> Result<Vec<Entry>> {
        let (tip, row) = self.query_unless_rolled_back(start, end)?;
        let end = end.min(tip.size);
        if start >= end {
            return Ok(Vec::new());
        }
        let damaged =
            || StoreError::damaged(format!("one of the entries {start} to {} is missing or altered", end - 1));
        let encoded: Vec<&[u8]> = row.try_get("entries")?;
        let before = Tip { size: start, chain: chain_column(&row, "chain_before")? };
        let after = encoded.iter().fold(before, |tip, entry| tip.after(entry));
        if after.size != end || row.try_get::<_, Option<&[u8]>>("chain_after")? != Some(&after.chain) {
            return Err(damaged());
        }
        encoded.into_iter().map(|entry| Entry::from_bytes(entry).ok_or_else(damaged)).collect()
    }

    /// Runs [`READ`], and checks that the database's log begins with all that this daemon has seen. Returns that log's tip
    /// and the answer.
    fn query_unless_rolled_back(&self, start: u64, end: u64) -> Result<(Tip, Row)> {
        loop {
            let seen = *lock(&self.seen);
            let mut rows = self.pool.query(READ, &[&to_bigint(seen.size), &to_bigint(start), &to_bigint(end)])?;
            let row = rows.pop().ok_or(StoreError::NoRegistry)?;
            let tip = Tip::from_registry_row(&row, self.identity)?;
            if tip.size < seen.size || chain_column(&row, "chain_seen")? != seen.chain {
                return Err(StoreError::RolledBack { seen: seen.size, found: tip.size });
            }
            let mut seen_now = lock(&self.seen);
            if *seen_now == seen || *seen_now == tip {
                *seen_now = tip;
            } else if tip != seen {
                // Another thread has seen a different tip meanwhile. Only another query can compare the two.
                continue;
            }
            return Ok((tip, row));
        }
    }
}

fn chain_column(row: &Row, column: &str) -> Result<[u8; 32]> {
    let bytes: &[u8] = row.try_get(column)?;
    bytes.try_into().map_err(|_| StoreError::damaged("a hash of the log has the wrong length"))
}
