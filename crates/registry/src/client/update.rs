//! Bringing the copy of the log up to a fresh head.

use std::collections::HashMap;

use swoosh_core::Id;

use super::Client;
use super::state::LogCopy;
use crate::log::{Account, KeyState, Leaf};
use crate::{Error, Lie};

impl Client {
    /// Saves all new entries or none. The caller holds the state's lock, so that an older head cannot arrive after another
    /// process has saved a newer one and look like a rollback.
    pub(super) fn update(&self, progress: &mut dyn FnMut(u64, u64)) -> Result<(), Error> {
        // This comes before any request, so that it also benefits a copy that is used while the registry is down.
        if self.state.can_read_more()? {
            self.state.extend(|copy| save_leaves(copy, copy.take_unread()?))?;
        }

        let (head, checkpoint) = self.transport.fresh_head(&self.registry)?;
        let mut tree = self.state.tree()?;
        let before = tree.size();
        if head == tree.head() {
            return Ok(());
        } else if head.size < before {
            return Err(Lie::Shrank { before, now: head.size }.into());
        }

        self.state.extend(|copy| {
            while tree.size() < head.size {
                let start = tree.size();
                progress(start - before, head.size - before);
                let leaves = self.transport.leaves(start, head)?;
                for leaf in &leaves {
                    tree.push(leaf);
                }
                save_leaves(copy, (start..).zip(leaves))?;
            }
            // The old edge and the new entries give the signed root only if the new log extends the old one.
            if tree.head() != head {
                return Err(Lie::Forked.into());
            }
            copy.set_head(&tree, &checkpoint)
        })?;
        progress(head.size - before, head.size - before);
        Ok(())
    }
}

/// Checks leaves against the log's rules and saves them. They come with their indexes, in order.
///
/// A leaf that cannot be read is saved unread. So is each later one for an id that it may concern, because the rules
/// need that id's whole history.
fn save_leaves(copy: &LogCopy<'_>, leaves: impl IntoIterator<Item = (u64, Vec<u8>)>) -> Result<(), Error> {
    let mut accounts = HashMap::<Id, Account>::new();
    let mut blocks_every_id = copy.first_unread(None)?.is_some();
    for (index, bytes) in leaves {
        let leaf = Leaf::from_bytes(&bytes).ok_or(Lie::Garbled)?;
        blocks_every_id |= leaf.id().is_none();
        match leaf {
            Leaf::Known(entry) if !blocks_every_id && copy.first_unread(Some(&entry.id))?.is_none() => {
                let before = match accounts.remove(&entry.id) {
                    Some(account) => Some(account),
                    None => copy.account(&entry.id)?,
                };
                let after = Account::after(before, &entry).map_err(|violation| Lie::Rule { index, violation })?;
                copy.add_entry(index, &entry.id, &bytes)?;
                accounts.insert(entry.id, after);
            }
            _ => {
                copy.add_unread(index, leaf.id().filter(|_| !blocks_every_id), &bytes)?;
                // A revocation counts in every registry, so an unread leaf before it must not hold it back.
                if let Some(fingerprint) = leaf.revoked() {
                    copy.add_revocation(fingerprint)?;
                }
            }
        }
    }
    for key in accounts.values().flat_map(Account::keys).filter(|key| key.state == KeyState::Revoked) {
        copy.add_revocation(key.fingerprint)?;
    }
    Ok(())
}
