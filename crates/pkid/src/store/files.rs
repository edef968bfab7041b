//! Keys and signatures as immutable files, each named by its hash.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use swoosh_os::StagedFile;
use swoosh_registry::Hash;
use swoosh_registry::log::Log;

use super::{Blob, BlobName};

pub(crate) struct Files {
    keys: PathBuf,
    signatures: PathBuf,
}

impl Files {
    /// The caller syncs `root`.
    pub(crate) fn open(root: &Path) -> io::Result<Self> {
        let files = Self { keys: root.join("keys"), signatures: root.join("signatures") };
        fs::create_dir_all(&files.keys)?;
        fs::create_dir_all(&files.signatures)?;
        Ok(files)
    }

    /// Writes and syncs the file under a temporary name.
    pub(super) fn stage(&self, blob: &Blob) -> io::Result<StagedFile> {
        let staged = StagedFile::new(&self.path(blob.name), 0o644, true)?;
        staged.file().write_all(&blob.bytes)?;
        staged.file().sync_all()?;
        Ok(staged)
    }

    pub(crate) fn read(&self, name: BlobName) -> io::Result<Option<Vec<u8>>> {
        match File::open(self.path(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            // These bytes are public, so they are taken out of the buffer that would wipe them.
            file => Ok(Some(std::mem::take(&mut *swoosh_os::read_bounded(file?, swoosh_core::MAX_FILE_LEN)?))),
        }
    }

    /// Up to `len` bytes from the start of a file.
    pub(super) fn read_start(&self, name: BlobName, len: usize) -> io::Result<Option<Vec<u8>>> {
        let file = match File::open(self.path(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let mut start = Vec::with_capacity(len);
        file.take(len as u64).read_to_end(&mut start)?;
        Ok(Some(start))
    }

    /// Removes temporary files, and files whose entry was never written.
    pub(super) fn sweep(&self, log: &Log) -> io::Result<()> {
        let signatures = crate::contents::signatures(log);
        sweep(&self.keys, |hash| log.owner(hash.0.into()).is_some())?;
        sweep(&self.signatures, |hash| signatures.contains(&hash))
    }

    fn path(&self, name: BlobName) -> PathBuf {
        match name {
            BlobName::Key(fingerprint) => self.keys.join(fingerprint.to_string()),
            BlobName::Signature(hash) => self.signatures.join(hash.to_string()),
        }
    }
}

/// Leaves alone any name that the daemon could not have made.
fn sweep(directory: &Path, is_logged: impl Fn(Hash) -> bool) -> io::Result<()> {
    for entry in directory.read_dir()? {
        let name = entry?.file_name();
        let text = name.to_string_lossy();
        if text.starts_with(".swoosh-") || text.parse().is_ok_and(|hash| !is_logged(hash)) {
            tracing::info!(?name, "removing the file of an unfinished write");
            fs::remove_file(directory.join(&name))?;
        }
    }
    Ok(())
}
