//! A backup or an exported log, read as far as its signed log. Its files follow as a stream.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use swoosh_core::UnprovenKey;
use swoosh_registry::Hash;
use swoosh_registry::archive::{Fault, Kind, Reader, Record};
use swoosh_registry::log::{Checkpoint, Entry, Log, VerifyingKey};
use zeroize::Zeroizing;

use crate::contents::{FileFault, progress, verify_key};
use crate::error::{Error, Result};
use crate::home::BACKED_UP;
use crate::store::{Blob, BlobName, named_files};

pub(crate) struct Saved {
    path: PathBuf,
    /// Indexed like [`BACKED_UP`], so no name in an archive ever becomes a path.
    pub(crate) settings: [Option<Zeroizing<String>>; BACKED_UP.len()],
    checkpoint: Checkpoint,
    pub(crate) log: Log,
    reader: Reader<Box<dyn Read>>,
    /// The first record after the log.
    next: Option<Record>,
}

impl Saved {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let input: Box<dyn Read> = match path == Path::new("-") {
            true => Box::new(io::stdin()),
            false => Box::new(BufReader::new(File::open(path).map_err(Error::io("read", path))?)),
        };
        Self::read(path, input)
    }

    pub(crate) fn read(path: &Path, input: Box<dyn Read>) -> Result<Self> {
        let damaged = || Error::content(path, Fault::Damaged);
        let mut reader = Reader::new(input).map_err(failed(path))?;
        let (mut settings, mut checkpoint, mut log) = ([const { None }; _], None, Log::default());
        let next = loop {
            match reader.record().map_err(failed(path))? {
                Some((Kind::Setting, bytes)) => {
                    let (name, text) =
                        str::from_utf8(&bytes).ok().and_then(|text| text.split_once('\0')).ok_or_else(damaged)?;
                    settings[BACKED_UP.iter().position(|(known, _)| *known == name).ok_or_else(damaged)?] =
                        Some(text.to_owned().into());
                }
                Some((Kind::Checkpoint, bytes)) => checkpoint = serde_json::from_slice(&bytes).ok(),
                Some((Kind::Entry, bytes)) => {
                    let Some(entry) = Entry::from_bytes(&bytes) else {
                        let fault = format!("entry {} is of a kind that only a newer release knows", log.head().size);
                        return Err(newer_unless_damaged(path, &mut reader, fault));
                    };
                    log.append(entry).map_err(|_| damaged())?
                }
                other => break other,
            }
        };
        Ok(Self { path: path.into(), settings, checkpoint: checkpoint.ok_or_else(damaged)?, log, reader, next })
    }

    pub(crate) fn setting(&self, name: &str) -> Result<&str> {
        let found = BACKED_UP.iter().zip(&self.settings).find(|((known, _), _)| *known == name);
        let text = found.and_then(|(_, text)| text.as_ref());
        text.map(|text| text.as_str())
            .ok_or_else(|| Error::content(&self.path, format_args!("it has no {name}, so it is not a backup")))
    }

    /// Checks that `key` has signed exactly this log. After a failure the archive cannot be read further.
    pub(crate) fn verify(&mut self, key: &VerifyingKey) -> Result<()> {
        let fault = match self.checkpoint.verify(key, self.checkpoint.nonce()) {
            Ok(head) if head == self.log.head() => return Ok(()),
            Ok(_) => "its entries are not those of its signed head",
            Err(_) => "its log is not signed by this registry's key",
        };
        // A flipped bit looks the same, until the archive's hash tells.
        if self.next.take().is_some() {
            check_to_the_end(&self.path, &mut self.reader)?;
        }
        Err(self.contradiction(fault))
    }

    pub(crate) fn fault(&self, fault: impl Display) -> Error {
        Error::content(&self.path, fault)
    }

    pub(crate) fn contradiction(&self, fault: impl ToString) -> Error {
        Error::Contradiction { file: self.path.display().to_string(), fault: fault.to_string() }
    }

    /// The first of `wanted` that the archive holds. It reads on to that file, or to the end.
    pub(crate) fn find_file(&mut self, wanted: &[BlobName]) -> Result<Option<BlobName>> {
        let wanted: HashSet<_> = wanted.iter().collect();
        while let Some((kind, bytes)) = self.next.take() {
            let name = match kind {
                Kind::Signature => Some(BlobName::Signature(Hash::of(&bytes))),
                _ => UnprovenKey::from_bytes(&bytes).ok().map(|key| BlobName::Key(key.fingerprint())),
            };
            if name.is_some_and(|name| wanted.contains(&name)) {
                return Ok(name);
            }
            self.next = self.reader.record().map_err(failed(&self.path))?;
        }
        Ok(None)
    }

    /// Verifies each file against `log` and passes it on, to the archive's end.
    pub(crate) fn each_file(&mut self, log: &Log, mut take: impl FnMut(Blob) -> Result<()>) -> Result<()> {
        let named: HashSet<_> = named_files(log.entries()).into_iter().collect();
        let bar = progress(ProgressBar::no_length(), "{spinner} {pos} files");
        while let Some((kind, mut bytes)) = self.next.take() {
            let name = match (kind, Hash::of(&bytes)) {
                (Kind::Signature, hash) if named.contains(&BlobName::Signature(hash)) => Ok(BlobName::Signature(hash)),
                (Kind::Signature, _) => Err(FileFault::Damaged("the log does not name a signature".into())),
                _ => verify_key(log, &bytes).map(BlobName::Key),
            };
            let name = match name {
                Ok(name) => name,
                // Its fingerprint cannot be computed, so it could only be left out.
                Err(FileFault::Newer(fault)) => return Err(newer_unless_damaged(&self.path, &mut self.reader, fault)),
                Err(FileFault::Damaged(fault)) => {
                    return Err(Error::content(&self.path, format_args!("{}: {fault}", Fault::Damaged)));
                }
            };
            take(Blob { name, bytes: std::mem::take(&mut bytes) })?;
            bar.inc(1);
            self.next = self.reader.record().map_err(failed(&self.path))?;
        }
        bar.finish_and_clear();
        Ok(())
    }
}

/// The error for a record that this release does not know. A flipped bit looks the same, until the archive's hash tells.
fn newer_unless_damaged(path: &Path, reader: &mut Reader<Box<dyn Read>>, fault: impl Display) -> Error {
    match check_to_the_end(path, reader) {
        Ok(()) => Error::content(path, format_args!("{fault}, so upgrade swoosh-pkid")),
        Err(damage) => damage,
    }
}

/// Passes over the rest of an archive, for the hash at its end.
fn check_to_the_end(path: &Path, reader: &mut Reader<Box<dyn Read>>) -> Result<()> {
    while reader.record().map_err(failed(path))?.is_some() {}
    Ok(())
}

fn failed(path: &Path) -> impl Fn(Fault) -> Error {
    move |fault| match fault {
        Fault::Io(cause) => Error::io("read", path)(cause),
        fault => Error::content(path, fault),
    }
}
