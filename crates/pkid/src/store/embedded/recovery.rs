//! Bringing the journal, its mirror and the head into agreement when a store is opened: repairs, and the migration.
//!
//! A repair replaces one file at a time, and only when another holds every record. So it can be killed at any step.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileExt, OpenOptionsExt};

use swoosh_os::{STAGED_PREFIX, StagedFile};

use super::diagnosis::{CURRENT_FORMAT, Diagnosis, PlainFiles, describe_short_mirror};
use super::directory::{Directory, FORMAT, HEAD, JOURNAL, MODE, SLED, io_error};
use super::journal::{Journal, Tip};
use super::mirror::Mirror;
use crate::error::StoreError;
use crate::store::Result;

/// With less free space than this, sled is not even opened, since opening it writes. It is four of sled's segments.
const MIN_FREE_BYTES: u64 = 2 << 20;

/// A store whose files all hold the records of `journal`, durably.
pub(super) struct Recovered {
    pub(super) journal: Journal,
    pub(super) mirror: Mirror,
    /// The file `head`, open for writing.
    pub(super) head: File,
}

/// Makes the directory of an empty store.
pub(super) fn create_empty_store(directory: &Directory) -> Result<()> {
    fs::create_dir(directory.path("")).map_err(io_error(""))?;
    replace_journal(directory, &Journal::default())?;
    overwrite(directory, HEAD, &Tip::default().to_bytes())?;
    write_format(directory, CURRENT_FORMAT)
}

/// Repairs or migrates whatever needs it, and removes the temporary files that a crash has left.
pub(super) fn recover(directory: &Directory) -> Result<Recovered> {
    if directory.free_bytes()? < MIN_FREE_BYTES {
        return Err(StoreError::DiskFull);
    }
    let plain = PlainFiles::read(directory)?;
    let acknowledged = match plain.head {
        Some(head) if !plain.is_format_1() => head,
        _ => Tip::default(),
    };
    let mut journal = match plain.into_intact_journal() {
        Some(journal) => journal,
        None => repair_plain_files(directory)?,
    };
    // A daemon that was killed may have left records that only the page cache holds. They are about to be signed.
    directory.sync(JOURNAL)?;
    let mut mirror = open_mirror(directory, &mut journal, acknowledged)?;
    mirror.catch_up(&journal)?;
    mirror.sync()?;
    let head = overwrite(directory, HEAD, &journal.tip().to_bytes())?;
    for name in directory.list("")?.iter().filter(|name| name.starts_with(STAGED_PREFIX)) {
        fs::remove_file(directory.path(name)).map_err(io_error(name))?;
    }
    Ok(Recovered { journal, mirror, head })
}

/// Repairs or migrates every file but the mirror, and returns the records.
fn repair_plain_files(directory: &Directory) -> Result<Journal> {
    let diagnosis = Diagnosis::run(directory)?;
    for problem in &diagnosis.problems {
        tracing::error!("{problem}; nothing is lost, and it is being mended from the store's other files");
    }
    // The small files come first, since they tell the next start how to read a store whose journal was being replaced.
    write_format(directory, if diagnosis.needs_migration { 1 } else { CURRENT_FORMAT })?;
    overwrite(directory, HEAD, &diagnosis.journal.tip().to_bytes())?;
    if diagnosis.needs_new_journal {
        if diagnosis.problems.is_empty() && !diagnosis.needs_migration {
            tracing::warn!("store/journal ends in a write that did not finish, and is being made again");
        }
        replace_journal(directory, &diagnosis.journal)?;
    }
    if diagnosis.needs_migration {
        // This is the moment of the migration. Before it the store is whole in format 1, and after it in format 2.
        write_format(directory, CURRENT_FORMAT)?;
        tracing::warn!("migrated the store from format 1 to format {CURRENT_FORMAT}, which the first release refuses");
        tracing::warn!("{}", super::format_1::WARNING);
        directory.move_aside(SLED)?;
    }
    Ok(diagnosis.journal)
}

/// Returns a mirror that holds a prefix of `journal`: the store's own if it is intact, and otherwise an empty one.
///
/// If the store's own mirror has more records than `journal`, it replaces the journal with those.
fn open_mirror(directory: &Directory, journal: &mut Journal, acknowledged: Tip) -> Result<Mirror> {
    let report =
        |problem: &str| tracing::error!("{problem}; nothing is lost, and it is being made again from store/journal");
    match Mirror::open(directory) {
        Ok((mirror, mirrored)) if journal.includes(mirrored.tip()) && mirrored.includes(acknowledged) => {
            return Ok(mirror);
        }
        Ok((mirror, mirrored)) if mirrored.includes(journal.tip()) => {
            tracing::warn!("store/journal lacks the last records, and is being made again from store/sled");
            mirror.sync()?;
            replace_journal(directory, &mirrored)?;
            *journal = mirrored;
            return Ok(mirror);
        }
        Ok((mirror, mirrored)) if journal.includes(mirrored.tip()) => {
            report(&describe_short_mirror(&mirrored));
            // It holds nothing that the journal lacks, and keeping it might leave no room for the new one.
            drop(mirror);
            fs::remove_dir_all(directory.path(SLED)).map_err(io_error(SLED))?;
        }
        Ok(_) => report("store/sled contradicts store/journal"),
        Err(StoreError::Damaged(problem)) => report(&problem),
        Err(error) => return Err(error),
    }
    directory.move_aside(SLED)?;
    Ok(Mirror::open(directory)?.0)
}

/// Writes the journal's file afresh, and moves the old one aside.
fn replace_journal(directory: &Directory, journal: &Journal) -> Result<()> {
    let staged = StagedFile::new(&directory.path(JOURNAL), MODE, true).map_err(io_error(JOURNAL))?;
    staged.file().write_all(journal.as_bytes()).map_err(io_error(JOURNAL))?;
    staged.file().sync_all().map_err(io_error(JOURNAL))?;
    directory.move_aside(JOURNAL)?;
    staged.commit().map_err(io_error(JOURNAL))
}

fn write_format(directory: &Directory, version: u64) -> Result<()> {
    overwrite(directory, FORMAT, format!("{version}\n").as_bytes())?;
    Ok(())
}

/// Durably writes a file of less than a sector in place, which keeps any lock on it and needs no new room.
fn overwrite(directory: &Directory, name: &str, bytes: &[u8]) -> Result<File> {
    let opened = File::options().write(true).create(true).truncate(false).mode(MODE).open(directory.path(name));
    let file = opened.map_err(io_error(name))?;
    file.write_all_at(bytes, 0).map_err(io_error(name))?;
    file.set_len(bytes.len() as u64).map_err(io_error(name))?;
    file.sync_all().map_err(io_error(name))?;
    directory.sync("")?;
    Ok(file)
}
