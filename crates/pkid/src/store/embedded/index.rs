//! What the records add up to, in memory.

use std::collections::HashMap;

use swoosh_core::{Fingerprint, Id};
use swoosh_registry::Hash;
use swoosh_registry::log::Entry;

use super::journal::Journal;
use super::record::Record;
use crate::store::{BlobName, Invitation, Result, damaged, spends_invites};

#[derive(Default)]
pub(super) struct Index {
    /// The entries as bytes, which take half the room.
    leaves: Vec<Box<[u8]>>,
    key_digests: HashMap<Fingerprint, Hash>,
    invites: HashMap<Hash, Invitation>,
    /// The hashes of the tokens that the id's next registration or replacement will spend.
    open_invites: HashMap<Id, Vec<Hash>>,
}

impl Index {
    pub(super) fn replay(journal: &Journal) -> Result<Self> {
        let mut index = Self::default();
        for (number, frame) in journal.frames().enumerate() {
            let unknown = || damaged(format!("record {number} has the right hash, but is of no known kind"));
            index.apply(Record::from_bytes(frame.record).ok_or_else(unknown)?);
        }
        Ok(index)
    }

    pub(super) fn apply(&mut self, record: Record) {
        match record {
            Record::Entry(entry) => {
                if spends_invites(&entry) {
                    for token in self.open_invites.remove(&entry.id).unwrap_or_default() {
                        self.invites.entry(token).and_modify(|invitation| invitation.spent = true);
                    }
                }
                self.leaves.push(entry.to_bytes().into());
            }
            Record::Invite(token, invitation) => {
                if !invitation.spent {
                    self.open_invites.entry(invitation.id.clone()).or_default().push(token);
                }
                self.invites.insert(token, invitation);
            }
            Record::KeyDigest(fingerprint, digest) => {
                self.key_digests.insert(fingerprint, digest);
            }
        }
    }

    pub(super) fn log_size(&self) -> u64 {
        self.leaves.len() as u64
    }

    pub(super) fn entries_from(&self, index: u64) -> impl Iterator<Item = Entry> {
        let leaves = self.leaves.iter().skip(index.try_into().unwrap_or(usize::MAX));
        leaves.map(|leaf| Entry::from_bytes(leaf).expect("it was made from an entry"))
    }

    /// The SHA-256 that a file must have, unless it is a key that was never stored.
    pub(super) fn digest(&self, name: BlobName) -> Option<Hash> {
        match name {
            BlobName::Key(fingerprint) => self.key_digests.get(&fingerprint).copied(),
            BlobName::Signature(hash) => Some(hash),
        }
    }

    pub(super) fn invite(&self, token: Hash) -> Option<&Invitation> {
        self.invites.get(&token)
    }
}
