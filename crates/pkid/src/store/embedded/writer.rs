//! Appending records to the journal and its mirror.
//!
//! An append goes to both copies, and syncs both. Only then does the head move, so it never claims a record that a copy
//! may lack after a power cut. The head is synced only at the start: it is a lower bound, and an old one is still true.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;

use super::directory::{Directory, HEAD, JOURNAL, io_error};
use super::journal::{Journal, Tip};
use super::mirror::Mirror;
use super::record::Record;
use super::recovery::{Recovered, recover};
use crate::store::Result;

/// The journal, its mirror and the head, open for appending.
pub(super) struct RecordWriter {
    journal: File,
    mirror: Mirror,
    head: File,
    tip: Tip,
    is_in_doubt: bool,
}

impl RecordWriter {
    /// Repairs and opens all three files, and also returns their records. If the disk is full, it may be tried again.
    pub(super) fn open(directory: &Directory) -> Result<(Self, Journal)> {
        let Recovered { journal, mirror, head } = recover(directory)?;
        let file = File::options().append(true).open(directory.path(JOURNAL)).map_err(io_error(JOURNAL))?;
        Ok((Self { journal: file, mirror, head, tip: journal.tip(), is_in_doubt: false }, journal))
    }

    /// Makes `records` durable in both copies.
    pub(super) fn append(&mut self, records: &[Record]) -> Result<()> {
        let mut frames = Journal::continuing(self.tip);
        for record in records {
            frames.push(&record.to_bytes());
        }
        let old_len = self.journal.metadata().map_err(io_error(JOURNAL))?.len();
        self.is_in_doubt = true;
        if let Err(cause) = self.journal.write_all(frames.as_bytes()) {
            // sled has not been touched, so if the journal can be cut back, writes can go on once there is room.
            self.is_in_doubt = self.journal.set_len(old_len).is_err();
            return Err(io_error(JOURNAL)(cause));
        }
        // Both are written before either is synced, so that the file system can commit them together.
        self.mirror.catch_up(&frames)?;
        self.journal.sync_data().map_err(io_error(JOURNAL))?;
        self.mirror.sync()?;
        self.head.write_all_at(&frames.tip().to_bytes(), 0).map_err(io_error(HEAD))?;
        self.tip = frames.tip();
        self.is_in_doubt = false;
        Ok(())
    }

    /// Whether an append has failed and may have left something behind. No other may follow it.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.is_in_doubt
    }
}
