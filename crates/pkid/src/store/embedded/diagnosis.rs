//! Finds out which records a store holds, and which of its files are damaged. It changes nothing.
//!
//! It compares three files: the journal, its mirror and the head. A copy can lose its end but cannot gain records, so the
//! longest copy that includes the head is right. Without a head, the two copies must agree with each other.

use super::directory::{Directory, FORMAT, HEAD, JOURNAL, SLED_DB};
use super::journal::{Journal, Tip};
use super::{format_1, mirror};
use crate::error::StoreError;
use crate::store::Result;

/// The version of the layout that this release writes.
pub(super) const CURRENT_FORMAT: u64 = 2;
const MAX_FORMAT_LEN: u64 = 64;

/// The files that can be read without sled.
pub(super) struct PlainFiles {
    /// `None` if the file is missing or holds no version.
    format: Option<u64>,
    /// `None` if the file is missing or damaged.
    pub(super) head: Option<Tip>,
    /// The journal's frames, up to the first that is damaged.
    journal: Journal,
    /// The length of the journal's file, or `None` if it is missing.
    journal_len: Option<u64>,
}

/// The records of a store, and what is wrong with its files.
pub(super) struct Diagnosis {
    /// Every record that was acknowledged, and perhaps those of a last write that was not.
    pub(super) journal: Journal,
    /// Whether the store has format 1.
    pub(super) needs_migration: bool,
    /// Whether the journal's file is anything but exactly `journal`.
    pub(super) needs_new_journal: bool,
    /// A sentence for each damaged file. Each can be repaired from the other files.
    pub(super) problems: Vec<String>,
    /// The error that kept the mirror from being checked, if there was one.
    pub(super) mirror_error: Option<StoreError>,
}

impl PlainFiles {
    pub(super) fn read(directory: &Directory) -> Result<Self> {
        directory.check_exists()?;
        let format = directory.read(FORMAT, MAX_FORMAT_LEN)?.unwrap_or_default();
        let format = swoosh_base::text::decode(&format).trim().parse().ok().filter(|version| *version > 0);
        if let Some(newer) = format.filter(|version| *version > CURRENT_FORMAT) {
            return Err(StoreError::NewerFormatFile(newer));
        }
        // A running daemon writes the head last, so what is read after it is no shorter.
        let head = directory.read(HEAD, Tip::LEN as u64 + 1)?.and_then(|bytes| Tip::from_bytes(&bytes));
        let bytes = directory.read(JOURNAL, u64::MAX)?;
        let journal_len = bytes.as_ref().map(|bytes| bytes.len() as u64);
        Ok(Self { format, head, journal: Journal::intact_prefix(bytes.unwrap_or_default()), journal_len })
    }

    /// Returns the journal, if these files show by themselves that nothing is lost and that they need no repair.
    pub(super) fn into_intact_journal(self) -> Option<Journal> {
        let is_complete = self.head.is_some_and(|head| self.journal.includes(head));
        let is_intact = is_complete && self.is_journal_clean() && self.format == Some(CURRENT_FORMAT);
        is_intact.then_some(self.journal)
    }

    /// Whether the journal's file is there, and has nothing after its last intact frame.
    fn is_journal_clean(&self) -> bool {
        self.journal_len == Some(self.journal.as_bytes().len() as u64)
    }

    /// Whether the store is of format 1. If so, any journal in it is ignored: it is from a migration that was killed, and
    /// the first release may have run since.
    pub(super) fn is_format_1(&self) -> bool {
        self.format == Some(1) || (self.format.is_none() && self.head.is_none() && self.journal_len.is_none())
    }

    fn describe_journal(&self) -> String {
        let intact = self.journal.tip().records;
        match self.journal_len {
            None => "store/journal is missing".into(),
            Some(_) if self.is_journal_clean() => format!("store/journal has {intact} records, and lacks some"),
            Some(_) => format!("store/journal is damaged or cut short after {intact} records"),
        }
    }
}

impl Diagnosis {
    /// Reads and compares the store's files. Fails with [`StoreError::Damaged`] if acknowledged records may be lost.
    pub(super) fn run(directory: &Directory) -> Result<Self> {
        let plain = PlainFiles::read(directory)?;
        let mut diagnosis = Self {
            journal: Journal::default(),
            needs_migration: plain.is_format_1(),
            needs_new_journal: true,
            problems: Vec::new(),
            mirror_error: None,
        };
        if plain.format.is_none() {
            diagnosis.problems.push("store/format is missing or holds no version".into());
        }
        if diagnosis.needs_migration {
            diagnosis.journal = format_1::read(directory)?;
        } else {
            diagnosis.choose_journal(plain, mirror::read_temporary_copy(directory, mirror::read_journal))?;
        }
        // The last records may be only in the page cache, and they are about to be signed.
        directory.sync(JOURNAL)?;
        directory.sync(SLED_DB)?;
        Ok(diagnosis)
    }

    /// Chooses between the journal's file and its mirror, and notes what is wrong with either.
    fn choose_journal(&mut self, plain: PlainFiles, mirror: Result<Journal>) -> Result<()> {
        let acknowledged = plain.head.unwrap_or_default();
        let is_journal_complete = plain.journal_len.is_some() && plain.journal.includes(acknowledged);
        if plain.head.is_none() {
            self.problems.push("store/head is missing or damaged".into());
        }
        if !is_journal_complete {
            self.problems.push(plain.describe_journal());
        }
        // From here on, `None` stands for a mirror that cannot be used.
        let mirror = match mirror {
            Ok(mirror) if mirror.includes(acknowledged) => Some(mirror),
            Ok(short) => {
                self.problems.push(describe_short_mirror(&short));
                None
            }
            Err(StoreError::Damaged(problem)) => {
                self.problems.push(problem);
                None
            }
            Err(error) if plain.head.is_some() && is_journal_complete => {
                self.mirror_error = Some(error);
                None
            }
            Err(error) => return Err(error),
        };

        let is_known_complete = match (plain.head, &mirror) {
            (Some(_), _) => is_journal_complete || mirror.is_some(),
            (None, Some(mirror)) if agree(&plain.journal, mirror) => is_journal_complete,
            (None, Some(mirror)) => {
                let in_journal = plain.journal.tip().records;
                let in_mirror = mirror.tip().records;
                self.problems
                    .push(format!("store/journal and store/sled differ, with {in_journal} and {in_mirror} records"));
                false
            }
            (None, None) => false,
        };
        if !is_known_complete {
            let problems = self.problems.join("; ");
            return Err(StoreError::damaged(format!(
                "{problems}; and what is left cannot be shown to be the whole log"
            )));
        }
        match mirror {
            Some(mirror) if !is_journal_complete || mirror.tip().records > plain.journal.tip().records => {
                self.journal = mirror;
            }
            _ => {
                self.needs_new_journal = !plain.is_journal_clean();
                self.journal = plain.journal;
            }
        }
        Ok(())
    }
}

pub(super) fn describe_short_mirror(mirror: &Journal) -> String {
    format!("store/sled has {} records, and lacks some", mirror.tip().records)
}

/// Whether one copy begins with the other. A crash leaves them one write apart, but it does not leave one of them empty.
fn agree(journal: &Journal, mirror: &Journal) -> bool {
    let one_includes_the_other = journal.includes(mirror.tip()) || mirror.includes(journal.tip());
    one_includes_the_other && journal.as_bytes().is_empty() == mirror.as_bytes().is_empty()
}
