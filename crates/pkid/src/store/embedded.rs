//! The store that needs no other service: sled for small records, and plain files for large ones.
//!
//! | under `DIR/store` | holds |
//! |---|---|
//! | `format` | the version of this layout, in decimal: `1` |
//! | `keys/FINGERPRINT` | a public key with its proof, in CBOR |
//! | `signatures/SHA256` | the signature of a rotation or revocation |
//! | `sled/` | a sled 0.34 database without compression, of which only the default tree is used |
//!
//! | sled key | value |
//! |---|---|
//! | `"c"` | nothing; it is written at creation, and a database without it is refused |
//! | `"e" ‖ u64(index)` | `Entry::to_bytes`; the indexes run from 0 without a gap |
//! | `"i" ‖ SHA-256(token)` | `u64(expires) ‖ u8(replace) ‖ u8(spent) ‖ id` |
//! | `"k" ‖ fingerprint` | the SHA-256 of that key's file |
//!
//! Those integers are big-endian, so that sled's order is the log's.
//!
//! A file is written, synced and renamed, and its directory synced, before its entry is written. sled's `flush` stops
//! at `sync_file_range`, which leaves the disk's cache and the file's size at risk, so `sync_all` on its file follows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};

use sled::Batch;
use swoosh_core::Fingerprint;
use swoosh_os::StagedFile;
use swoosh_registry::Hash;
use swoosh_registry::log::{Entry, Log};

use super::files::Files;
use super::{Blob, BlobName, Invitation, Outcome, Pending, Result, Store, StoreError, damaged};
use crate::lock;

const FORMAT: u64 = 1;
const CREATED: &[u8] = b"c";
const ENTRY: &[u8] = b"e";
const INVITE: &[u8] = b"i";
const DIGEST: &[u8] = b"k";
/// The log is read once, at the start. sled counts only payload here, and takes several times as much.
const CACHE_BYTES: u64 = 2 << 20;

pub(crate) struct Embedded {
    root: PathBuf,
    files: Files,
    db: sled::Db,
    db_file: File,
    writer: Mutex<()>,
    /// The number of durable entries.
    len: AtomicU64,
    /// After a failed write or sync, nobody knows what the disk holds until sled has recovered it.
    halted: AtomicBool,
    /// Locked while the store is open.
    _format: File,
}

struct Staged<'a> {
    store: &'a Embedded,
    files: Vec<StagedFile>,
    digests: Batch,
}

impl Embedded {
    pub(crate) fn create(root: &Path) -> Result<Self> {
        fs::create_dir(root)?;
        let format = StagedFile::new(&root.join("format"), 0o644, false)?;
        writeln!(format.file(), "{FORMAT}")?;
        format.commit()?;
        let store = Self::start(root, File::open(root.join("format"))?)?;
        store.db.insert(CREATED, &[])?;
        store.sync()?;
        Ok(store)
    }

    /// Never makes a database: an empty log under an old key would be a rollback.
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let format = match File::open(root.join("format")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Err(damaged("store/format is missing")),
            format => format?,
        };
        match swoosh_os::text(&swoosh_os::read_bounded(format.try_clone()?, 64)?).trim().parse() {
            Ok(FORMAT) => {}
            Ok(other) => return Err(StoreError::Format(other)),
            Err(_) => return Err(damaged("store/format does not hold a number")),
        }
        if !root.join("sled/db").try_exists()? {
            return Err(damaged("store/sled/db is missing"));
        }
        let store = Self::start(root, format)?;
        // sled takes a wiped file for a new database.
        if store.db.contains_key(CREATED)? { Ok(store) } else { Err(damaged("store/sled has lost its records")) }
    }

    fn start(root: &Path, format: File) -> Result<Self> {
        format.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => StoreError::Locked,
            fs::TryLockError::Error(cause) => cause.into(),
        })?;
        let path = root.join("sled");
        let db = sled::Config::new().path(&path).cache_capacity(CACHE_BYTES).flush_every_ms(None).open()?;
        let last = db.range(entry_key(0)..=entry_key(u64::MAX)).keys().next_back().transpose()?;
        let len = last.and_then(|key| key.last_chunk().copied()).map_or(0, |index| u64::from_be_bytes(index) + 1);
        let store = Self {
            root: root.into(),
            files: Files::open(root)?,
            db,
            db_file: File::open(path.join("db"))?,
            writer: Mutex::default(),
            len: len.into(),
            halted: false.into(),
            _format: format,
        };
        // A daemon that was killed may have left entries that only the page cache holds. They are about to be signed.
        store.sync()?;
        [&path.join("conf"), &path, root].into_iter().try_for_each(|path| File::open(path)?.sync_all())?;
        Ok(store)
    }

    fn writer(&self) -> Result<MutexGuard<'_, ()>> {
        let writer = lock(&self.writer);
        if self.halted.load(SeqCst) { Err(StoreError::Halted) } else { Ok(writer) }
    }

    fn write(&self, _writer: &MutexGuard<'_, ()>, batch: Batch) -> Result<()> {
        let written = self.db.apply_batch(batch).map_err(StoreError::from).and_then(|()| self.sync());
        written.inspect_err(|_| self.halted.store(true, SeqCst))
    }

    fn stage(&self, blobs: &[Blob]) -> Result<Staged<'_>> {
        let mut staged = Staged { store: self, files: Vec::new(), digests: Batch::default() };
        for blob in blobs {
            staged.files.push(self.files.stage(blob)?);
            if let BlobName::Key(fingerprint) = blob.name {
                staged.digests.insert(digest_key(fingerprint), &Hash::of(&blob.bytes).0);
            }
        }
        Ok(staged)
    }

    fn sync(&self) -> Result<()> {
        self.db.flush()?;
        Ok(self.db_file.sync_all()?)
    }
}

impl Store for Embedded {
    fn is_shared(&self) -> bool {
        false
    }

    fn entries_from(&self, index: u64, count: usize) -> Result<Vec<Entry>> {
        let mut records = self.db.range(entry_key(index)..);
        let read = |index| {
            let record = records.next().transpose()?.filter(|(key, _)| *key == entry_key(index));
            let entry = record.and_then(|(_, value)| Entry::from_bytes(&value));
            entry.ok_or_else(|| damaged(format!("entry {index} is missing or unreadable")))
        };
        (index..self.len.load(SeqCst)).take(count).map(read).collect()
    }

    fn begin(&self, blobs: Vec<Blob>) -> Result<Box<dyn Pending + '_>> {
        Ok(Box::new(self.stage(&blobs)?))
    }

    fn import(&self, first_index: u64, entries: &[Entry]) -> Result<()> {
        let writer = self.writer()?;
        if first_index != self.len.load(SeqCst) {
            return Err(StoreError::Misplaced);
        }
        let mut batch = Batch::default();
        (first_index..).zip(entries).for_each(|(index, entry)| batch.insert(entry_key(index), entry.to_bytes()));
        self.write(&writer, batch)?;
        self.len.store(first_index + entries.len() as u64, SeqCst);
        Ok(())
    }

    fn blob(&self, name: BlobName) -> Result<Option<Vec<u8>>> {
        let recorded = match name {
            BlobName::Key(fingerprint) => self.db.get(digest_key(fingerprint))?,
            BlobName::Signature(_) => None,
        };
        self.files.read(name)?.map(|bytes| name.check(bytes, recorded.as_deref())).transpose()
    }

    fn key_start(&self, fingerprint: Fingerprint, len: usize) -> Result<Option<Vec<u8>>> {
        Ok(self.files.read_start(BlobName::Key(fingerprint), len)?)
    }

    fn repair(&self, blob: Blob) -> Result<()> {
        let Staged { files, digests, .. } = self.stage(&[blob])?;
        let writer = self.writer()?;
        files.into_iter().try_for_each(StagedFile::commit)?;
        self.write(&writer, digests)
    }

    fn invite(&self, token: Hash) -> Result<Option<Invitation>> {
        self.db.get(invite_key(token))?.map(|value| decode(&value)).transpose()
    }

    fn add_invites(&self, invites: &[(Hash, Invitation)]) -> Result<()> {
        let mut batch = Batch::default();
        invites.iter().for_each(|(token, invitation)| batch.insert(invite_key(*token), encode(invitation)));
        self.write(&self.writer()?, batch)
    }

    fn free_bytes(&self) -> Result<u64> {
        if self.halted.load(SeqCst) {
            return Err(StoreError::Halted);
        }
        let disk = rustix::fs::statvfs(&self.root).map_err(io::Error::from)?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    fn tidy(&self, log: &Log, now: u64) -> Result<()> {
        self.files.sweep(log)?;
        for record in self.db.scan_prefix(INVITE) {
            let (key, value) = record?;
            // This needs no sync: an invite that comes back is still expired.
            if decode(&value)?.expires <= now {
                self.db.remove(key)?;
            }
        }
        Ok(())
    }
}

impl Pending for Staged<'_> {
    fn append(&mut self, index: u64, entry: &Entry, invite: Option<Hash>) -> Result<Outcome> {
        let writer = self.store.writer()?;
        if index != self.store.len.load(SeqCst) {
            return Ok(Outcome::Overtaken);
        }
        let mut batch = self.digests.clone();
        batch.insert(entry_key(index), entry.to_bytes());
        if let Some(token) = invite {
            let Some(open) = self.store.invite(token)?.filter(|invitation| !invitation.spent) else {
                return Ok(Outcome::InviteSpent);
            };
            batch.insert(invite_key(token), encode(&Invitation { spent: true, ..open }));
        }
        // If a later step fails, the entry may yet have reached the disk. The files stay until `tidy` can tell.
        self.files.drain(..).try_for_each(StagedFile::commit)?;
        self.store.write(&writer, batch)?;
        self.store.len.store(index + 1, SeqCst);
        Ok(Outcome::Appended)
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(cause) => cause.into(),
            other => damaged(other.to_string()),
        }
    }
}

fn entry_key(index: u64) -> Vec<u8> {
    [ENTRY, &index.to_be_bytes()].concat()
}

fn digest_key(fingerprint: Fingerprint) -> Vec<u8> {
    [DIGEST, fingerprint.as_bytes()].concat()
}

fn invite_key(token: Hash) -> Vec<u8> {
    [INVITE, &token.0].concat()
}

fn encode(Invitation { id, expires, replace, spent }: &Invitation) -> Vec<u8> {
    [&expires.to_be_bytes()[..], &[u8::from(*replace), u8::from(*spent)], id.as_str().as_bytes()].concat()
}

fn decode(value: &[u8]) -> Result<Invitation> {
    let parse = || {
        let (expires, [replace, spent, id @ ..]) = value.split_first_chunk()? else { return None };
        let id = str::from_utf8(id).ok()?.parse().ok()?;
        Some(Invitation { id, expires: u64::from_be_bytes(*expires), replace: *replace == 1, spent: *spent != 0 })
    };
    parse().ok_or_else(|| damaged("an invite is unreadable"))
}
