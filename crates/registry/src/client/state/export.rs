//! The copy of a log as an archive, from which a lost registry can be brought up to date.

use std::io::{self, Write};

use rusqlite::Connection;

use super::{State, query, unusable};
use crate::Error;
use crate::archive::{Kind, Writer};
use crate::log::{Action, Entry};

const EVERY_LEAF: &str = "
    SELECT leaf, position FROM entries WHERE registry = ?1
    UNION ALL SELECT leaf, position FROM unread WHERE registry = ?1
    ORDER BY position";

impl State {
    /// The outer error is the state's, and the inner one the output's.
    pub(in crate::client) fn export(&self, output: &mut dyn Write) -> Result<io::Result<u64>, Error> {
        let mut connection = self.connection();
        // One transaction, so that the head and the entries belong together.
        let snapshot = connection.transaction().map_err(unusable)?;
        let sql = "SELECT checkpoint FROM registries WHERE number = ? AND checkpoint IS NOT NULL";
        let checkpoint = query(&snapshot, sql, [self.registry], |row| row.get::<_, String>(0))?.pop();
        let checkpoint = checkpoint.ok_or_else(|| unusable("it has no entry of this registry's log yet"))?;
        match write(&snapshot, self.registry, &checkpoint, output).map_err(io::Error::downcast::<rusqlite::Error>) {
            Ok(count) => Ok(Ok(count)),
            Err(Ok(cause)) => Err(unusable(cause)),
            Err(Err(cause)) => Ok(Err(cause)),
        }
    }
}

fn write(connection: &Connection, registry: i64, checkpoint: &str, output: &mut dyn Write) -> io::Result<u64> {
    let mut archive = Writer::new(output)?;
    archive.add(Kind::Checkpoint, checkpoint.as_bytes())?;
    let each_leaf = |act: &mut dyn FnMut(Vec<u8>) -> io::Result<()>| {
        let mut leaves = connection.prepare(EVERY_LEAF).map_err(io::Error::other)?;
        let mut leaves = leaves.query_map([registry], |row| row.get(0)).map_err(io::Error::other)?;
        leaves.try_fold(0, |count, leaf| act(leaf.map_err(io::Error::other)?).map(|()| count + 1))
    };
    let count = each_leaf(&mut |leaf| archive.add(Kind::Entry, &leaf))?;

    let mut keys = connection.prepare("SELECT file FROM keys WHERE fingerprint = ?").map_err(io::Error::other)?;
    each_leaf(&mut |leaf| {
        let Some(entry) = Entry::from_bytes(&leaf).filter(|entry| entry.action != Action::Revoke) else {
            return Ok(());
        };
        let mut files =
            keys.query_map([entry.fingerprint.as_bytes()], |row| row.get::<_, Vec<u8>>(0)).map_err(io::Error::other)?;
        files.try_for_each(|file| archive.add(Kind::Key, &file.map_err(io::Error::other)?))
    })?;
    archive.finish().map(|()| count)
}
