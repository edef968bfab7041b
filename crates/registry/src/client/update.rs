//! Bringing the copy of the log up to a fresh head.

use std::collections::HashMap;

use super::Client;
use crate::log::{Account, KeyState};
use crate::{Error, Lie};

impl Client {
    /// Saves all new entries or none. The caller holds the state's lock, so that an older head cannot arrive after another
    /// process has saved a newer one and look like a rollback.
    pub(super) fn update(&self, progress: &mut dyn FnMut(u64, u64)) -> Result<(), Error> {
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
                let entries = self.transport.page(start, head)?;

                let mut accounts = HashMap::new();
                for (entry, index) in entries.iter().zip(start..) {
                    let account =
                        accounts.remove(&entry.id).map_or_else(|| copy.account(&entry.id), |known| Ok(Some(known)))?;
                    let account = Account::after(account, entry).map_err(|violation| Lie::Rule { index, violation })?;
                    accounts.insert(&entry.id, account);
                    let leaf = entry.to_bytes();
                    copy.add_entry(index, &entry.id, &leaf)?;
                    tree.push(&leaf);
                }
                for key in accounts.values().flat_map(Account::keys).filter(|key| key.state == KeyState::Revoked) {
                    copy.add_revocation(key.fingerprint)?;
                }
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
