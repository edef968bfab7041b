//! The store's directory: the names in it, its lock, and moving things out of the way.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::store::{Result, StoreError, damaged};

pub(super) const FORMAT: &str = "format";
pub(super) const HEAD: &str = "head";
pub(super) const JOURNAL: &str = "journal";
pub(super) const SLED: &str = "sled";
pub(super) const SLED_DB: &str = "sled/db";
const ASIDE: &str = "aside";

/// The mode of every file, before the umask. None holds a secret.
pub(super) const MODE: u32 = 0o644;

/// `DIR/store`. Its methods take names relative to it.
#[derive(Clone)]
pub(super) struct Directory(PathBuf);

impl Directory {
    pub(super) fn new(root: &Path) -> Self {
        Self(root.into())
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Refuses a store that is not there. None is ever made in its place: an empty log under an old key is a rollback.
    pub(super) fn check_exists(&self) -> Result<()> {
        if self.0.try_exists().map_err(failed(""))? { Ok(()) } else { Err(damaged("store/ is missing")) }
    }

    /// Keeps other daemons out for as long as the result lives.
    pub(super) fn lock(&self) -> Result<Vec<File>> {
        self.check_exists()?;
        let mut locks = vec![File::open(&self.0).map_err(failed(""))?];
        // The first release locks only this file, which is therefore never replaced.
        locks.extend(self.open(FORMAT)?);
        for file in &locks {
            file.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => StoreError::Locked,
                TryLockError::Error(cause) => failed("")(cause),
            })?;
        }
        Ok(locks)
    }

    /// Opens a file for reading, unless it is missing.
    pub(super) fn open(&self, name: &str) -> Result<Option<File>> {
        match File::open(self.path(name)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(failed(name)),
        }
    }

    /// Reads up to `limit` bytes of a file, unless it is missing. A bad sector ends the file, for a checksum to notice.
    pub(super) fn read(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.open(name)? else { return Ok(None) };
        let len = file.metadata().map_err(failed(name))?.len().min(limit);
        let mut bytes = Vec::with_capacity(len as usize);
        match file.take(len).read_to_end(&mut bytes) {
            Err(cause) if !is_bad_sector(&cause) => Err(failed(name)(cause)),
            _ => Ok(Some(bytes)),
        }
    }

    /// The names in a subdirectory. One that is missing has none.
    pub(super) fn list(&self, name: &str) -> Result<Vec<String>> {
        let entries = match self.path(name).read_dir() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(failed(name))?,
        };
        entries.map(|entry| Ok(entry.map_err(failed(name))?.file_name().to_string_lossy().into_owned())).collect()
    }

    /// Makes a file or directory durable as it is, if it exists. The empty name is the store's directory itself.
    pub(super) fn sync(&self, name: &str) -> Result<()> {
        let Some(file) = self.open(name)? else { return Ok(()) };
        match file.sync_all() {
            // These come from media that cannot be written, and so have nothing to sync.
            Err(cause) if matches!(cause.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::InvalidInput) => Ok(()),
            synced => synced.map_err(failed(name)),
        }
    }

    /// Moves a file or directory into `aside/`, if it exists, and replaces nothing there.
    pub(super) fn move_aside(&self, name: &str) -> Result<()> {
        if self.path(name).symlink_metadata().is_err() {
            return Ok(());
        }
        fs::create_dir_all(self.path(ASIDE)).map_err(failed(ASIDE))?;
        let stem = format!("{ASIDE}/{}", name.replace('/', "-"));
        let mut numbered = (1u64..).map(|number| format!("{stem}.{number}"));
        let target = numbered.find(|target| !self.path(target).exists()).expect("a directory is finite");
        fs::rename(self.path(name), self.path(&target)).map_err(failed(name))?;
        tracing::warn!("moved store/{name} to store/{target}");
        Ok(())
    }

    pub(super) fn free_bytes(&self) -> Result<u64> {
        let disk = rustix::fs::statvfs(&self.0).map_err(io::Error::from)?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}

/// For `map_err`: names the file that an error is about.
pub(super) fn failed(name: &str) -> impl Fn(io::Error) -> StoreError {
    move |cause| io::Error::new(cause.kind(), format!("store/{name}: {cause}")).into()
}

pub(super) fn is_bad_sector(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(rustix::io::Errno::IO.raw_os_error())
}
