//! The log in memory, in step with its store. Readers see only what is durable, and never wait for a writer.

mod scrub;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::{io, thread};

use bytes::Bytes;
use hashlink::LruCache;
use swoosh_core::{Fingerprint, Malformed, UnprovenKey};
use swoosh_registry::Hash;
use swoosh_registry::archive::newer_key_format;
use swoosh_registry::log::{Action, Entry, Log, Violation};

use crate::lock;
use crate::store::{Blob, BlobName, Invitation, Outcome, Store, StoreError, named_files};

/// At half a megabyte each.
const CACHED_KEYS: usize = 32;
const ENTRIES_PER_READ: usize = 4096;

pub(crate) struct Ledger {
    store: Arc<dyn Store>,
    log: RwLock<Log>,
    /// Held from the check of an entry until it is in `log`.
    writer: Mutex<()>,
    hot_keys: Mutex<LruCache<Fingerprint, Bytes>>,
    min_free_bytes: u64,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LedgerError {
    #[error(transparent)]
    Rule(#[from] Violation),
    #[error("the invite has been used, or its id has just been registered by other means")]
    InviteSpent,
    #[error("the key has been replaced in the meantime")]
    Superseded,
    #[error("the file of the key {0} is missing or damaged; a PUT of that key puts it back")]
    LostKey(Fingerprint),
    #[error("the daemon cannot use the key {fingerprint} until its operator upgrades it: {fault}")]
    NewerKey { fingerprint: Fingerprint, fault: Malformed },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The log of a store, for a command that must not write to it.
pub(crate) fn read_log(store: &Arc<dyn Store>) -> Result<Log, StoreError> {
    Ok(Ledger::replay(store.clone(), 0)?.log.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// Appends stored entries to `log`. One that breaks a rule shows the store to be damaged.
pub(crate) fn append_stored(log: &mut Log, entries: impl IntoIterator<Item = Entry>) -> Result<(), StoreError> {
    let appended = entries.into_iter().try_for_each(|entry| log.append(entry));
    appended.map_err(|rule| StoreError::Damaged(format!("entry {} breaks a rule: {rule}", log.entries().len())))
}

impl Ledger {
    pub(crate) fn open(store: Arc<dyn Store>, min_free_bytes: u64) -> Result<Self, StoreError> {
        let ledger = Self::replay(store, min_free_bytes)?;
        ledger.store.prepare(&ledger.log())?;
        Ok(ledger)
    }

    fn replay(store: Arc<dyn Store>, min_free_bytes: u64) -> Result<Self, StoreError> {
        let hot_keys = Mutex::new(LruCache::new(CACHED_KEYS));
        let ledger = Self { store, log: RwLock::default(), writer: Mutex::default(), hot_keys, min_free_bytes };
        ledger.catch_up()?;
        Ok(ledger)
    }

    /// Starts a thread that reads every file of the log once, and mends what it can.
    pub(crate) fn start_scrub(&self) -> io::Result<()> {
        // A database looks after its own files.
        if self.store.is_shared() {
            return Ok(());
        }
        let store = self.store.clone();
        let names = named_files(self.log().entries());
        let reserve = self.min_free_bytes;
        thread::Builder::new().name("scrub".into()).spawn(move || scrub::run(&*store, &names, reserve))?;
        Ok(())
    }

    /// Writers wait while this is held.
    pub(crate) fn log(&self) -> RwLockReadGuard<'_, Log> {
        self.log.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// Learns of all that other daemons have acknowledged so far. It blocks only if the store is shared.
    pub(crate) fn refresh(&self) -> Result<(), StoreError> {
        if self.store.is_shared() { self.catch_up() } else { Ok(()) }
    }

    /// Appends the entry that `propose` makes of the latest log, with its files, and spends the invite.
    pub(crate) fn commit(
        &self,
        blobs: Vec<Blob>,
        invite: Option<Hash>,
        propose: impl Fn(&Log) -> Result<Entry, LedgerError>,
    ) -> Result<Entry, LedgerError> {
        self.check_room(self.check(&propose)?.1.action)?;
        let mut pending = self.store.begin(blobs)?;
        let _writer = lock(&self.writer);
        loop {
            let (index, entry) = self.check(&propose)?;
            match pending.append(index, &entry, invite)? {
                Outcome::Appended => {
                    self.extend(index, [entry.clone()])?;
                    return Ok(entry);
                }
                Outcome::Overtaken => self.catch_up()?,
                Outcome::InviteSpent => return Err(LedgerError::InviteSpent),
            }
        }
    }

    /// The entry and index that [`commit`](Self::commit) would use at this moment.
    pub(crate) fn check(
        &self,
        propose: impl Fn(&Log) -> Result<Entry, LedgerError>,
    ) -> Result<(u64, Entry), LedgerError> {
        let log = self.log();
        let entry = propose(&log)?;
        log.check(&entry)?;
        Ok((log.entries().len() as u64, entry))
    }

    /// sled does not get over a full disk, so writes stop short of one. Revocations stop last.
    pub(crate) fn check_room(&self, action: Action) -> Result<(), StoreError> {
        let floor = if action == Action::Revoke { self.min_free_bytes / 2 } else { self.min_free_bytes };
        if self.store.free_bytes()? < floor { Err(StoreError::Full) } else { Ok(()) }
    }

    pub(crate) fn add_invites(&self, invites: &[(Hash, Invitation)]) -> Result<(), StoreError> {
        self.check_room(Action::Register)?;
        self.store.add_invites(invites)
    }

    /// A key's file, if that needs no disk.
    pub(crate) fn cached_key(&self, fingerprint: Fingerprint) -> Option<Bytes> {
        lock(&self.hot_keys).get(&fingerprint).cloned()
    }

    /// Reads the file of a key that the log names, and keeps it at hand.
    pub(crate) fn cache_key(&self, fingerprint: Fingerprint) -> Result<Bytes, LedgerError> {
        let file = self.stored_file(fingerprint)?;
        match parse_key(fingerprint, &file) {
            // The file of a newer key is as it was stored, and a newer client can check it.
            Ok(_) | Err(LedgerError::NewerKey { .. }) => {}
            Err(error) => return Err(error),
        }
        let file = Bytes::from(file);
        lock(&self.hot_keys).insert(fingerprint, file.clone());
        Ok(file)
    }

    /// A key that the log names, and its file, which is byte for byte what was stored.
    pub(crate) fn read_key(&self, fingerprint: Fingerprint) -> Result<(UnprovenKey, Vec<u8>), LedgerError> {
        let file = self.stored_file(fingerprint)?;
        Ok((parse_key(fingerprint, &file)?, file))
    }

    pub(crate) fn repair_key(&self, fingerprint: Fingerprint, bytes: Vec<u8>) -> Result<(), StoreError> {
        self.check_room(Action::Register)?;
        self.store.repair(Blob { name: BlobName::Key(fingerprint), bytes })?;
        lock(&self.hot_keys).remove(&fingerprint);
        Ok(())
    }

    fn stored_file(&self, fingerprint: Fingerprint) -> Result<Vec<u8>, LedgerError> {
        match self.store.blob(BlobName::Key(fingerprint)) {
            Ok(Some(file)) => Ok(file),
            Ok(None) | Err(StoreError::BadFile(_)) => Err(LedgerError::LostKey(fingerprint)),
            Err(error) => Err(error.into()),
        }
    }

    fn catch_up(&self) -> Result<(), StoreError> {
        loop {
            let len = self.log().entries().len() as u64;
            let entries = self.store.entries_from(len, ENTRIES_PER_READ)?;
            let count = entries.len();
            if count > 0 {
                self.extend(len, entries)?;
            }
            if count < ENTRIES_PER_READ {
                return Ok(());
            }
        }
    }

    /// Another thread may have added some of these already.
    fn extend(&self, first_index: u64, entries: impl IntoIterator<Item = Entry>) -> Result<(), StoreError> {
        let mut log = self.log.write().unwrap_or_else(PoisonError::into_inner);
        let known = log.entries().len() - first_index as usize;
        append_stored(&mut log, entries.into_iter().skip(known))
    }
}

/// Reads the file that a store holds for `fingerprint`.
fn parse_key(fingerprint: Fingerprint, file: &[u8]) -> Result<UnprovenKey, LedgerError> {
    match UnprovenKey::from_bytes(file) {
        Ok(key) if key.fingerprint() == fingerprint && key.proof().is_some() => Ok(key),
        Ok(_) => Err(LedgerError::LostKey(fingerprint)),
        Err(cause) => match newer_key_format(&cause) {
            Some(fault) => Err(LedgerError::NewerKey { fingerprint, fault }),
            None => Err(LedgerError::LostKey(fingerprint)),
        },
    }
}
