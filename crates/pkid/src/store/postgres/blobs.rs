//! The table `swoosh_files`, which holds keys and signatures.

use deadpool_postgres::ClientWrapper;
use swoosh_registry::Hash;

use super::pool::{Pool, query};
use crate::blob::{Blob, BlobName};
use crate::error::StoreError;
use crate::store::Result;

const SELECT: &str = "SELECT bytes, sha256 FROM swoosh_files WHERE name = $1";
/// The blobs are not compressed, so PostgreSQL reads no more of one than this asks for.
const SELECT_PREFIX: &str = "SELECT substr(bytes, 1, $2) AS start FROM swoosh_files WHERE name = $1";
const UPSERT: &str = "
    INSERT INTO swoosh_files (name, sha256, bytes) VALUES ($1, $2, $3)
    ON CONFLICT (name) DO UPDATE SET sha256 = excluded.sha256, bytes = excluded.bytes";

/// A blob with its SHA-256, which is computed before any lock is taken.
pub(super) struct HashedBlob {
    blob: Blob,
    sha256: Hash,
}

impl HashedBlob {
    pub(super) fn new(blob: Blob) -> Self {
        Self { sha256: Hash::of(&blob.bytes), blob }
    }

    /// Inserts the blob, in place of any that has its name.
    pub(super) async fn upsert(&self, client: &ClientWrapper) -> Result<()> {
        query(client, UPSERT, &[&row_key(self.blob.name), &self.sha256.0.as_slice(), &self.blob.bytes]).await?;
        Ok(())
    }
}

/// Reads a blob, and checks that it is what was stored.
pub(super) fn read(pool: &Pool, name: BlobName) -> Result<Option<Vec<u8>>> {
    let Some(row) = pool.query(SELECT, &[&row_key(name)])?.pop() else { return Ok(None) };
    let bytes: Vec<u8> = row.try_get("bytes")?;
    let recorded: &[u8] = row.try_get("sha256")?;
    let found = Hash::of(&bytes);
    let is_intact = match name {
        // A key's name does not cover its proof, so the hash of its file is recorded beside it.
        BlobName::Key(_) => recorded == found.0,
        BlobName::Signature(hash) => hash == found,
    };
    if is_intact { Ok(Some(bytes)) } else { Err(StoreError::DamagedBlob(name)) }
}

/// Reads up to `len` bytes from the start of a blob, unchecked.
pub(super) fn read_prefix(pool: &Pool, name: BlobName, len: usize) -> Result<Option<Vec<u8>>> {
    let len = i32::try_from(len).unwrap_or(i32::MAX);
    let Some(row) = pool.query(SELECT_PREFIX, &[&row_key(name), &len])?.pop() else { return Ok(None) };
    Ok(Some(row.try_get("start")?))
}

/// Returns the value of the column `name`.
fn row_key(name: BlobName) -> Vec<u8> {
    match name {
        BlobName::Key(fingerprint) => [&b"k"[..], fingerprint.as_bytes()].concat(),
        BlobName::Signature(hash) => [&b"s"[..], &hash.0].concat(),
    }
}
