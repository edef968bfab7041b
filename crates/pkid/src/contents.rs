//! All that a registry holds, read whether or not its daemon runs, and verified file by file.
//!
//! The log only grows and its files never change, so one head and what it names are a consistent snapshot.

use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use swoosh_core::{Fingerprint, Malformed, UnprovenKey};
use swoosh_registry::archive::newer_key_format;
use swoosh_registry::log::Log;

use crate::error::{Result, note};
use crate::home::Home;
use crate::ledger;
use crate::store::{self, Blob, BlobName, Condition, Snapshot, Store, StoreError, named_files};

pub(crate) struct Contents {
    pub(crate) log: Log,
    source: Source,
}

enum Source {
    Database(Arc<dyn Store>),
    Disk(Box<Snapshot>),
}

/// What a run over a registry's files has met.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) sound: usize,
    /// Damaged files and missing keys.
    pub(crate) faults: usize,
    /// Those, and missing signatures.
    pub(crate) left_out: Vec<BlobName>,
    /// Damaged or missing files of the embedded store that others make up for.
    pub(crate) flaws: usize,
    /// Files of the embedded store whose spare copy is yet to be made.
    pub(crate) without_spare: usize,
    /// Keys that are as they were stored, but have a suite or version that this release does not know.
    pub(crate) newer_keys: usize,
}

/// Why a key or a signature did not verify.
pub(crate) enum FileFault {
    Damaged(String),
    Newer(Malformed),
}

impl Contents {
    /// Changes nothing in the store.
    pub(crate) fn open(home: &Home) -> Result<Self> {
        if home.database()?.is_some() {
            let store = store::open(home)?;
            return Ok(Self { log: ledger::read_log(&store)?, source: Source::Database(store) });
        }
        let snapshot = Snapshot::take(&home.store())?;
        let mut log = Log::default();
        ledger::append_stored(&mut log, snapshot.entries())?;
        Ok(Self { log, source: Source::Disk(snapshot.into()) })
    }

    /// Why the log's second copy could not be checked, if that is so.
    pub(crate) fn into_unchecked(self) -> Option<StoreError> {
        match self.source {
            Source::Database(_) => None,
            Source::Disk(snapshot) => snapshot.mirror_unchecked,
        }
    }

    /// Passes on each file that the log names and that has a sound copy, keys first. It reports all that is not sound.
    pub(crate) fn each_file(&self, mut take: impl FnMut(Blob) -> Result<()>) -> Result<Findings> {
        let mut findings = Findings::default();
        if let Source::Disk(snapshot) = &self.source {
            snapshot.flaws.iter().for_each(note);
            snapshot.caveat.iter().for_each(note);
            findings.flaws = snapshot.flaws.len();
        }
        let names = named_files(self.log.entries());
        let bar = progress(ProgressBar::new(names.len() as u64), "{pos}/{len} files {wide_bar} {eta}");
        for name in bar.wrap_iter(names.into_iter()) {
            let report = |finding: &str| bar.suspend(|| note(format_args!("{} {finding}", self.describe(name))));
            let fault = match (name, self.read(name, &mut findings, report)) {
                (_, Err(StoreError::BadFile(_))) => "is damaged".into(),
                (_, Err(error)) => return Err(error.into()),
                // A log that was restored from a client's copy lacks these for good.
                (BlobName::Signature(_), Ok(None)) => {
                    report("is missing; if it ordered a rotation, peers may have to confirm that by hand");
                    findings.left_out.push(name);
                    continue;
                }
                (BlobName::Key(_), Ok(None)) => "is missing".into(),
                (_, Ok(Some(bytes))) => match self.verify(name, &bytes) {
                    Ok(()) => {
                        take(Blob { name, bytes })?;
                        findings.sound += 1;
                        continue;
                    }
                    // It has the hash that it was stored with, so this is no flipped bit in a suite's name.
                    Err(FileFault::Newer(fault)) => {
                        report(&format!("cannot be verified without an upgrade: {fault}"));
                        take(Blob { name, bytes })?;
                        findings.newer_keys += 1;
                        continue;
                    }
                    Err(FileFault::Damaged(fault)) => format!("is damaged: {fault}"),
                },
            };
            report(&fault);
            findings.faults += 1;
            findings.left_out.push(name);
        }
        bar.finish_and_clear();
        Ok(findings)
    }

    /// The file's name for people, with the owner of a key.
    fn describe(&self, name: BlobName) -> String {
        let owner = if let BlobName::Key(fingerprint) = name { self.log.owner(fingerprint) } else { None };
        owner.map_or_else(|| name.to_string(), |id| format!("{name} of {id}"))
    }

    /// Answers as [`Store::blob`] does, and takes note if only one of two copies is sound.
    fn read(&self, name: BlobName, findings: &mut Findings, report: impl Fn(&str)) -> store::Result<Option<Vec<u8>>> {
        let inspection = match &self.source {
            Source::Database(store) => return store.blob(name),
            Source::Disk(snapshot) => snapshot.inspect(name)?,
        };
        if let Some(flaw) = inspection.flaw() {
            report(&format!("has one sound copy of two: {flaw}"));
            findings.flaws += 1;
        }
        let lacks_spare = inspection.spare == Condition::Missing;
        let bytes = inspection.into_bytes()?;
        if bytes.is_some() && lacks_spare {
            findings.without_spare += 1;
        }
        Ok(bytes)
    }

    /// Reading has compared a file with its hash, which is all that a signature needs here.
    fn verify(&self, name: BlobName, bytes: &[u8]) -> Result<(), FileFault> {
        match name {
            BlobName::Key(fingerprint) if verify_key(&self.log, bytes)? != fingerprint => {
                Err(FileFault::Damaged("its content does not match its name".into()))
            }
            _ => Ok(()),
        }
    }
}

/// The fingerprint of `file`, if it is a proven key that `log` admits for its id.
pub(crate) fn verify_key(log: &Log, file: &[u8]) -> Result<Fingerprint, FileFault> {
    let key = UnprovenKey::from_bytes(file)?;
    if log.owner(key.fingerprint()) != Some(key.id()) {
        return Err(FileFault::Damaged("the log does not name its fingerprint".into()));
    }
    Ok(key.verify()?.fingerprint())
}

impl From<swoosh_core::Error> for FileFault {
    fn from(cause: swoosh_core::Error) -> Self {
        newer_key_format(&cause).map_or_else(|| Self::Damaged(cause.to_string()), Self::Newer)
    }
}

/// It shows only on a terminal.
pub(crate) fn progress(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.with_style(ProgressStyle::with_template(template).expect("every template is a constant"))
}
