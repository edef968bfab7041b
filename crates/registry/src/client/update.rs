//! Bringing the copy of the log up to a fresh head.

use std::collections::HashMap;

use swoosh_core::internal::fill_random;

use super::Client;
use crate::log::{Account, Checkpoint, KeyState, MAX_ENTRIES};
use crate::wire::{LogPage, PAGE_LEN};
use crate::{Error, Hash, Lie};

impl Client {
    /// Saves all new entries or none. The caller holds the state's lock, so that an older head cannot arrive after another
    /// process has saved a newer one and look like a rollback.
    pub(super) fn update(&self, progress: &mut dyn FnMut(u64, u64)) -> Result<(), Error> {
        let mut nonce = Hash::default();
        fill_random(&mut nonce.0)?;
        let checkpoint: Checkpoint = self.transport.get_json(&format!("/v1/checkpoint?nonce={nonce}"))?;
        let head = checkpoint.verify(self.registry.log_key(), nonce)?;

        let mut tree = self.state.tree()?;
        let before = tree.size();
        if head == tree.head() {
            return Ok(());
        } else if head.size < before {
            return Err(Lie::Shrank { before, now: head.size }.into());
        } else if head.size > MAX_ENTRIES {
            return Err(Lie::Oversized.into());
        }

        self.state.extend(|copy| {
            while tree.size() < head.size {
                let (start, count) = (tree.size(), PAGE_LEN.min(head.size - tree.size()));
                progress(start - before, head.size - before);
                let page: LogPage = self.transport.get_json(&format!("/v1/log?start={start}&count={count}"))?;
                if page.start != start || page.entries.len() as u64 != count {
                    return Err(Lie::Forked.into());
                }

                let mut accounts = HashMap::new();
                for (entry, index) in page.entries.iter().zip(start..) {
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
