//! The append-only log, which is the truth about a registry, and the rules that daemon and client both hold it to.

mod account;
mod checkpoint;
mod entry;
mod leaf;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

pub use account::{Account, KeyRecord, KeyState, THEFT_WINDOW, Violation};
pub use checkpoint::{Checkpoint, Head, SigningKey, VerifyingKey};
pub use entry::{Action, Authority, Entry};
pub(crate) use leaf::Leaf;
use swoosh_core::{Fingerprint, Id};
pub(crate) use tree::Tree;

/// The most entries in a log. It bounds what a registry can make a client download.
pub const MAX_ENTRIES: u64 = 1 << 24;

/// A whole log in memory, with the state that it leads to.
#[derive(Clone, Default)]
pub struct Log {
    entries: Vec<Entry>,
    accounts: BTreeMap<Id, Account>,
    owners: HashMap<Fingerprint, usize>,
    tree: Tree,
}

impl Log {
    /// Whether [`append`](Self::append) would take `entry`.
    pub fn check(&self, entry: &Entry) -> Result<(), Violation> {
        self.account_after(entry).map(drop)
    }

    /// Appends `entry`, or changes nothing.
    pub fn append(&mut self, entry: Entry) -> Result<(), Violation> {
        self.accounts.insert(entry.id.clone(), self.account_after(&entry)?);
        self.owners.entry(entry.fingerprint).or_insert(self.entries.len());
        self.tree.push(&entry.to_bytes());
        self.entries.push(entry);
        Ok(())
    }

    /// The size and the root hash.
    pub fn head(&self) -> Head {
        self.tree.head()
    }

    /// Every entry, oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The keys of `id`, if it was ever registered.
    pub fn account(&self, id: &Id) -> Option<&Account> {
        self.accounts.get(id)
    }

    /// The ids after `after`, or all of them, in order.
    pub fn accounts(&self, after: Option<&Id>) -> impl Iterator<Item = (&Id, &Account)> {
        self.accounts.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded))
    }

    /// The id for which a key was admitted.
    pub fn owner(&self, fingerprint: Fingerprint) -> Option<&Id> {
        self.owners.get(&fingerprint).map(|&index| &self.entries[index].id)
    }

    fn account_after(&self, entry: &Entry) -> Result<Account, Violation> {
        // The end of the log is kept for revocations, so that registrations cannot crowd them out.
        let limit = if entry.action == Action::Revoke { MAX_ENTRIES } else { MAX_ENTRIES / 2 };
        if self.entries.len() as u64 >= limit {
            return Err(Violation::Full);
        }
        Account::after(self.account(&entry.id).cloned(), entry)
    }
}
