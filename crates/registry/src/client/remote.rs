//! Reading a registry's log, with or without a copy to extend.

use swoosh_core::Fingerprint;
use swoosh_core::internal::fill_random;

use super::transport::Transport;
use crate::log::{Checkpoint, Head, Leaf, Log, MAX_ENTRIES};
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
            for (leaf, index) in transport.leaves(start, head)?.into_iter().zip(start..) {
                match Leaf::from_bytes(&leaf).ok_or(Lie::Garbled)? {
                    Leaf::Known(entry) => log.append(entry).map_err(|violation| Lie::Rule { index, violation })?,
                    Leaf::NewerEntry { id, .. } => return Err(Error::NewerEntry { id, index }),
                    Leaf::NewerFormat => return Err(Error::NewerLog { index }),
                }
            }
        }
        if log.head() == head { Ok(log) } else { Err(Lie::Forked.into()) }
    }

    /// The file that the daemon serves for a key, unchecked.
    pub fn key_file(&self, fingerprint: Fingerprint) -> Result<Vec<u8>, Error> {
        Transport::new(&self.0).get(&format!("/v1/fingerprints/{fingerprint}"))
    }
}

impl Transport {
    /// The head that the registry signs for a new nonce.
    pub(super) fn fresh_head(&self, registry: &Registry) -> Result<(Head, Checkpoint), Error> {
        let mut nonce = Hash::default();
        fill_random(&mut nonce.0)?;
        let checkpoint: Checkpoint = self.get_public(&format!("/v1/checkpoint?nonce={nonce}"))?;
        match checkpoint.verify(registry.log_key(), nonce)? {
            head if head.size > MAX_ENTRIES => Err(Lie::Oversized.into()),
            head => Ok((head, checkpoint)),
        }
    }
}
