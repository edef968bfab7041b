//! The log in memory, kept in step with its store.
//!
//! Readers see only what is durable, and never wait for a write to the disk.

mod keys;
mod scrub;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use swoosh_registry::Hash;
use swoosh_registry::log::{Action, Entry, Log};

use self::keys::KeyCache;
use crate::blob::Blob;
use crate::error::{LedgerError, StoreError};
use crate::store::{AppendOutcome, Store, StoredInvite};
use crate::sync::lock;

const ENTRIES_PER_READ: usize = 4096;

/// A registry's log and its store. Every entry is checked against the log's rules before it is stored.
pub(crate) struct Ledger {
    store: Arc<dyn Store>,
    log: RwLock<Log>,
    /// Held from the check of an entry until it is in `log`.
    append_lock: Mutex<()>,
    key_cache: KeyCache,
    min_free_bytes: u64,
}

/// A function that makes a new entry from the latest log. It is called again whenever the log may have grown.
pub(crate) trait Proposal: Fn(&Log) -> Result<Entry, LedgerError> {}

impl<F: Fn(&Log) -> Result<Entry, LedgerError>> Proposal for F {}

/// Reads the log of a store, and writes nothing to it.
pub(crate) fn read_log(store: &Arc<dyn Store>) -> Result<Log, StoreError> {
    let ledger = Ledger::replay(store.clone(), 0)?;
    Ok(ledger.log.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// Appends entries from a store to `log`. One that breaks a rule shows that the store is damaged.
pub(crate) fn append_stored(log: &mut Log, entries: impl IntoIterator<Item = Entry>) -> Result<(), StoreError> {
    for entry in entries {
        if let Err(violation) = log.append(entry) {
            return Err(StoreError::damaged(format!("entry {} breaks a rule: {violation}", log.entries().len())));
        }
    }
    Ok(())
}

impl Ledger {
    /// Reads the log of `store`, and readies the store for writes. Writes stop at `min_free_bytes` of free space.
    pub(crate) fn open(store: Arc<dyn Store>, min_free_bytes: u64) -> Result<Self, StoreError> {
        let ledger = Self::replay(store, min_free_bytes)?;
        ledger.store.prepare(&ledger.log())?;
        Ok(ledger)
    }

    /// Locks the log for reading. No entry can be added until the guard is dropped, so keep it briefly.
    pub(crate) fn log(&self) -> RwLockReadGuard<'_, Log> {
        self.log.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// Reads the entries that other daemons have appended. It blocks only if the store is shared.
    pub(crate) fn refresh(&self) -> Result<(), StoreError> {
        if self.store.is_shared() { self.catch_up() } else { Ok(()) }
    }

    /// Checks that the proposed entry keeps the log's rules at this moment, and that there is room for it.
    pub(crate) fn check(&self, proposal: &impl Proposal) -> Result<(), LedgerError> {
        let (_, entry) = self.next_entry(proposal)?;
        Ok(self.check_free_space(entry.action)?)
    }

    /// Durably appends the proposed entry with its blobs, and spends the invite whose token has the hash `invite`.
    pub(crate) fn commit(
        &self,
        blobs: Vec<Blob>,
        invite: Option<Hash>,
        proposal: impl Proposal,
    ) -> Result<Entry, LedgerError> {
        self.check(&proposal)?;
        // Writing the blobs is slow, so it happens before the lock is taken.
        let mut pending = self.store.begin_append(blobs)?;
        let _appending = lock(&self.append_lock);
        loop {
            let (index, entry) = self.next_entry(&proposal)?;
            match pending.append(index, &entry, invite)? {
                AppendOutcome::Appended => {
                    self.extend(index, [entry.clone()])?;
                    return Ok(entry);
                }
                AppendOutcome::IndexTaken => self.catch_up()?,
                AppendOutcome::InviteSpent => return Err(LedgerError::InviteSpent),
            }
        }
    }

    /// Fails if the disk is too full for `action`. Revocations may use half of the reserve.
    ///
    /// Writes stop short of a full disk because sled does not recover from one.
    pub(crate) fn check_free_space(&self, action: Action) -> Result<(), StoreError> {
        let reserve = if action == Action::Revoke { self.min_free_bytes / 2 } else { self.min_free_bytes };
        if self.store.free_bytes()? < reserve { Err(StoreError::DiskFull) } else { Ok(()) }
    }

    /// Stores invites, each under the hash of its token.
    pub(crate) fn add_invites(&self, invites: &[(Hash, StoredInvite)]) -> Result<(), StoreError> {
        self.check_free_space(Action::Register)?;
        self.store.add_invites(invites)
    }

    fn replay(store: Arc<dyn Store>, min_free_bytes: u64) -> Result<Self, StoreError> {
        let ledger = Self {
            store,
            log: RwLock::default(),
            append_lock: Mutex::default(),
            key_cache: KeyCache::new(),
            min_free_bytes,
        };
        ledger.catch_up()?;
        Ok(ledger)
    }

    /// Returns the next index and the entry that `proposal` makes for it, if that entry keeps the log's rules.
    fn next_entry(&self, proposal: &impl Proposal) -> Result<(u64, Entry), LedgerError> {
        let log = self.log();
        let entry = proposal(&log)?;
        log.check(&entry)?;
        Ok((log.entries().len() as u64, entry))
    }

    /// Reads the entries that the store has and the log in memory lacks.
    fn catch_up(&self) -> Result<(), StoreError> {
        loop {
            let first_index = self.log().entries().len() as u64;
            let entries = self.store.entries_from(first_index, ENTRIES_PER_READ)?;
            let count = entries.len();
            if count > 0 {
                self.extend(first_index, entries)?;
            }
            if count < ENTRIES_PER_READ {
                return Ok(());
            }
        }
    }

    /// Adds stored entries to the log in memory, except those that another thread has added meanwhile.
    fn extend(&self, first_index: u64, entries: impl IntoIterator<Item = Entry>) -> Result<(), StoreError> {
        let mut log = self.log.write().unwrap_or_else(PoisonError::into_inner);
        let already_added = log.entries().len() - first_index as usize;
        append_stored(&mut log, entries.into_iter().skip(already_added))
    }
}
