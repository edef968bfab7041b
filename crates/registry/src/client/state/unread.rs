//! The leaves that are kept for a newer release to read. `unread.sql` says which those are.

use rusqlite::params;
use swoosh_core::{Fingerprint, Id};

use super::{LogCopy, State, VERSION_WITH_UNREAD, damaged, execute, query, unusable};
use crate::Error;
use crate::log::Leaf;

/// Stands in the column `id` for every id.
const EVERY_ID: &str = "";

impl State {
    /// Fails if an unread leaf may concern any id at all.
    pub(in crate::client) fn check_format(&self) -> Result<(), Error> {
        match self.read(|copy| copy.first_unread(None))? {
            Some(index) => Err(Error::NewerLog { index }),
            None => Ok(()),
        }
    }

    /// Whether this release understands a leaf at which an older one stopped.
    pub(in crate::client) fn can_read_more(&self) -> Result<bool, Error> {
        // Beside `min`, SQLite takes the other columns from the row that has the minimum.
        let sql = "SELECT id, leaf, min(position) FROM unread WHERE registry = ? GROUP BY id";
        let first_leaves: Vec<(String, Vec<u8>)> =
            query(&self.connection(), sql, [self.registry], |row| Ok((row.get(0)?, row.get(1)?)))?;
        for (id, bytes) in first_leaves {
            match Leaf::from_bytes(&bytes).ok_or_else(damaged)? {
                Leaf::Known(_) => return Ok(true),
                Leaf::NewerEntry { .. } if id == EVERY_ID => return Ok(true),
                Leaf::NewerEntry { .. } | Leaf::NewerFormat => {}
            }
        }
        Ok(false)
    }

    /// Whether one of the unread leaves is a revocation of this key of `id`.
    pub(in crate::client) fn has_unread_revocation(&self, id: &Id, fingerprint: Fingerprint) -> Result<bool, Error> {
        let sql = "SELECT leaf FROM unread WHERE registry = ? AND id IN (?, ?)";
        let leaves: Vec<Vec<u8>> =
            query(&self.connection(), sql, params![self.registry, id.as_str(), EVERY_ID], |row| row.get(0))?;
        let revokes_it = |leaf: Leaf| leaf.id() == Some(id) && leaf.revoked() == Some(fingerprint);
        Ok(leaves.iter().filter_map(|bytes| Leaf::from_bytes(bytes)).any(revokes_it))
    }
}

impl LogCopy<'_> {
    /// The index of the first unread leaf for `id`, or without one, of the first that may concern every id.
    pub(in crate::client) fn first_unread(&self, id: Option<&Id>) -> Result<Option<u64>, Error> {
        let sql = "SELECT position FROM unread WHERE registry = ? AND id = ? ORDER BY position LIMIT 1";
        let id = id.map_or(EVERY_ID, Id::as_str);
        Ok(query(self.connection, sql, params![self.registry, id], |row| row.get(0))?.pop())
    }

    /// Keeps a leaf unread, which stops look-ups of `id`, or without one, of every id.
    pub(in crate::client) fn add_unread(&self, position: u64, id: Option<&Id>, leaf: &[u8]) -> Result<(), Error> {
        if super::version(self.connection, "main")? < VERSION_WITH_UNREAD {
            self.connection.pragma_update(None, "user_version", VERSION_WITH_UNREAD).map_err(unusable)?;
        }
        let row = params![self.registry, id.map_or(EVERY_ID, Id::as_str), position, leaf];
        execute(self.connection, "INSERT INTO unread VALUES (?, ?, ?, ?)", row)
    }

    /// Removes every unread leaf, and gives them with their indexes, in order.
    pub(in crate::client) fn take_unread(&self) -> Result<Vec<(u64, Vec<u8>)>, Error> {
        let sql = "SELECT position, leaf FROM unread WHERE registry = ? ORDER BY position";
        let leaves = query(self.connection, sql, [self.registry], |row| Ok((row.get(0)?, row.get(1)?)))?;
        execute(self.connection, "DELETE FROM unread WHERE registry = ?", [self.registry])?;
        Ok(leaves)
    }
}
