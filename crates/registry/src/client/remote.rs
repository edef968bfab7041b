//! Reading a registry's log, with or without a copy to extend.

use swoosh_core::internal::fill_random;

use super::transport::Transport;
use crate::log::{Checkpoint, Entry, Head, Log, MAX_ENTRIES};
use crate::wire::{LogPage, PAGE_LEN};
use crate::{Error, Hash, Lie, Registry};

/// A running daemon, as an operator's commands read it.
pub struct Remote(pub Registry);

impl Remote {
    /// The whole log, checked against its rules and a fresh head.
    pub fn log(&self) -> Result<Log, Error> {
        let (transport, mut log) = (Transport::new(&self.0), Log::default());
        let (head, _) = transport.fresh_head(&self.0)?;
        while log.head().size < head.size {
            let start = log.head().size;
            for (entry, index) in transport.page(start, head)?.into_iter().zip(start..) {
                log.append(entry).map_err(|violation| Lie::Rule { index, violation })?;
            }
        }
        if log.head() == head { Ok(log) } else { Err(Lie::Forked.into()) }
    }
}

impl Transport {
    /// The head that the registry signs for a new nonce.
    pub(super) fn fresh_head(&self, registry: &Registry) -> Result<(Head, Checkpoint), Error> {
        let mut nonce = Hash::default();
        fill_random(&mut nonce.0)?;
        let checkpoint: Checkpoint = self.get_json(&format!("/v1/checkpoint?nonce={nonce}"))?;
        match checkpoint.verify(registry.log_key(), nonce)? {
            head if head.size > MAX_ENTRIES => Err(Lie::Oversized.into()),
            head => Ok((head, checkpoint)),
        }
    }

    /// A full page of the entries from `start` on, which lies below `head`.
    pub(super) fn page(&self, start: u64, head: Head) -> Result<Vec<Entry>, Error> {
        let count = PAGE_LEN.min(head.size - start);
        let page: LogPage = self.get_json(&format!("/v1/log?start={start}&count={count}"))?;
        if page.start == start && page.entries.len() as u64 == count {
            Ok(page.entries)
        } else {
            Err(Lie::Forked.into())
        }
    }
}
