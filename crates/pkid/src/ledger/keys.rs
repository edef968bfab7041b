//! Reading and replacing the files of the log's keys, with a cache of those that were served last.

use std::sync::Mutex;

use bytes::Bytes;
use hashlink::LruCache;
use swoosh_core::{Fingerprint, UnprovenKey};
use swoosh_registry::archive::newer_key_format;
use swoosh_registry::log::Action;

use super::Ledger;
use crate::blob::{Blob, BlobName};
use crate::error::{LedgerError, StoreError};
use crate::sync::lock;

/// How many key files are cached. Each has up to half a megabyte.
const CACHED_KEYS: usize = 32;

pub(super) struct KeyCache(Mutex<LruCache<Fingerprint, Bytes>>);

impl KeyCache {
    pub(super) fn new() -> Self {
        Self(Mutex::new(LruCache::new(CACHED_KEYS)))
    }
}

impl Ledger {
    /// Returns a key's file if it is in the cache. It never touches the store.
    pub(crate) fn cached_key_file(&self, fingerprint: Fingerprint) -> Option<Bytes> {
        lock(&self.key_cache.0).get(&fingerprint).cloned()
    }

    /// Reads the file of a key that is in the log, and adds it to the cache.
    pub(crate) fn load_key_file(&self, fingerprint: Fingerprint) -> Result<Bytes, LedgerError> {
        let file = self.stored_key_file(fingerprint)?;
        match parse_stored_key(fingerprint, &file) {
            // The file of a newer key is as it was stored, and a newer client can check it.
            Ok(_) | Err(LedgerError::NewerKey { .. }) => {}
            Err(error) => return Err(error),
        }
        let file = Bytes::from(file);
        lock(&self.key_cache.0).insert(fingerprint, file.clone());
        Ok(file)
    }

    /// Reads a key that is in the log, past the cache. Also returns its file, byte for byte as it was stored.
    pub(crate) fn read_key(&self, fingerprint: Fingerprint) -> Result<(UnprovenKey, Vec<u8>), LedgerError> {
        let file = self.stored_key_file(fingerprint)?;
        let key = parse_stored_key(fingerprint, &file)?;
        Ok((key, file))
    }

    /// Stores the file of a key that is in the log, in place of a lost one.
    pub(crate) fn put_key_file(&self, fingerprint: Fingerprint, bytes: Vec<u8>) -> Result<(), StoreError> {
        self.check_free_space(Action::Register)?;
        self.store.put_blob(Blob { name: BlobName::Key(fingerprint), bytes })?;
        lock(&self.key_cache.0).remove(&fingerprint);
        Ok(())
    }

    fn stored_key_file(&self, fingerprint: Fingerprint) -> Result<Vec<u8>, LedgerError> {
        match self.store.blob(BlobName::Key(fingerprint)) {
            Ok(Some(file)) => Ok(file),
            Ok(None) | Err(StoreError::DamagedBlob(_)) => Err(LedgerError::LostKey(fingerprint)),
            Err(error) => Err(error.into()),
        }
    }
}

/// Parses the file that a store holds for `fingerprint`. A file with another key, or without a proof, counts as lost.
fn parse_stored_key(fingerprint: Fingerprint, file: &[u8]) -> Result<UnprovenKey, LedgerError> {
    match UnprovenKey::from_bytes(file) {
        Ok(key) if key.fingerprint() == fingerprint && key.proof().is_some() => Ok(key),
        Ok(_) => Err(LedgerError::LostKey(fingerprint)),
        Err(cause) => match newer_key_format(&cause) {
            Some(reason) => Err(LedgerError::NewerKey { fingerprint, reason }),
            None => Err(LedgerError::LostKey(fingerprint)),
        },
    }
}
