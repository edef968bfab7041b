//! Importing a state of version 1, which has plain tables and no checksums.
//!
//! New checksums must not vouch for old damage. So each log is hashed again and held to its signed head, its revocations
//! are worked out afresh, and each pinned key must be one that the log gives its id.

use rusqlite::Row;
use swoosh_core::{Fingerprint, Id};

use super::fault::damaged;
use super::log_copy::{IndexedLeaf, LogCopy};
use super::records::{REGISTRIES, Records};
use super::sql::{execute, query};
use crate::log::{Checkpoint, Head, Tree};
use crate::{Error, Hash};

/// The tables that version 2 does without.
const TABLES: [&str; 5] = ["registries", "entries", "trusted", "own", "revoked"];

/// A row of the table `registries`.
struct OldRegistry {
    number: i64,
    identity: Hash,
    checkpoint: Option<String>,
}

/// The fields of a checkpoint that say which log it is about.
#[derive(serde::Deserialize, PartialEq)]
struct SignedFields {
    identity: Hash,
    #[serde(flatten)]
    head: Head,
}

/// Fills empty `records` from the tables in the attached or main `database`.
pub(super) fn import(records: Records<'_>, database: &str) -> Result<(), Error> {
    for table in ["registries", "trusted", "own"] {
        // Only this shows a row that is missing from its page.
        let sql = format!("PRAGMA {database}.integrity_check({table})");
        if query(records.0, &sql, [], |row| row.get::<_, String>(0))? != ["ok"] {
            return Err(damaged(format!("the table {table} fails SQLite's check")));
        }
    }

    let sql = format!("SELECT number, identity, checkpoint FROM {database}.registries");
    let registries = query(records.0, &sql, [], |row| {
        Ok(OldRegistry { number: row.get(0)?, identity: Hash(row.get(1)?), checkpoint: row.get(2)? })
    })?;
    let identities: Vec<_> = registries.iter().map(|old| old.identity).collect();
    records.set(REGISTRIES, &identities)?;
    let copies: Vec<_> = (0..registries.len()).map(|registry| LogCopy { records, registry }).collect();
    for (old, copy) in registries.iter().zip(&copies) {
        import_log(old, copy, database)?;
    }

    for table in ["trusted", "own"] {
        let sql = format!("SELECT registry, id, fingerprint FROM {database}.{table}");
        for (number, id, fingerprint) in query(records.0, &sql, [], read_pin)? {
            let stray = || damaged(format!("the table {table} has a key that the log does not name"));
            let position = registries.iter().position(|old| old.number == number).ok_or_else(stray)?;
            let copy = &copies[position];
            let id: Id = id.parse().map_err(|_| stray())?;
            if copy.account(&id)?.is_none_or(|account| account.key(fingerprint).is_none()) {
                return Err(stray());
            }
            if table == "own" { copy.set_own(&id, fingerprint)? } else { copy.trust(&id, &[fingerprint])? }
        }
    }
    Ok(())
}

pub(super) fn drop_tables(records: Records<'_>) -> Result<(), Error> {
    for table in TABLES {
        execute(records.0, &format!("DROP TABLE {table}"), [])?;
    }
    Ok(())
}

/// Imports one registry's log, if it hashes to its signed head.
fn import_log(old: &OldRegistry, copy: &LogCopy<'_>, database: &str) -> Result<(), Error> {
    let mismatch = || damaged("a log does not hash to its signed head");
    let sql = format!("SELECT leaf FROM {database}.entries WHERE registry = ? ORDER BY position");
    let leaves: Vec<Vec<u8>> = query(copy.records.0, &sql, [old.number], |row| row.get(0))?;
    let Some(checkpoint) = &old.checkpoint else {
        return if leaves.is_empty() { Ok(()) } else { Err(mismatch()) };
    };

    let mut tree = Tree::default();
    for leaf in &leaves {
        tree.push(leaf);
    }
    let signed: SignedFields = serde_json::from_str(checkpoint).map_err(damaged)?;
    if signed != (SignedFields { identity: old.identity, head: tree.head() }) {
        return Err(mismatch());
    }
    let leaves = (0..).zip(leaves).map(|(index, bytes)| IndexedLeaf { index, bytes }).collect();
    copy.add_leaves(leaves)?;
    let checkpoint: Checkpoint = serde_json::from_str(checkpoint).map_err(damaged)?;
    copy.set_head(&tree, checkpoint)
}

/// Reads a row of the table `trusted` or `own`: the registry's number, an id and a key.
fn read_pin(row: &Row<'_>) -> rusqlite::Result<(i64, String, Fingerprint)> {
    Ok((row.get(0)?, row.get(1)?, row.get::<_, [u8; 32]>(2)?.into()))
}
