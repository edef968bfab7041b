//! All that a registry holds, read whether or not its daemon runs, and verified file by file.
//!
//! The log only grows and its files never change, so one head and what it names are a consistent snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use swoosh_core::{Fingerprint, UnprovenKey};
use swoosh_registry::Hash;
use swoosh_registry::archive::Remote;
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
    Files(Files),
}

impl Contents {
    pub(crate) fn open(home: &Home) -> Result<Self> {
        match store::open(home) {
            Ok(store) => Ok(Self { log: ledger::read_log(&store)?, source: Source::Store(store) }),
            Err(Error::Store(StoreError::Locked)) => {
                let files = Files::open(&home.store()).map_err(StoreError::from)?;
                Ok(Self { log: Remote(home.registry()?).log()?, source: Source::Files(files) })
            }
            Err(error) => Err(error),
        }
    }

    /// Passes on each sound file that the log names, keys first. It names each of the others, and counts them.
    pub(crate) fn each_file(&self, mut take: impl FnMut(Blob) -> Result<()>) -> Result<usize> {
        let keys = self.log.entries().iter().filter(|entry| entry.action != Action::Revoke);
        let mut names: Vec<_> = keys.map(|entry| BlobName::Key(entry.fingerprint)).collect();
        names.extend(signatures(&self.log).into_iter().map(BlobName::Signature));

        let (bar, mut faults) =
            (progress(ProgressBar::new(names.len() as u64), "{pos}/{len} files {wide_bar} {eta}"), 0);
        for name in bar.wrap_iter(names.into_iter()) {
            let fault = match (name, self.read(name)) {
                (_, Err(StoreError::BadFile(_))) => "is damaged".into(),
                (_, Err(error)) => return Err(error.into()),
                (BlobName::Signature(_), Ok(None)) => {
                    // A log that was restored from a client's copy lacks these for good.
                    bar.suspend(|| {
                        note(format_args!("{name} is missing; peers may have to confirm a rotation by hand"))
                    });
                    continue;
                }
                (BlobName::Key(_), Ok(None)) => "is missing".into(),
                (_, Ok(Some(bytes))) => match self.verify(name, &bytes) {
                    Ok(()) => {
                        take(Blob { name, bytes })?;
                        continue;
                    }
                    Err(fault) => format!("is damaged: {fault}"),
                },
            };
            let owner = if let BlobName::Key(fingerprint) = name { self.log.owner(fingerprint) } else { None };
            bar.suspend(|| {
                note(format_args!("{name}{} {fault}", owner.map_or(String::new(), |id| format!(" of {id}"))))
            });
            faults += 1;
        }
        bar.finish_and_clear();
        Ok(faults)
    }

    fn read(&self, name: BlobName) -> store::Result<Option<Vec<u8>>> {
        match &self.source {
            Source::Store(store) => store.blob(name),
            Source::Files(files) => Ok(files.read(name)?),
        }
    }

    fn verify(&self, name: BlobName, bytes: &[u8]) -> Result<(), String> {
        let is_named = match name {
            BlobName::Key(fingerprint) => verify_key(&self.log, bytes)? == fingerprint,
            BlobName::Signature(hash) => Hash::of(bytes) == hash,
        };
        if is_named { Ok(()) } else { Err("its content does not match its name".into()) }
    }
}

/// The fingerprint of `file`, if it is a proven key that `log` admits for its id.
pub(crate) fn verify_key(log: &Log, file: &[u8]) -> Result<Fingerprint, String> {
    let key = UnprovenKey::from_bytes(file).map_err(|fault| fault.to_string())?;
    if log.owner(key.fingerprint()) != Some(key.id()) {
        return Err("the log does not name its fingerprint".into());
    }
    key.verify().map(|key| key.fingerprint()).map_err(|fault| fault.to_string())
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
