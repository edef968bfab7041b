//! Running one SQL statement.

use rusqlite::{Connection, Params, Row};

use super::fault::from_sqlite;
use crate::Error;

/// Runs a statement that returns no rows.
pub(super) fn execute(connection: &Connection, sql: &str, params: impl Params) -> Result<(), Error> {
    let mut statement = connection.prepare_cached(sql).map_err(from_sqlite)?;
    statement.execute(params).map_err(from_sqlite)?;
    Ok(())
}

/// Runs a query, and returns what `read` makes of each row.
pub(super) fn query<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>, Error> {
    let mut statement = connection.prepare_cached(sql).map_err(from_sqlite)?;
    statement.query_map(params, read).and_then(Iterator::collect).map_err(from_sqlite)
}
