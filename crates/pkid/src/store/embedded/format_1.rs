//! Reads a store of the first release, which had only sled and one copy of each file.
//!
//! | sled key | value |
//! |---|---|
//! | `"c"` | nothing; it was written at creation |
//! | `"e" ‖ u64(index)` | `Entry::to_bytes`; the indexes are big-endian, and run from 0 without a gap |
//! | `"i" ‖ SHA-256(token)` | the rest of an invite's [record](super::record) |
//! | `"k" ‖ fingerprint` | the SHA-256 of that key's file |

use std::collections::HashSet;

use sled::Db;

use super::blob_files::BlobFiles;
use super::directory::{Directory, SLED_DB};
use super::index::Index;
use super::journal::Journal;
use super::mirror;
use super::record::{ENTRY, Record};
use crate::blob::{BlobName, referenced_blobs};
use crate::error::StoreError;
use crate::store::Result;

/// The warning that an operator gets about such a store, since nothing in it can reveal a small loss.
pub(super) const WARNING: &str = "a store of format 1 cannot show that its last entries, such as a revocation, are all \
    there; run `swoosh sync` as a member who was up to date, which exits 7 if any are missing";

/// The key that marks a database as a store of format 1.
const CREATED: &[u8] = b"c";

/// Reads the store's records, and fails if there are signs that it has lost some. It changes nothing.
pub(super) fn read(directory: &Directory) -> Result<Journal> {
    if directory.open(SLED_DB)?.is_none() {
        return Err(StoreError::damaged("store/sled/db is missing"));
    }
    // The blobs are listed first, so that a running daemon's later writes do not count as strays.
    let stored = BlobFiles::new(directory.clone()).list()?;
    let journal = mirror::read_temporary_copy(directory, read_records)?;

    // A crash leaves the files of at most one entry, and each start removed them. More mean that sled has dropped entries.
    let entries: Vec<_> = Index::replay(&journal)?.entries_from(0).collect();
    let referenced: HashSet<_> = referenced_blobs(&entries).into_iter().collect();
    let strays = stored.into_iter().filter(|name| !referenced.contains(name));
    let (keys, signatures): (Vec<_>, Vec<_>) = strays.partition(|name| matches!(name, BlobName::Key(_)));
    if keys.len() > 1 || signatures.len() > 1 {
        return Err(StoreError::damaged(format!(
            "store/sled/db has lost the end of the log: its {} entries do not name {} of the files in store/keys and \
             {} of those in store/signatures",
            entries.len(),
            keys.len(),
            signatures.len()
        )));
    }
    Ok(journal)
}

/// Converts sled's pairs to records.
///
/// sled's order puts the entries before the invites, so no old entry spends an invite that was made after it.
fn read_records(db: &Db) -> Result<Journal> {
    // sled takes a wiped file for a new database.
    if !db.contains_key(CREATED)? {
        return Err(StoreError::damaged(
            "store/sled/db does not hold the records of format 1, which store/format announces",
        ));
    }
    let mut journal = Journal::default();
    for pair in db.iter() {
        let (key, value) = pair?;
        let record = match &*key {
            CREATED => continue,
            [ENTRY, index @ ..] if index == journal.tip().records.to_be_bytes() => [&[ENTRY], &*value].concat(),
            [ENTRY, ..] => {
                return Err(StoreError::damaged(format!("store/sled/db lacks entry {}", journal.tip().records)));
            }
            _ => [&*key, &*value].concat(),
        };
        let record = Record::from_bytes(&record)
            .ok_or_else(|| StoreError::damaged("store/sled/db holds an unreadable record"))?;
        journal.push(&record.to_bytes());
    }
    Ok(journal)
}
