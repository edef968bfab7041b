//! The store that needs no other service. It keeps everything twice, so that no one damaged file loses anything.
//!
//! Entries, invites and the hashes of key files form one sequence of small [records](record), which only grows. One copy
//! is a plain file and the other is in sled. Both are read once, at the start, and then the [`Index`] in memory answers.
//!
//! | under `DIR/store` | holds |
//! |---|---|
//! | `format` | the version of this layout, in decimal: `2` |
//! | `journal` | the records, each in a [frame](journal) that ends in a hash of all records so far |
//! | `sled/` | the same frames, as a [mirror] |
//! | `head` | how many records were acknowledged, and their hash. It shows a copy to be short |
//! | `keys/FINGERPRINT` | a public key with its proof, in CBOR |
//! | `signatures/SHA256` | the signature of a rotation or revocation |
//! | `spare/keys/`, `spare/signatures/` | a second copy of each of those files |
//! | `aside/` | what the daemon has moved out of the way. Nothing reads it |
//!
//! A file is written, synced and renamed, and its directory synced, before its entry is written. [`copies`] has the order
//! of the rest.

mod copies;
mod directory;
mod files;
mod format_1;
mod index;
mod journal;
mod mirror;
mod record;
mod snapshot;
mod survey;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};

use swoosh_core::Fingerprint;
use swoosh_registry::Hash;
use swoosh_registry::log::{Entry, Log};

use self::copies::Copies;
use self::directory::Directory;
pub(crate) use self::files::Condition;
use self::files::{Files, StagedBlob};
use self::index::Index;
use self::journal::Tip;
use self::record::Record;
pub(crate) use self::snapshot::Snapshot;
use self::survey::Survey;
use super::{Blob, BlobName, Invitation, Outcome, Pending, Result, Store, StoreError, named_files};
use crate::lock;

pub(crate) struct Embedded {
    directory: Directory,
    files: Files,
    /// Shows only what is durable.
    index: Mutex<Index>,
    writer: Mutex<Writer>,
    /// After a failed write or sync, nobody knows what the disk holds until the next start has read it.
    halted: AtomicBool,
    _locks: Vec<File>,
}

enum Writer {
    Open(Copies),
    /// The disk was full at the start, when the records ended at this tip. Each write tries to open the copies again.
    AwaitingRoom(Tip),
}

struct Staged<'a> {
    store: &'a Embedded,
    files: Vec<StagedBlob>,
    digests: Vec<Record>,
}

impl Embedded {
    pub(crate) fn create(root: &Path) -> Result<Self> {
        copies::create(&Directory::new(root))?;
        Self::open(root)
    }

    /// Opens a store, after migrating or mending it if need be. One that is beyond mending is left as it is.
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let directory = Directory::new(root);
        let locks = directory.lock()?;
        let (writer, journal) = match Copies::open(&directory) {
            Ok((copies, journal)) => (Writer::Open(copies), journal),
            Err(StoreError::Full) => {
                let survey = Survey::take(&directory)?;
                for flaw in &survey.flaws {
                    tracing::error!("{flaw}; it will be mended when the disk has room");
                }
                tracing::warn!("the disk is full, so the registry serves only reads until there is room");
                (Writer::AwaitingRoom(survey.journal.tip()), survey.journal)
            }
            Err(error) => return Err(error),
        };
        Ok(Self {
            files: Files::new(directory.clone()),
            directory,
            index: Index::replay(&journal)?.into(),
            writer: writer.into(),
            halted: false.into(),
            _locks: locks,
        })
    }

    /// Takes the lock that orders writes, and opens the copies if they were waiting for room.
    fn writer(&self) -> Result<MutexGuard<'_, Writer>> {
        let mut writer = lock(&self.writer);
        if self.halted.load(SeqCst) {
            return Err(StoreError::Halted);
        }
        if let Writer::AwaitingRoom(served) = *writer {
            let (copies, journal) = Copies::open(&self.directory)?;
            if journal.tip() != served {
                self.halted.store(true, SeqCst);
                return Err(StoreError::Halted);
            }
            tracing::info!("the disk has room again, so the registry takes changes");
            *writer = Writer::Open(copies);
        }
        Ok(writer)
    }

    /// Makes `records` durable, and then shows them.
    fn write(&self, writer: &mut Writer, records: Vec<Record>) -> Result<()> {
        let Writer::Open(copies) = writer else { return Err(StoreError::Full) };
        let appended = copies.append(&records);
        self.halted.store(copies.is_in_doubt(), SeqCst);
        appended?;
        let mut index = lock(&self.index);
        for record in records {
            index.apply(record);
        }
        Ok(())
    }

    fn stage(&self, blobs: &[Blob]) -> Result<Staged<'_>> {
        let mut staged = Staged { store: self, files: Vec::new(), digests: Vec::new() };
        for blob in blobs {
            staged.files.push(self.files.stage(blob)?);
            if let BlobName::Key(fingerprint) = blob.name {
                staged.digests.push(Record::KeyDigest(fingerprint, Hash::of(&blob.bytes)));
            }
        }
        Ok(staged)
    }

    fn digest(&self, name: BlobName) -> Option<Hash> {
        lock(&self.index).digest(name)
    }
}

impl Store for Embedded {
    fn is_shared(&self) -> bool {
        false
    }

    fn entries_from(&self, index: u64, count: usize) -> Result<Vec<Entry>> {
        Ok(lock(&self.index).entries_from(index).take(count).collect())
    }

    fn begin(&self, blobs: Vec<Blob>) -> Result<Box<dyn Pending + '_>> {
        Ok(Box::new(self.stage(&blobs)?))
    }

    fn import(&self, first_index: u64, entries: &[Entry]) -> Result<()> {
        let mut writer = self.writer()?;
        if first_index != lock(&self.index).log_size() {
            return Err(StoreError::Misplaced);
        }
        self.write(&mut writer, entries.iter().cloned().map(Record::Entry).collect())
    }

    fn blob(&self, name: BlobName) -> Result<Option<Vec<u8>>> {
        self.files.read(name, self.digest(name))
    }

    fn key_start(&self, fingerprint: Fingerprint, len: usize) -> Result<Option<Vec<u8>>> {
        self.files.read_start(BlobName::Key(fingerprint), len)
    }

    fn repair(&self, blob: Blob) -> Result<()> {
        let Staged { files, digests, .. } = self.stage(&[blob])?;
        let mut writer = self.writer()?;
        files.into_iter().try_for_each(StagedBlob::commit)?;
        self.write(&mut writer, digests)
    }

    fn mend_copies(&self, name: BlobName) -> Result<()> {
        let inspection = self.files.inspect(name, self.digest(name))?;
        self.files.mend(&inspection)
    }

    fn invite(&self, token: Hash) -> Result<Option<Invitation>> {
        Ok(lock(&self.index).invite(token).cloned())
    }

    fn add_invites(&self, invites: &[(Hash, Invitation)]) -> Result<()> {
        let records = invites.iter().map(|(token, invitation)| Record::Invite(*token, invitation.clone()));
        self.write(&mut *self.writer()?, records.collect())
    }

    fn free_bytes(&self) -> Result<u64> {
        if self.halted.load(SeqCst) { Err(StoreError::Halted) } else { self.directory.free_bytes() }
    }

    fn prepare(&self, log: &Log) -> Result<()> {
        // Stray files do no harm, and the next start will meet them again.
        if let Err(fault) = self.files.sweep(&named_files(log.entries()).into_iter().collect()) {
            tracing::warn!("files that the log does not name stay where they are: {fault}");
        }
        Ok(())
    }
}

impl Pending for Staged<'_> {
    fn append(&mut self, index: u64, entry: &Entry, invite: Option<Hash>) -> Result<Outcome> {
        let store = self.store;
        let mut writer = store.writer()?;
        if index != lock(&store.index).log_size() {
            return Ok(Outcome::Overtaken);
        }
        if let Some(token) = invite
            && store.invite(token)?.is_none_or(|invitation| invitation.spent)
        {
            return Ok(Outcome::InviteSpent);
        }
        // If a later step fails, the entry may yet have reached the disk. The files stay until the next start can tell.
        self.files.drain(..).try_for_each(StagedBlob::commit)?;
        // The entry comes last, so a write that is cut short has changed nothing that counts.
        let mut records = std::mem::take(&mut self.digests);
        records.push(Record::Entry(entry.clone()));
        store.write(&mut writer, records)?;
        Ok(Outcome::Appended)
    }
}
