//! The copy of a log as an archive, from which a lost registry can be brought up to date.

use std::io::{self, Write};

use super::State;
use super::fault::unusable;
use super::keys::SavedKey;
use super::log_copy::IndexedLeaf;
use crate::Error;
use crate::archive::{Kind, Writer};
use crate::error::StateFault;
use crate::log::{Action, Checkpoint, Entry};

impl State {
    /// Writes the copy of the log as an archive, and returns the number of its entries.
    ///
    /// The outer error is the state's, and the inner one the output's. No lock is held while the output is written.
    pub(in crate::client) fn export(&self, output: &mut dyn Write) -> Result<io::Result<u64>, Error> {
        let (checkpoint, leaves) = self.read(|copy| Ok((copy.checkpoint()?, copy.leaves()?)))?;
        let checkpoint = checkpoint.ok_or_else(|| unusable(StateFault::NoLog))?;
        match self.write_archive(&checkpoint, &leaves, output).map_err(io::Error::downcast::<Error>) {
            Ok(()) => Ok(Ok(leaves.len() as u64)),
            Err(Ok(of_state)) => Err(of_state),
            Err(Err(of_output)) => Ok(Err(of_output)),
        }
    }

    /// Writes the checkpoint, the leaves and the keys. A failure of the state is wrapped in the I/O error.
    fn write_archive(&self, checkpoint: &Checkpoint, leaves: &[IndexedLeaf], output: &mut dyn Write) -> io::Result<()> {
        let mut archive = Writer::new(output)?;
        archive.add(Kind::Checkpoint, &serde_json::to_vec(checkpoint)?)?;
        for leaf in leaves {
            archive.add(Kind::Entry, &leaf.bytes)?;
        }
        let entries = leaves.iter().filter_map(|leaf| Entry::from_bytes(&leaf.bytes));
        for entry in entries.filter(|entry| entry.action != Action::Revoke) {
            let saved = self.key(entry.fingerprint).map_err(io::Error::other)?;
            if let Some(SavedKey::Intact(file) | SavedKey::Unchecked(file)) = saved {
                archive.add(Kind::Key, &file)?;
            }
        }
        archive.finish()
    }
}
