//! The store's content in memory: the result of applying all records in order.

use std::collections::HashMap;

use swoosh_core::{Fingerprint, Id};
use swoosh_registry::Hash;
use swoosh_registry::log::Entry;

use super::journal::Journal;
use super::record::Record;
use crate::blob::BlobName;
use crate::error::StoreError;
use crate::store::{Result, StoredInvite, spends_invites};

/// The entries, the invites and the hashes of the key files.
#[derive(Default)]
pub(super) struct Index {
    /// The entries, encoded, which takes half the memory.
    entries: Vec<Box<[u8]>>,
    key_digests: HashMap<Fingerprint, Hash>,
    /// Each invite under the hash of its token.
    invites: HashMap<Hash, StoredInvite>,
    /// The hashes of the tokens that the id's next registration or replacement will spend.
    open_invites: HashMap<Id, Vec<Hash>>,
}

impl Index {
    /// Applies every record of `journal`.
    pub(super) fn replay(journal: &Journal) -> Result<Self> {
        let mut index = Self::default();
        for (number, frame) in journal.frames().enumerate() {
            let unknown =
                || StoreError::damaged(format!("record {number} has the right hash, but is of no known kind"));
            index.apply(Record::from_bytes(frame.record).ok_or_else(unknown)?);
        }
        Ok(index)
    }

    pub(super) fn apply(&mut self, record: Record) {
        match record {
            Record::Entry(entry) => {
                if spends_invites(&entry) {
                    for token_hash in self.open_invites.remove(&entry.id).unwrap_or_default() {
                        self.invites.entry(token_hash).and_modify(|invite| invite.spent = true);
                    }
                }
                self.entries.push(entry.to_bytes().into());
            }
            Record::Invite(token_hash, invite) => {
                if !invite.spent {
                    self.open_invites.entry(invite.id.clone()).or_default().push(token_hash);
                }
                self.invites.insert(token_hash, invite);
            }
            Record::KeyDigest(fingerprint, digest) => {
                self.key_digests.insert(fingerprint, digest);
            }
        }
    }

    pub(super) fn log_size(&self) -> u64 {
        self.entries.len() as u64
    }

    pub(super) fn entries_from(&self, index: u64) -> impl Iterator<Item = Entry> {
        let entries = self.entries.iter().skip(index.try_into().unwrap_or(usize::MAX));
        entries.map(|bytes| Entry::from_bytes(bytes).expect("it was made from an entry"))
    }

    /// Returns the SHA-256 that a blob must have, or `None` for a key that was never stored.
    pub(super) fn digest(&self, name: BlobName) -> Option<Hash> {
        match name {
            BlobName::Key(fingerprint) => self.key_digests.get(&fingerprint).copied(),
            BlobName::Signature(hash) => Some(hash),
        }
    }

    pub(super) fn invite(&self, token_hash: Hash) -> Option<&StoredInvite> {
        self.invites.get(&token_hash)
    }
}
