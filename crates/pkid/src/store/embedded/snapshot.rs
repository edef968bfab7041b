//! A store as its disk shows it, for the commands that only read. They take no lock, so a daemon never waits for them.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use swoosh_registry::log::Entry;

use super::directory::{Directory, FORMAT, HEAD, JOURNAL, SLED_DB};
use super::files::{Files, Inspection};
use super::index::Index;
use super::survey::Survey;
use crate::store::{BlobName, Result, StoreError};

/// How often a store is read before it counts as too busy.
const ATTEMPTS: usize = 10;

pub(crate) struct Snapshot {
    index: Index,
    files: Files,
    /// A sentence for each damaged copy of the records. The other files make up for them.
    pub(crate) flaws: Vec<String>,
    /// Why the copy in sled could not be checked, if that is so.
    pub(crate) mirror_unchecked: Option<StoreError>,
    /// What the store's format leaves unchecked, if anything.
    pub(crate) caveat: Option<&'static str>,
}

impl Snapshot {
    pub(crate) fn take(root: &Path) -> Result<Self> {
        let directory = Directory::new(root);
        let Survey { journal, flaws, mirror_unchecked, needs_migration, .. } = survey_beside_a_daemon(&directory)?;
        let caveat = needs_migration.then_some(super::format_1::CAVEAT);
        Ok(Self { index: Index::replay(&journal)?, files: Files::new(directory), flaws, mirror_unchecked, caveat })
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry> {
        self.index.entries_from(0)
    }

    /// Reads both copies of a file.
    pub(crate) fn inspect(&self, name: BlobName) -> Result<Inspection> {
        self.files.inspect(name, self.index.digest(name))
    }
}

/// A file that is read while a daemon writes it can look damaged. So damage is believed only of files that stood still.
fn survey_beside_a_daemon(directory: &Directory) -> Result<Survey> {
    let mut last = Err(StoreError::Busy);
    for _ in 0..ATTEMPTS {
        let before = stamps(directory);
        let survey = Survey::take(directory);
        if stamps(directory) == before {
            return survey;
        }
        match survey {
            // In format 1 nothing shows that the records are complete.
            Ok(survey) if survey.needs_migration => {}
            Ok(survey) if survey.flaws.is_empty() => return Ok(survey),
            Ok(survey) => last = Ok(Survey { flaws: Vec::new(), mirror_unchecked: Some(StoreError::Busy), ..survey }),
            Err(StoreError::Damaged(_)) => {}
            Err(error) => return Err(error),
        }
    }
    last
}

/// Something that changes whenever the records are written.
fn stamps(directory: &Directory) -> impl PartialEq {
    [FORMAT, HEAD, JOURNAL, SLED_DB].map(|name| {
        let file = directory.path(name).metadata().ok()?;
        Some((file.ino(), file.len(), file.modified().ok()))
    })
}
