//! The tables, and their versions. The format is the number of migrations that have run.

use swoosh_registry::Hash;
use tokio_postgres::Client;

use crate::store::{Result, StoreError, damaged};

/// A released migration is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];
const FORMAT: i64 = MIGRATIONS.len() as i64;

/// An advisory lock, because there may be no table to lock yet. The number is "swoosh" in ASCII.
const BEGIN_ALONE: &str = "BEGIN; SELECT pg_advisory_xact_lock(x'73776f6f7368'::bigint)";

pub(super) async fn check_vacant(client: &Client) -> Result<()> {
    if has_tables(client).await? {
        return Err(StoreError::Occupied);
    }
    // Only trying shows whether this role may make tables.
    client.batch_execute("BEGIN").await?;
    migrate(client, 0).await?;
    Ok(client.batch_execute("ROLLBACK").await?)
}

pub(super) async fn create(client: &Client, identity: Hash) -> Result<()> {
    client.batch_execute(BEGIN_ALONE).await?;
    if has_tables(client).await? {
        return Err(StoreError::Occupied);
    }
    migrate(client, 0).await?;
    let insert = "INSERT INTO swoosh_registry (format, identity, size, chain) VALUES ($1, $2, 0, $2)";
    client.execute(insert, &[&FORMAT, &&identity.0[..]]).await?;
    Ok(client.batch_execute("COMMIT").await?)
}

pub(super) async fn remove(client: &Client) -> Result<()> {
    Ok(client.batch_execute("DROP TABLE swoosh_registry, swoosh_entries, swoosh_files, swoosh_invites").await?)
}

/// Never makes a registry: an empty log under an old key would be a rollback.
pub(super) async fn upgrade(client: &Client, identity: Hash) -> Result<()> {
    client.batch_execute(BEGIN_ALONE).await?;
    if !has_tables(client).await? {
        return Err(StoreError::Vacant);
    }
    let row = client.query_opt("SELECT format, identity FROM swoosh_registry", &[]).await?.ok_or(StoreError::Vacant)?;
    let format = row.try_get("format")?;
    check(format, row.try_get("identity")?, identity)?;
    if format < FORMAT {
        migrate(client, format as usize).await?;
        client.execute("UPDATE swoosh_registry SET format = $1", &[&FORMAT]).await?;
    }
    Ok(client.batch_execute("COMMIT").await?)
}

/// Running daemons ask this too, because a newer one may migrate the database under them.
pub(super) fn check(format: i64, found: &[u8], identity: Hash) -> Result<()> {
    match format {
        ..1 => Err(damaged("its format is not a version")),
        1..=FORMAT if found == identity.0 => Ok(()),
        1..=FORMAT => Err(StoreError::Foreign),
        newer => Err(StoreError::Format(newer.unsigned_abs())),
    }
}

async fn has_tables(client: &Client) -> Result<bool> {
    Ok(client.query_one("SELECT to_regclass('swoosh_registry') IS NOT NULL", &[]).await?.try_get(0)?)
}

async fn migrate(client: &Client, from: usize) -> Result<()> {
    for migration in &MIGRATIONS[from..] {
        client.batch_execute(migration).await?;
    }
    Ok(())
}
