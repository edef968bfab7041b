//! The journal's second copy, in sled 0.34: frame number n is the value of the key `u64(n)`, big-endian.
//!
//! sled is handled as something that may fail in any way. It takes damage for a torn write and silently drops all that
//! follows, some damage makes it panic, and merely opening it writes. So its frames count only as far as their hashes
//! hold, it runs where a panic is contained, and code that must change nothing opens a temporary copy.

use std::any::Any;
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{Once, mpsc};
use std::thread;
use std::time::Duration;

use sled::{Batch, Db};
use swoosh_os::Unfinished;

use super::directory::{Directory, SLED, SLED_DB, io_error, is_bad_sector};
use super::journal::Journal;
use crate::error::StoreError;
use crate::store::Result;

/// The size of sled's cache. It is small, because sled is read only at the start, and uses several times this much memory.
const CACHE_BYTES: u64 = 2 << 20;
const FRAMES_PER_BATCH: usize = 4096;
/// Reading may take this long, and a second for each megabyte, before sled counts as stuck.
const BASE_READ_TIMEOUT: Duration = Duration::from_secs(60);
/// How the name of a snapshot ends while sled writes it. sled cannot open beside one that was left unfinished.
const UNFINISHED_SNAPSHOT: &str = ".generating";

thread_local! {
    /// Whether a panic on this thread is sled's, and will be reported as an error.
    static IS_IN_SLED: Cell<bool> = const { Cell::new(false) };
}

/// The store's sled database, open for appending.
pub(super) struct Mirror {
    db: Db,
    db_file: File,
    /// The number of frames that it holds.
    len: u64,
}

impl Mirror {
    /// Opens the store's sled, or makes an empty one, and also returns all that it holds.
    pub(super) fn open(directory: &Directory) -> Result<(Self, Journal)> {
        for name in directory.list(SLED)?.iter().filter(|name| name.ends_with(UNFINISHED_SNAPSHOT)) {
            fs::remove_file(directory.path(SLED).join(name)).map_err(io_error(SLED))?;
        }
        let (db, journal) = open_and_read(directory.path(SLED), |db| {
            let journal = read_journal(&db)?;
            Ok((db, journal))
        })?;
        for name in ["sled/conf", SLED, ""] {
            directory.sync(name)?;
        }
        let db_file = File::open(directory.path(SLED_DB)).map_err(io_error(SLED_DB))?;
        Ok((Self { db, db_file, len: journal.tip().records }, journal))
    }

    /// Adds the frames at the end of `journal` that the mirror lacks. They are durable only after [`sync`](Self::sync).
    pub(super) fn catch_up(&mut self, journal: &Journal) -> Result<()> {
        let first = journal.tip().records - journal.frames().count() as u64;
        let missing: Vec<_> = (first..).zip(journal.frames()).filter(|(number, _)| *number >= self.len).collect();
        contain_panics(|| {
            for frames in missing.chunks(FRAMES_PER_BATCH) {
                let mut batch = Batch::default();
                for (number, frame) in frames {
                    batch.insert(&number.to_be_bytes(), frame.bytes);
                }
                self.db.apply_batch(batch)?;
            }
            Ok(self.db.flush()?)
        })?;
        self.len = journal.tip().records;
        Ok(())
    }

    /// Makes the mirror durable. sled's own `flush` stops at `sync_file_range`, which covers neither the disk's cache nor
    /// the file's size.
    pub(super) fn sync(&self) -> Result<()> {
        self.db_file.sync_all().map_err(io_error(SLED_DB))
    }
}

/// Reads the frames that `db` holds, and checks their hashes.
pub(super) fn read_journal(db: &Db) -> Result<Journal> {
    let mut bytes = Vec::new();
    for (number, pair) in (0u64..).zip(db.iter()) {
        let (key, frame) = pair?;
        if key != number.to_be_bytes() {
            return Err(StoreError::damaged(format!("store/sled lacks record {number}")));
        }
        bytes.extend_from_slice(&frame);
    }
    let len = bytes.len();
    let journal = Journal::intact_prefix(bytes);
    if journal.as_bytes().len() < len {
        return Err(StoreError::damaged(format!("store/sled has a wrong hash in record {}", journal.tip().records)));
    }
    Ok(journal)
}

/// Runs `read` on a temporary copy of the store's sled, which itself stays as it is.
pub(super) fn read_temporary_copy<T: Send + 'static>(directory: &Directory, read: fn(&Db) -> Result<T>) -> Result<T> {
    let temporary = tempfile::Builder::new().prefix("swoosh-pkid-").tempdir().map_err(temp_dir_error)?;
    let path = temporary.path().to_owned();
    let _removed_by_a_signal = Unfinished::new(move || drop(fs::remove_dir_all(&path)));
    copy_database(directory, temporary.path())?;
    match open_and_read(temporary.path().into(), move |db| read(&db)) {
        // It is the temporary directory's disk that is full, not the registry's.
        Err(StoreError::DiskFull) => Err(temp_dir_error(ErrorKind::StorageFull.into())),
        result => result,
    }
}

/// Copies the files that sled reads into the empty directory `target`.
fn copy_database(directory: &Directory, target: &Path) -> Result<()> {
    fs::create_dir(target.join("blobs")).map_err(temp_dir_error)?;
    let mut names = directory.list(SLED)?;
    names.retain(|name| name == "db" || name == "conf" || name.starts_with("snap."));
    names.retain(|name| !name.ends_with(UNFINISHED_SNAPSHOT));
    names.extend(directory.list("sled/blobs")?.iter().map(|name| format!("blobs/{name}")));
    for name in names {
        // A running daemon may have removed it since.
        let Some(mut original) = directory.open(&format!("{SLED}/{name}"))? else { continue };
        let mut copy = File::create(target.join(&name)).map_err(temp_dir_error)?;
        match io::copy(&mut original, &mut copy) {
            Ok(_) => {}
            Err(cause) if is_bad_sector(&cause) => {
                return Err(StoreError::damaged(format!("store/sled/{name} cannot be read: {cause}")));
            }
            Err(cause) => return Err(temp_dir_error(cause)),
        }
    }
    Ok(())
}

fn temp_dir_error(cause: io::Error) -> StoreError {
    StoreError::TempDirUnusable { directory: std::env::temp_dir(), cause }
}

/// Opens the database at `path` and runs `read` on it, on a thread that is given up if it does not finish.
fn open_and_read<T: Send + 'static>(path: PathBuf, read: impl FnOnce(Db) -> Result<T> + Send + 'static) -> Result<T> {
    let megabytes = path.join("db").metadata().map_or(0, |file| file.len() >> 20);
    let timeout = BASE_READ_TIMEOUT + Duration::from_secs(megabytes);
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        // Nobody listens any more if it took too long.
        let _ = sender.send(contain_panics(|| read(open(&path)?)));
    })?;
    let stuck =
        |_| Err(StoreError::damaged(format!("store/sled could not be read within {} seconds", timeout.as_secs())));
    receiver.recv_timeout(timeout).unwrap_or_else(stuck)
}

fn open(path: &Path) -> sled::Result<Db> {
    sled::Config::new().path(path).cache_capacity(CACHE_BYTES).flush_every_ms(None).open()
}

/// Turns a panic of `work` into an error, in place of the usual message on standard error.
fn contain_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let usual_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_IN_SLED.get() {
                usual_hook(info);
            }
        }));
    });
    IS_IN_SLED.set(true);
    // A database that has panicked is never used again.
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_IN_SLED.set(false);
    outcome.unwrap_or_else(|payload| {
        Err(StoreError::damaged(format!("store/sled makes sled fail ({})", first_line(&*payload))))
    })
}

/// Returns the start of a panic's message.
fn first_line(payload: &(dyn Any + Send)) -> String {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
    message.chars().take_while(|character| !character.is_control()).take(120).collect()
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        use ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};

        match error {
            // Any other kind, such as an early end of file, can come from damage.
            sled::Error::Io(cause)
                if matches!(cause.kind(), StorageFull | QuotaExceeded | PermissionDenied | ReadOnlyFilesystem) =>
            {
                io_error(SLED)(cause)
            }
            sled::Error::Corruption { .. } => StoreError::damaged("store/sled fails its own checks"),
            other => {
                StoreError::damaged(format!("store/sled cannot be read ({})", swoosh_os::printable(&other.to_string())))
            }
        }
    }
}
