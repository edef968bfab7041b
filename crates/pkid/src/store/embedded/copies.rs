//! Writes the journal, its mirror and the head: mending them at the start, and appending to them from then on.
//!
//! An append goes to both copies, and syncs both. Only then does the head move, so it never claims a record that a copy
//! may lack after a power cut. The head is synced only at the start: it is a lower bound, and an old one is still true.
//!
//! Mending replaces one file at a time, and only when another holds every record. So it can be killed at any step.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileExt, OpenOptionsExt};

use swoosh_os::{STAGED_PREFIX, StagedFile};

use super::directory::{Directory, FORMAT, HEAD, JOURNAL, MODE, SLED, failed};
use super::journal::{Journal, Tip};
use super::mirror::Mirror;
use super::record::Record;
use super::survey::{CURRENT_FORMAT, PlainFiles, Survey, describe_short_mirror};
use crate::store::{Result, StoreError};

/// With less room than this sled is not even opened, since that writes. It is four of sled's segments.
const ROOM_TO_OPEN: u64 = 2 << 20;

pub(super) struct Copies {
    journal: File,
    mirror: Mirror,
    head: File,
    tip: Tip,
    is_in_doubt: bool,
}

/// Makes the directory of an empty store.
pub(super) fn create(directory: &Directory) -> Result<()> {
    fs::create_dir(directory.path("")).map_err(failed(""))?;
    replace_journal(directory, &Journal::default())?;
    overwrite(directory, HEAD, &Tip::default().to_bytes())?;
    write_format(directory, CURRENT_FORMAT)
}

impl Copies {
    /// Brings all three files in line, and gives the records. After [`StoreError::Full`] it may be tried again.
    pub(super) fn open(directory: &Directory) -> Result<(Self, Journal)> {
        if directory.free_bytes()? < ROOM_TO_OPEN {
            return Err(StoreError::Full);
        }
        let plain = PlainFiles::read(directory)?;
        let acknowledged = plain.head.filter(|_| !plain.have_format_1()).unwrap_or_default();
        let mut journal = match plain.into_sound_journal() {
            Some(journal) => journal,
            None => mend_plain_files(directory)?,
        };
        // A daemon that was killed may have left records that only the page cache holds. They are about to be signed.
        directory.sync(JOURNAL)?;
        let mut mirror = open_mirror(directory, &mut journal, acknowledged)?;
        mirror.catch_up(&journal)?;
        mirror.sync()?;
        let head = overwrite(directory, HEAD, &journal.tip().to_bytes())?;
        for name in directory.list("")?.iter().filter(|name| name.starts_with(STAGED_PREFIX)) {
            fs::remove_file(directory.path(name)).map_err(failed(name))?;
        }

        let file = File::options().append(true).open(directory.path(JOURNAL)).map_err(failed(JOURNAL))?;
        Ok((Self { journal: file, mirror, head, tip: journal.tip(), is_in_doubt: false }, journal))
    }

    /// Makes `records` durable in both copies.
    pub(super) fn append(&mut self, records: &[Record]) -> Result<()> {
        let mut frames = Journal::continuing(self.tip);
        for record in records {
            frames.push(&record.to_bytes());
        }
        let old_len = self.journal.metadata().map_err(failed(JOURNAL))?.len();
        self.is_in_doubt = true;
        if let Err(cause) = self.journal.write_all(frames.as_bytes()) {
            // sled has not been touched, so a full disk need not outlast its cause.
            self.is_in_doubt = self.journal.set_len(old_len).is_err();
            return Err(failed(JOURNAL)(cause));
        }
        // Both are written before either is synced, so that the file system can commit them together.
        self.mirror.catch_up(&frames)?;
        self.journal.sync_data().map_err(failed(JOURNAL))?;
        self.mirror.sync()?;
        self.head.write_all_at(&frames.tip().to_bytes(), 0).map_err(failed(HEAD))?;
        self.tip = frames.tip();
        self.is_in_doubt = false;
        Ok(())
    }

    /// Whether an append has failed and may have left something behind. No other may follow it.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.is_in_doubt
    }
}

/// Mends or migrates all but the mirror, and gives the records.
fn mend_plain_files(directory: &Directory) -> Result<Journal> {
    let survey = Survey::take(directory)?;
    for flaw in &survey.flaws {
        tracing::error!("{flaw}; nothing is lost, and it is being mended from the store's other files");
    }
    // The small files come first, since they tell the next start how to read a store whose journal was being replaced.
    write_format(directory, if survey.needs_migration { 1 } else { CURRENT_FORMAT })?;
    overwrite(directory, HEAD, &survey.journal.tip().to_bytes())?;
    if survey.needs_new_journal {
        if survey.flaws.is_empty() && !survey.needs_migration {
            tracing::warn!("store/journal ends in a write that did not finish, and is being made again");
        }
        replace_journal(directory, &survey.journal)?;
    }
    if survey.needs_migration {
        // This is the moment of the migration. Before it the store is whole in format 1, and after it in format 2.
        write_format(directory, CURRENT_FORMAT)?;
        tracing::warn!("migrated the store from format 1 to format {CURRENT_FORMAT}, which the first release refuses");
        tracing::warn!("{}", super::format_1::CAVEAT);
        directory.move_aside(SLED)?;
    }
    Ok(survey.journal)
}

/// Gives a mirror that holds a beginning of `journal`: the store's own if it is sound, and else an empty one.
fn open_mirror(directory: &Directory, journal: &mut Journal, acknowledged: Tip) -> Result<Mirror> {
    let report = |flaw: &str| tracing::error!("{flaw}; nothing is lost, and it is being made again from store/journal");
    match Mirror::open(directory) {
        Ok((mirror, held)) if journal.reaches(held.tip()) && held.reaches(acknowledged) => return Ok(mirror),
        Ok((mirror, held)) if held.reaches(journal.tip()) => {
            tracing::warn!("store/journal lacks the last records, and is being made again from store/sled");
            mirror.sync()?;
            replace_journal(directory, &held)?;
            *journal = held;
            return Ok(mirror);
        }
        Ok((mirror, held)) if journal.reaches(held.tip()) => {
            report(&describe_short_mirror(&held));
            // It holds nothing that the journal lacks, and keeping it might leave no room for the new one.
            drop(mirror);
            fs::remove_dir_all(directory.path(SLED)).map_err(failed(SLED))?;
        }
        Ok(_) => report("store/sled contradicts store/journal"),
        Err(StoreError::Damaged(flaw)) => report(&flaw),
        Err(error) => return Err(error),
    }
    directory.move_aside(SLED)?;
    Ok(Mirror::open(directory)?.0)
}

/// Writes the journal's file afresh, and moves the old one aside.
fn replace_journal(directory: &Directory, journal: &Journal) -> Result<()> {
    let staged = StagedFile::new(&directory.path(JOURNAL), MODE, true).map_err(failed(JOURNAL))?;
    staged.file().write_all(journal.as_bytes()).map_err(failed(JOURNAL))?;
    staged.file().sync_all().map_err(failed(JOURNAL))?;
    directory.move_aside(JOURNAL)?;
    staged.commit().map_err(failed(JOURNAL))
}

fn write_format(directory: &Directory, version: u64) -> Result<()> {
    overwrite(directory, FORMAT, format!("{version}\n").as_bytes()).map(drop)
}

/// Durably writes a file of less than a sector in place, which keeps any lock on it and needs no new room.
fn overwrite(directory: &Directory, name: &str, bytes: &[u8]) -> Result<File> {
    let opened = File::options().write(true).create(true).truncate(false).mode(MODE).open(directory.path(name));
    let file = opened.map_err(failed(name))?;
    file.write_all_at(bytes, 0).map_err(failed(name))?;
    file.set_len(bytes.len() as u64).map_err(failed(name))?;
    file.sync_all().map_err(failed(name))?;
    directory.sync("")?;
    Ok(file)
}
