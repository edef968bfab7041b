//! Keys and signatures as immutable files, each named by its hash and kept twice.
//!
//! The main copy is synced before its entry. The spare is not synced, so no write waits for it. If a power cut loses
//! it, the next start makes it again.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use swoosh_os::{STAGED_PREFIX, StagedFile};
use swoosh_registry::Hash;
use tempfile::NamedTempFile;

use super::directory::{Directory, MODE, io_error};
use crate::blob::{Blob, BlobName};
use crate::error::StoreError;
use crate::store::Result;

/// The start of the path of a main copy.
const MAIN: &str = "";
/// The start of the path of a spare copy.
const SPARE: &str = "spare/";
const KEYS: &str = "keys";
const SIGNATURES: &str = "signatures";

/// The folders `keys` and `signatures`, and their spares.
pub(super) struct BlobFiles {
    directory: Directory,
}

/// Both copies of a blob, under temporary names.
pub(super) struct StagedBlob {
    main: StagedFile,
    spare: NamedTempFile,
    spare_path: PathBuf,
}

/// The state of one copy of a blob.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CopyState {
    Intact,
    Missing,
    Damaged,
}

/// The result of reading both copies of a blob.
pub(crate) struct Inspection {
    name: BlobName,
    /// The content, if either copy is intact.
    bytes: Option<Vec<u8>>,
    main: CopyState,
    pub(crate) spare: CopyState,
}

impl BlobFiles {
    pub(super) fn new(directory: Directory) -> Self {
        Self { directory }
    }

    /// Writes both copies of a blob under temporary names, and syncs the main one.
    pub(super) fn stage(&self, blob: &Blob) -> Result<StagedBlob> {
        let main = self.stage_durably(MAIN, blob.name, &blob.bytes)?;
        let folder = self.make_folder(SPARE, blob.name)?;
        let write_spare = || -> io::Result<_> {
            let mut builder = tempfile::Builder::new();
            builder.prefix(STAGED_PREFIX).permissions(Permissions::from_mode(MODE));
            let spare = builder.tempfile_in(self.directory.path(&folder))?;
            spare.as_file().write_all(&blob.bytes)?;
            Ok(spare)
        };
        let spare = write_spare().map_err(io_error(&folder))?;
        Ok(StagedBlob { main, spare, spare_path: self.directory.path(&file_name(SPARE, blob.name)) })
    }

    /// Reads a blob whose SHA-256 must be `digest`. If only the spare is intact, it also repairs the main copy.
    pub(super) fn read(&self, name: BlobName, digest: Option<Hash>) -> Result<Option<Vec<u8>>> {
        if let (_, Some(bytes)) = self.read_copy(MAIN, name, digest)? {
            return Ok(Some(bytes));
        }
        let inspection = self.inspect(name, digest)?;
        if let Err(error) = self.repair(&inspection) {
            tracing::error!("cannot mend the file of {name}: {error}");
        }
        inspection.into_bytes()
    }

    /// Reads up to `len` bytes from the start of a blob, unchecked.
    pub(super) fn read_prefix(&self, name: BlobName, len: usize) -> Result<Option<Vec<u8>>> {
        match self.directory.read(&file_name(MAIN, name), len as u64)? {
            None => self.directory.read(&file_name(SPARE, name), len as u64),
            start => Ok(start),
        }
    }

    /// Reads both copies of a blob, and compares each with `digest`.
    pub(super) fn inspect(&self, name: BlobName, digest: Option<Hash>) -> Result<Inspection> {
        let (main, main_bytes) = self.read_copy(MAIN, name, digest)?;
        let (spare, spare_bytes) = self.read_copy(SPARE, name, digest)?;
        Ok(Inspection { name, bytes: main_bytes.or(spare_bytes), main, spare })
    }

    /// Rewrites a copy that is missing or damaged, if the other is intact.
    pub(super) fn repair(&self, inspection: &Inspection) -> Result<()> {
        let Some(bytes) = &inspection.bytes else { return Ok(()) };
        let prefix = match (inspection.main, inspection.spare) {
            (CopyState::Intact, CopyState::Intact) => return Ok(()),
            (CopyState::Intact, _) => SPARE,
            _ => MAIN,
        };
        if let Some(problem) = inspection.repairable_problem() {
            tracing::error!("{problem}; nothing is lost, and it is being mended from its other copy");
        }
        let staged = self.stage_durably(prefix, inspection.name, bytes)?;
        staged.commit().map_err(io_error(&file_name(prefix, inspection.name)))
    }

    /// Lists the blobs that have a main copy, intact or not.
    pub(super) fn list(&self) -> Result<Vec<BlobName>> {
        let mut stored = Vec::new();
        for subfolder in [KEYS, SIGNATURES] {
            stored.extend(self.directory.list(subfolder)?.iter().filter_map(|file| parse_name(subfolder, file)));
        }
        Ok(stored)
    }

    /// Removes temporary files, and moves aside the blobs that are not `referenced`. It leaves files with other names.
    pub(super) fn remove_strays(&self, referenced: &HashSet<BlobName>) -> Result<()> {
        for (prefix, subfolder) in [(MAIN, KEYS), (MAIN, SIGNATURES), (SPARE, KEYS), (SPARE, SIGNATURES)] {
            for file in self.directory.list(&format!("{prefix}{subfolder}"))? {
                let path = format!("{prefix}{subfolder}/{file}");
                if file.starts_with(STAGED_PREFIX) {
                    fs::remove_file(self.directory.path(&path)).map_err(io_error(&path))?;
                } else if parse_name(subfolder, &file).is_some_and(|name| !referenced.contains(&name)) {
                    tracing::warn!("the log does not name store/{path}, as after a write that did not finish");
                    self.directory.move_aside(&path)?;
                }
            }
        }
        Ok(())
    }

    /// Returns the state of one copy, and its content if it is intact.
    fn read_copy(&self, prefix: &str, name: BlobName, digest: Option<Hash>) -> Result<(CopyState, Option<Vec<u8>>)> {
        Ok(match self.directory.read(&file_name(prefix, name), swoosh_core::MAX_FILE_LEN as u64 + 1)? {
            None => (CopyState::Missing, None),
            Some(bytes) if Some(Hash::of(&bytes)) == digest => (CopyState::Intact, Some(bytes)),
            Some(_) => (CopyState::Damaged, None),
        })
    }

    /// Writes and syncs one copy under a temporary name.
    fn stage_durably(&self, prefix: &str, name: BlobName, bytes: &[u8]) -> Result<StagedFile> {
        let folder = self.make_folder(prefix, name)?;
        let write = || -> io::Result<_> {
            let staged = StagedFile::new(&self.directory.path(&file_name(prefix, name)), MODE, true)?;
            staged.file().write_all(bytes)?;
            staged.file().sync_all()?;
            Ok(staged)
        };
        write().map_err(io_error(&folder))
    }

    /// Makes the folder for a copy unless it exists, and returns its name.
    fn make_folder(&self, prefix: &str, name: BlobName) -> Result<String> {
        let folder = format!("{prefix}{}", subfolder(name));
        if !self.directory.path(&folder).is_dir() {
            fs::create_dir_all(self.directory.path(&folder)).map_err(io_error(&folder))?;
            self.directory.sync("")?;
        }
        Ok(folder)
    }
}

impl StagedBlob {
    /// Gives both copies their real names.
    pub(super) fn commit(self) -> Result<()> {
        self.main.commit()?;
        self.spare.persist(&self.spare_path).map_err(io::Error::from)?;
        Ok(())
    }
}

impl Inspection {
    /// Describes a bad copy that can be repaired from the other. A missing spare does not count: it may be yet to be made.
    pub(crate) fn repairable_problem(&self) -> Option<String> {
        let (prefix, state) = match (self.main, self.spare) {
            (CopyState::Missing, CopyState::Intact) => (MAIN, "missing"),
            (CopyState::Damaged, CopyState::Intact) => (MAIN, "damaged"),
            (CopyState::Intact, CopyState::Damaged) => (SPARE, "damaged"),
            _ => return None,
        };
        Some(format!("store/{} is {state}", file_name(prefix, self.name)))
    }

    /// Returns the content, as [`Store::blob`](crate::store::Store::blob) does.
    pub(crate) fn into_bytes(self) -> Result<Option<Vec<u8>>> {
        match self.bytes {
            None if [self.main, self.spare].contains(&CopyState::Damaged) => Err(StoreError::DamagedBlob(self.name)),
            bytes => Ok(bytes),
        }
    }
}

fn subfolder(name: BlobName) -> &'static str {
    match name {
        BlobName::Key(_) => KEYS,
        BlobName::Signature(_) => SIGNATURES,
    }
}

fn file_name(prefix: &str, name: BlobName) -> String {
    match name {
        BlobName::Key(fingerprint) => format!("{prefix}{KEYS}/{fingerprint}"),
        BlobName::Signature(hash) => format!("{prefix}{SIGNATURES}/{hash}"),
    }
}

/// Returns the name of the blob that `file` in `subfolder` holds, or `None` if no blob has such a file.
fn parse_name(subfolder: &str, file: &str) -> Option<BlobName> {
    let hash: Hash = file.parse().ok()?;
    Some(if subfolder == KEYS { BlobName::Key(hash.0.into()) } else { BlobName::Signature(hash) })
}
