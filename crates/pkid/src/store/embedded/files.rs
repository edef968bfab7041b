//! Keys and signatures as immutable files, each named by its hash and kept twice.
//!
//! The main copy is synced before its entry. The spare is not synced, so it costs a write no waiting. If a power cut takes
//! it, the next start makes it again.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use swoosh_os::{STAGED_PREFIX, StagedFile};
use swoosh_registry::Hash;
use tempfile::NamedTempFile;

use super::directory::{Directory, MODE, failed};
use crate::store::{Blob, BlobName, Result, StoreError};

/// What comes before the name of a main copy, and before that of a spare.
const MAIN: &str = "";
const SPARE: &str = "spare/";
const KEYS: &str = "keys";
const SIGNATURES: &str = "signatures";

pub(super) struct Files {
    directory: Directory,
}

/// Both copies of a file, under temporary names.
pub(super) struct StagedBlob {
    main: StagedFile,
    spare: NamedTempFile,
    spare_path: PathBuf,
}

/// The state of one copy of a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Condition {
    Sound,
    Missing,
    Damaged,
}

/// What the two copies of a file hold.
pub(crate) struct Inspection {
    name: BlobName,
    /// The content, if either copy is sound.
    bytes: Option<Vec<u8>>,
    main: Condition,
    pub(crate) spare: Condition,
}

impl Files {
    pub(super) fn new(directory: Directory) -> Self {
        Self { directory }
    }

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
        let spare = write_spare().map_err(failed(&folder))?;
        Ok(StagedBlob { main, spare, spare_path: self.directory.path(&file_name(SPARE, blob.name)) })
    }

    /// Reads a file whose SHA-256 is `digest`. If that takes the spare, the main copy is mended on the way.
    pub(super) fn read(&self, name: BlobName, digest: Option<Hash>) -> Result<Option<Vec<u8>>> {
        if let (_, Some(bytes)) = self.read_copy(MAIN, name, digest)? {
            return Ok(Some(bytes));
        }
        let inspection = self.inspect(name, digest)?;
        if let Err(error) = self.mend(&inspection) {
            tracing::error!("cannot mend the file of {name}: {error}");
        }
        inspection.into_bytes()
    }

    /// Up to `len` bytes from the start of a file, unchecked.
    pub(super) fn read_start(&self, name: BlobName, len: usize) -> Result<Option<Vec<u8>>> {
        match self.directory.read(&file_name(MAIN, name), len as u64)? {
            None => self.directory.read(&file_name(SPARE, name), len as u64),
            start => Ok(start),
        }
    }

    pub(super) fn inspect(&self, name: BlobName, digest: Option<Hash>) -> Result<Inspection> {
        let (main, main_bytes) = self.read_copy(MAIN, name, digest)?;
        let (spare, spare_bytes) = self.read_copy(SPARE, name, digest)?;
        Ok(Inspection { name, bytes: main_bytes.or(spare_bytes), main, spare })
    }

    /// Writes a copy that is not sound afresh, if the other is sound.
    pub(super) fn mend(&self, inspection: &Inspection) -> Result<()> {
        let Some(bytes) = &inspection.bytes else { return Ok(()) };
        let place = match (inspection.main, inspection.spare) {
            (Condition::Sound, Condition::Sound) => return Ok(()),
            (Condition::Sound, _) => SPARE,
            _ => MAIN,
        };
        if let Some(flaw) = inspection.flaw() {
            tracing::error!("{flaw}; nothing is lost, and it is being mended from its other copy");
        }
        let staged = self.stage_durably(place, inspection.name, bytes)?;
        staged.commit().map_err(failed(&file_name(place, inspection.name)))
    }

    /// The files that have a main copy, sound or not.
    pub(super) fn stored(&self) -> Result<Vec<BlobName>> {
        let mut stored = Vec::new();
        for kind in [KEYS, SIGNATURES] {
            stored.extend(self.directory.list(kind)?.iter().filter_map(|file| parse_name(kind, file)));
        }
        Ok(stored)
    }

    /// Removes temporary files, and moves aside those that are not `named`. It leaves what the daemon cannot have made.
    pub(super) fn sweep(&self, named: &HashSet<BlobName>) -> Result<()> {
        for (place, kind) in [(MAIN, KEYS), (MAIN, SIGNATURES), (SPARE, KEYS), (SPARE, SIGNATURES)] {
            for file in self.directory.list(&format!("{place}{kind}"))? {
                let path = format!("{place}{kind}/{file}");
                if file.starts_with(STAGED_PREFIX) {
                    fs::remove_file(self.directory.path(&path)).map_err(failed(&path))?;
                } else if parse_name(kind, &file).is_some_and(|name| !named.contains(&name)) {
                    tracing::warn!("the log does not name store/{path}, as after a write that did not finish");
                    self.directory.move_aside(&path)?;
                }
            }
        }
        Ok(())
    }

    /// The state of one copy, and its content if it is sound.
    fn read_copy(&self, place: &str, name: BlobName, digest: Option<Hash>) -> Result<(Condition, Option<Vec<u8>>)> {
        Ok(match self.directory.read(&file_name(place, name), swoosh_core::MAX_FILE_LEN as u64 + 1)? {
            None => (Condition::Missing, None),
            Some(bytes) if Some(Hash::of(&bytes)) == digest => (Condition::Sound, Some(bytes)),
            Some(_) => (Condition::Damaged, None),
        })
    }

    /// Writes and syncs one copy under a temporary name.
    fn stage_durably(&self, place: &str, name: BlobName, bytes: &[u8]) -> Result<StagedFile> {
        let folder = self.make_folder(place, name)?;
        let write = || -> io::Result<_> {
            let staged = StagedFile::new(&self.directory.path(&file_name(place, name)), MODE, true)?;
            staged.file().write_all(bytes)?;
            staged.file().sync_all()?;
            Ok(staged)
        };
        write().map_err(failed(&folder))
    }

    /// Makes the folder for a copy unless it exists, and gives its name.
    fn make_folder(&self, place: &str, name: BlobName) -> Result<String> {
        let folder = format!("{place}{}", kind(name));
        if !self.directory.path(&folder).is_dir() {
            fs::create_dir_all(self.directory.path(&folder)).map_err(failed(&folder))?;
            self.directory.sync("")?;
        }
        Ok(folder)
    }
}

impl StagedBlob {
    pub(super) fn commit(self) -> Result<()> {
        self.main.commit()?;
        self.spare.persist(&self.spare_path).map_err(io::Error::from)?;
        Ok(())
    }
}

impl Inspection {
    /// Names a bad copy that the other makes up for. A missing spare is no flaw, since it may be yet to be made.
    pub(crate) fn flaw(&self) -> Option<String> {
        let (place, state) = match (self.main, self.spare) {
            (Condition::Missing, Condition::Sound) => (MAIN, "missing"),
            (Condition::Damaged, Condition::Sound) => (MAIN, "damaged"),
            (Condition::Sound, Condition::Damaged) => (SPARE, "damaged"),
            _ => return None,
        };
        Some(format!("store/{} is {state}", file_name(place, self.name)))
    }

    /// The answer of [`Store::blob`](crate::store::Store::blob).
    pub(crate) fn into_bytes(self) -> Result<Option<Vec<u8>>> {
        match self.bytes {
            None if [self.main, self.spare].contains(&Condition::Damaged) => Err(StoreError::BadFile(self.name)),
            bytes => Ok(bytes),
        }
    }
}

fn kind(name: BlobName) -> &'static str {
    match name {
        BlobName::Key(_) => KEYS,
        BlobName::Signature(_) => SIGNATURES,
    }
}

fn file_name(place: &str, name: BlobName) -> String {
    match name {
        BlobName::Key(fingerprint) => format!("{place}{KEYS}/{fingerprint}"),
        BlobName::Signature(hash) => format!("{place}{SIGNATURES}/{hash}"),
    }
}

/// What a file in the folder `kind` holds, going by its name.
fn parse_name(kind: &str, file: &str) -> Option<BlobName> {
    let hash: Hash = file.parse().ok()?;
    Some(if kind == KEYS { BlobName::Key(hash.0.into()) } else { BlobName::Signature(hash) })
}
