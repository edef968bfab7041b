//! All that a registry holds, read whether or not its daemon runs, and verified file by file.
//!
//! The log only grows and its files never change, so one head and what it names are a consistent snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use swoosh_core::{Fingerprint, Malformed, UnprovenKey};
use swoosh_registry::Hash;
use swoosh_registry::archive::{Remote, newer_key_format};
use swoosh_registry::log::{Action, Authority, Log};

use crate::error::{Error, Result, note};
use crate::home::Home;
use crate::ledger;
use crate::store::{self, Blob, BlobName, Files, Store, StoreError};

pub(crate) struct Contents {
    pub(crate) log: Log,
    source: Source,
}

enum Source {
    Store(Arc<dyn Store>),
    /// A daemon has sled locked. It gave the log, and the files are read from the disk, past its cache.
    Files(Files, Remote),
}

/// How many files of each kind a run over them has met.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) sound: usize,
    /// Damaged files and missing keys.
    pub(crate) faults: usize,
    /// Keys that are as they were stored, but have a suite or version that this release does not know.
    pub(crate) newer_keys: usize,
}

/// Why a key or a signature did not verify.
pub(crate) enum FileFault {
    Damaged(String),
    Newer(Malformed),
}

impl Contents {
    pub(crate) fn open(home: &Home) -> Result<Self> {
        match store::open(home) {
            Ok(store) => Ok(Self { log: ledger::read_log(&store)?, source: Source::Store(store) }),
            Err(Error::Store(StoreError::Locked)) => {
                let files = Files::open(&home.store()).map_err(StoreError::from)?;
                let daemon = Remote(home.registry()?);
                Ok(Self { log: daemon.log()?, source: Source::Files(files, daemon) })
            }
            Err(error) => Err(error),
        }
    }

    /// Passes on each file that the log names and that is not damaged, keys first. It reports all that are not sound.
    pub(crate) fn each_file(&self, mut take: impl FnMut(Blob) -> Result<()>) -> Result<Findings> {
        let keys = self.log.entries().iter().filter(|entry| entry.action != Action::Revoke);
        let mut names: Vec<_> = keys.map(|entry| BlobName::Key(entry.fingerprint)).collect();
        names.extend(signatures(&self.log).into_iter().map(BlobName::Signature));

        let bar = progress(ProgressBar::new(names.len() as u64), "{pos}/{len} files {wide_bar} {eta}");
        let mut findings = Findings::default();
        for name in bar.wrap_iter(names.into_iter()) {
            let report = |finding: &str| bar.suspend(|| note(format_args!("{} {finding}", self.describe(name))));
            match (name, self.read(name)) {
                (_, Err(StoreError::BadFile(_))) => {
                    report("is damaged");
                    findings.faults += 1;
                }
                (_, Err(error)) => return Err(error.into()),
                // A log that was restored from a client's copy lacks these for good.
                (BlobName::Signature(_), Ok(None)) => {
                    report("is missing; peers may have to confirm a rotation by hand");
                }
                (BlobName::Key(_), Ok(None)) => {
                    report("is missing");
                    findings.faults += 1;
                }
                (_, Ok(Some(bytes))) => match self.verify(name, &bytes) {
                    Ok(()) => {
                        take(Blob { name, bytes })?;
                        findings.sound += 1;
                    }
                    Err(FileFault::Newer(fault)) => {
                        report(&format!("cannot be verified without an upgrade: {fault}"));
                        take(Blob { name, bytes })?;
                        findings.newer_keys += 1;
                    }
                    Err(FileFault::Damaged(fault)) => {
                        report(&format!("is damaged: {fault}"));
                        findings.faults += 1;
                    }
                },
            }
        }
        bar.finish_and_clear();
        Ok(findings)
    }

    /// The file's name for people, with the owner of a key.
    fn describe(&self, name: BlobName) -> String {
        let owner = if let BlobName::Key(fingerprint) = name { self.log.owner(fingerprint) } else { None };
        owner.map_or_else(|| name.to_string(), |id| format!("{name} of {id}"))
    }

    fn read(&self, name: BlobName) -> store::Result<Option<Vec<u8>>> {
        match &self.source {
            Source::Store(store) => store.blob(name),
            Source::Files(files, _) => Ok(files.read(name)?),
        }
    }

    fn verify(&self, name: BlobName, bytes: &[u8]) -> Result<(), FileFault> {
        let is_named = match name {
            BlobName::Key(fingerprint) => match verify_key(&self.log, bytes) {
                Err(FileFault::Newer(_)) if !self.is_as_stored(fingerprint, bytes) => false,
                verified => verified? == fingerprint,
            },
            BlobName::Signature(hash) => Hash::of(bytes) == hash,
        };
        if is_named { Ok(()) } else { Err(FileFault::Damaged("its content does not match its name".into())) }
    }

    /// Tells a newer key from one with a flipped bit in its suite's name, by the hash that the store has recorded.
    fn is_as_stored(&self, fingerprint: Fingerprint, file: &[u8]) -> bool {
        match &self.source {
            // It compared the hash as it read the file.
            Source::Store(_) => true,
            // Only the daemon can read the hash, and it serves no file that differs.
            Source::Files(_, daemon) => daemon.key_file(fingerprint).is_ok_and(|served| served == file),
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

/// The hashes of the signatures that `log` names.
pub(crate) fn signatures(log: &Log) -> BTreeSet<Hash> {
    let signature = |authority| if let Authority::Key(hash) = authority { Some(hash) } else { None };
    log.entries().iter().filter_map(|entry| signature(entry.authority)).collect()
}

/// It shows only on a terminal.
pub(crate) fn progress(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.with_style(ProgressStyle::with_template(template).expect("every template is a constant"))
}
