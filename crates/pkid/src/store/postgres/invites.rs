//! The table `swoosh_invites`.

use deadpool_postgres::ClientWrapper;
use swoosh_registry::Hash;
use swoosh_registry::log::Entry;

use super::pool::{Pool, query};
use super::to_bigint;
use crate::error::StoreError;
use crate::store::{Result, StoredInvite, spends_invites};

const SELECT: &str = "SELECT id, expires, replace, spent FROM swoosh_invites WHERE token_sha256 = $1";
const INSERT: &str = "
    INSERT INTO swoosh_invites (token_sha256, id, expires, replace, spent)
    SELECT * FROM unnest($1::bytea[], $2::text[], $3::bigint[], $4::boolean[], $5::boolean[])";
const SPEND: &str = "UPDATE swoosh_invites SET spent = true WHERE token_sha256 = $1 AND NOT spent RETURNING spent";
const SPEND_ALL: &str = "UPDATE swoosh_invites SET spent = true WHERE id = ANY($1) AND NOT spent";
const CREATE_INDEX: &str = "
    DO $$ BEGIN
        IF to_regclass('swoosh_open_invites') IS NULL THEN
            CREATE INDEX swoosh_open_invites ON swoosh_invites (id) WHERE NOT spent;
        END IF;
    EXCEPTION WHEN insufficient_privilege OR duplicate_table OR unique_violation THEN NULL;
    END $$";

pub(super) fn find(pool: &Pool, token_hash: Hash) -> Result<Option<StoredInvite>> {
    let Some(row) = pool.query(SELECT, &[&token_hash.0.as_slice()])?.pop() else { return Ok(None) };
    Ok(Some(StoredInvite {
        id: row.try_get::<_, &str>("id")?.parse().map_err(|_| StoreError::damaged("an invite is unreadable"))?,
        expires: row.try_get::<_, i64>("expires")?.try_into().unwrap_or(0),
        replace: row.try_get("replace")?,
        spent: row.try_get("spent")?,
    }))
}

pub(super) fn insert(pool: &Pool, invites: &[(Hash, StoredInvite)]) -> Result<()> {
    // The statement takes one array for each column.
    let token_hashes: Vec<_> = invites.iter().map(|(token_hash, _)| token_hash.0.as_slice()).collect();
    let ids: Vec<_> = invites.iter().map(|(_, invite)| invite.id.as_str()).collect();
    let expires: Vec<_> = invites.iter().map(|(_, invite)| to_bigint(invite.expires)).collect();
    let replace: Vec<_> = invites.iter().map(|(_, invite)| invite.replace).collect();
    let spent: Vec<_> = invites.iter().map(|(_, invite)| invite.spent).collect();
    pool.execute(INSERT, &[&token_hashes, &ids, &expires, &replace, &spent])
}

/// Marks one invite as spent. Returns `false` if it is unknown, or was spent already.
pub(super) async fn try_spend(client: &ClientWrapper, token_hash: Hash) -> Result<bool> {
    let updated = query(client, SPEND, &[&token_hash.0.as_slice()]).await?;
    Ok(!updated.is_empty())
}

/// Marks as spent every invite for an id that `entries` register or replace.
pub(super) async fn spend_all_for(client: &ClientWrapper, entries: &[Entry]) -> Result<()> {
    let ids: Vec<_> = entries.iter().filter(|entry| spends_invites(entry)).map(|entry| entry.id.as_str()).collect();
    if !ids.is_empty() {
        query(client, SPEND_ALL, &[&ids]).await?;
    }
    Ok(())
}

/// Creates the index that makes [`spend_all_for`] quick, if it is missing.
///
/// The index is no part of the format, so a role that may not create it does without.
pub(super) fn create_index(pool: &Pool) -> Result<()> {
    pool.query(CREATE_INDEX, &[])?;
    Ok(())
}
