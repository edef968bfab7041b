//! The store's directory: the names in it, its lock, and moving things out of the way.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::error::StoreError;
use crate::store::Result;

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

    /// Fails if the store is missing. None is ever made in its place: an empty log under an old key would be a rollback.
    pub(super) fn check_exists(&self) -> Result<()> {
        if self.0.try_exists().map_err(io_error(""))? { Ok(()) } else { Err(StoreError::damaged("store/ is missing")) }
    }

    /// Locks the store against other daemons, until the returned files are closed.
    pub(super) fn lock(&self) -> Result<Vec<File>> {
        self.check_exists()?;
        let mut locks = vec![File::open(&self.0).map_err(io_error(""))?];
        // The first release locks only this file, which is therefore never replaced.
        locks.extend(self.open(FORMAT)?);
        for file in &locks {
            file.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => StoreError::Locked,
                TryLockError::Error(cause) => io_error("")(cause),
            })?;
        }
        Ok(locks)
    }

    /// Opens a file for reading, unless it is missing.
    pub(super) fn open(&self, name: &str) -> Result<Option<File>> {
        match File::open(self.path(name)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(io_error(name)),
        }
    }

    /// Reads up to `limit` bytes of a file, unless it is missing. A bad sector counts as the end of the file, which
    /// its hash then reveals.
    pub(super) fn read(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.open(name)? else { return Ok(None) };
        let len = file.metadata().map_err(io_error(name))?.len().min(limit);
        let mut bytes = Vec::with_capacity(len as usize);
        match file.take(len).read_to_end(&mut bytes) {
            Err(cause) if !is_bad_sector(&cause) => Err(io_error(name)(cause)),
            _ => Ok(Some(bytes)),
        }
    }

    /// Lists the names in a subdirectory. One that is missing has none.
    pub(super) fn list(&self, name: &str) -> Result<Vec<String>> {
        let entries = match self.path(name).read_dir() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(io_error(name))?,
        };
        entries.map(|entry| Ok(entry.map_err(io_error(name))?.file_name().to_string_lossy().into_owned())).collect()
    }

    /// Makes a file or directory durable as it is, if it exists. The empty name is the store's directory itself.
    pub(super) fn sync(&self, name: &str) -> Result<()> {
        let Some(file) = self.open(name)? else { return Ok(()) };
        match file.sync_all() {
            // These come from media that cannot be written, and so have nothing to sync.
            Err(cause) if matches!(cause.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::InvalidInput) => Ok(()),
            synced => synced.map_err(io_error(name)),
        }
    }

    /// Moves a file or directory into `aside/`, if it exists, and replaces nothing there.
    pub(super) fn move_aside(&self, name: &str) -> Result<()> {
        if self.path(name).symlink_metadata().is_err() {
            return Ok(());
        }
        fs::create_dir_all(self.path(ASIDE)).map_err(io_error(ASIDE))?;
        let stem = format!("{ASIDE}/{}", name.replace('/', "-"));
        let mut numbered = (1u64..).map(|number| format!("{stem}.{number}"));
        let target = numbered.find(|target| !self.path(target).exists()).expect("a directory is finite");
        fs::rename(self.path(name), self.path(&target)).map_err(io_error(name))?;
        tracing::warn!("moved store/{name} to store/{target}");
        Ok(())
    }

    pub(super) fn free_bytes(&self) -> Result<u64> {
        let disk = rustix::fs::statvfs(&self.0).map_err(io::Error::from)?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}

/// Returns a function for `map_err` whose error names the file `store/{name}`.
pub(super) fn io_error(name: &str) -> impl Fn(io::Error) -> StoreError {
    move |cause| io::Error::new(cause.kind(), format!("store/{name}: {cause}")).into()
}

pub(super) fn is_bad_sector(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(rustix::io::Errno::IO.raw_os_error())
}
