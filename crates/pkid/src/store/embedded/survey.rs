//! Finds out which records a store holds, and which of its files are damaged. It changes nothing.
//!
//! There are three witnesses: the journal, its mirror and the head. A copy can lose its end but cannot gain records, so the
//! longest copy that reaches the head is right. Without a head, the two copies must bear each other out.

use super::directory::{Directory, FORMAT, HEAD, JOURNAL, SLED_DB};
use super::journal::{Journal, Tip};
use super::{format_1, mirror};
use crate::store::{Result, StoreError, damaged};

/// The version of the layout that this release writes.
pub(super) const CURRENT_FORMAT: u64 = 2;
const MAX_FORMAT_LEN: u64 = 64;

/// The files that can be read without sled.
pub(super) struct PlainFiles {
    /// `None` if the file is missing or holds no version.
    format: Option<u64>,
    /// `None` if the file is missing or damaged.
    pub(super) head: Option<Tip>,
    /// As far as it is sound.
    journal: Journal,
    /// The length of the journal's file, or `None` if it is missing.
    journal_len: Option<u64>,
}

pub(super) struct Survey {
    /// Every record that was acknowledged, and perhaps those of a last write that was not.
    pub(super) journal: Journal,
    /// Whether the store has format 1.
    pub(super) needs_migration: bool,
    /// Whether the journal's file is anything but exactly `journal`.
    pub(super) needs_new_journal: bool,
    /// A sentence for each damaged file. The other files make up for them.
    pub(super) flaws: Vec<String>,
    /// Why the mirror could not be looked at, if that is so.
    pub(super) mirror_unchecked: Option<StoreError>,
}

impl PlainFiles {
    pub(super) fn read(directory: &Directory) -> Result<Self> {
        directory.check_exists()?;
        let format = directory.read(FORMAT, MAX_FORMAT_LEN)?.unwrap_or_default();
        let format = swoosh_base::text::decode(&format).trim().parse().ok().filter(|version| *version > 0);
        if let Some(newer) = format.filter(|version| *version > CURRENT_FORMAT) {
            return Err(StoreError::FormatFile(newer));
        }
        // A running daemon writes the head last, so what is read after it is no shorter.
        let head = directory.read(HEAD, Tip::LEN as u64 + 1)?.and_then(|bytes| Tip::from_bytes(&bytes));
        let bytes = directory.read(JOURNAL, u64::MAX)?;
        let journal_len = bytes.as_ref().map(|bytes| bytes.len() as u64);
        Ok(Self { format, head, journal: Journal::sound_part(bytes.unwrap_or_default()), journal_len })
    }

    /// The journal, if these files show by themselves that nothing is lost and that they need no mending.
    pub(super) fn into_sound_journal(self) -> Option<Journal> {
        let is_whole = self.head.is_some_and(|head| self.journal.reaches(head));
        let is_sound = is_whole && self.is_journal_clean() && self.format == Some(CURRENT_FORMAT);
        is_sound.then_some(self.journal)
    }

    /// Whether the journal's file is there, and has nothing after its last sound frame.
    fn is_journal_clean(&self) -> bool {
        self.journal_len == Some(self.journal.as_bytes().len() as u64)
    }

    /// Whether the store is of format 1. A journal in it is from a killed migration, and the first release may have run
    /// since, so it counts for nothing.
    pub(super) fn have_format_1(&self) -> bool {
        self.format == Some(1) || (self.format.is_none() && self.head.is_none() && self.journal_len.is_none())
    }

    fn describe_journal(&self) -> String {
        let sound = self.journal.tip().records;
        match self.journal_len {
            None => "store/journal is missing".into(),
            Some(_) if self.is_journal_clean() => format!("store/journal has {sound} records, and lacks some"),
            Some(_) => format!("store/journal is damaged or cut short after {sound} records"),
        }
    }
}

impl Survey {
    /// Fails with [`StoreError::Damaged`] if acknowledged records may be lost.
    pub(super) fn take(directory: &Directory) -> Result<Self> {
        let plain = PlainFiles::read(directory)?;
        let mut survey = Self {
            journal: Journal::default(),
            needs_migration: plain.have_format_1(),
            needs_new_journal: true,
            flaws: Vec::new(),
            mirror_unchecked: None,
        };
        if plain.format.is_none() {
            survey.flaws.push("store/format is missing or holds no version".into());
        }
        if survey.needs_migration {
            survey.journal = format_1::read(directory)?;
        } else {
            survey.compare(plain, mirror::read_copy(directory, mirror::read_journal))?;
        }
        // The last records may be only in the page cache, and they are about to be signed.
        directory.sync(JOURNAL)?;
        directory.sync(SLED_DB)?;
        Ok(survey)
    }

    /// Chooses between the journal's file and its mirror, and notes what is wrong with either.
    fn compare(&mut self, plain: PlainFiles, mirror: Result<Journal>) -> Result<()> {
        let acknowledged = plain.head.unwrap_or_default();
        let is_journal_whole = plain.journal_len.is_some() && plain.journal.reaches(acknowledged);
        if plain.head.is_none() {
            self.flaws.push("store/head is missing or damaged".into());
        }
        if !is_journal_whole {
            self.flaws.push(plain.describe_journal());
        }
        let mirror = match mirror {
            Ok(mirror) if mirror.reaches(acknowledged) => Some(mirror),
            Ok(short) => {
                self.flaws.push(describe_short_mirror(&short));
                None
            }
            Err(StoreError::Damaged(flaw)) => {
                self.flaws.push(flaw);
                None
            }
            Err(error) if plain.head.is_some() && is_journal_whole => {
                self.mirror_unchecked = Some(error);
                None
            }
            Err(error) => return Err(error),
        };

        let is_known_whole = match (plain.head, &mirror) {
            (Some(_), _) => is_journal_whole || mirror.is_some(),
            (None, Some(mirror)) if agree(&plain.journal, mirror) => is_journal_whole,
            (None, Some(mirror)) => {
                let in_journal = plain.journal.tip().records;
                let in_mirror = mirror.tip().records;
                self.flaws
                    .push(format!("store/journal and store/sled differ, with {in_journal} and {in_mirror} records"));
                false
            }
            (None, None) => false,
        };
        if !is_known_whole {
            let flaws = self.flaws.join("; ");
            return Err(damaged(format!("{flaws}; and what is left cannot be shown to be the whole log")));
        }
        match mirror {
            Some(mirror) if !is_journal_whole || mirror.tip().records > plain.journal.tip().records => {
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
    let are_alike = journal.reaches(mirror.tip()) || mirror.reaches(journal.tip());
    are_alike && journal.as_bytes().is_empty() == mirror.as_bytes().is_empty()
}
