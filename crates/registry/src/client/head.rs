//! Asking a registry for its signed head.

use swoosh_base::fill_random;

use super::transport::Transport;
use crate::log::{Checkpoint, Head, MAX_ENTRIES};
use crate::{Error, Hash, Lie, Registry};

impl Transport {
    /// Has the registry sign its head for a new nonce, and verifies that signature.
    pub(super) fn fetch_head(&self, registry: &Registry) -> Result<(Head, Checkpoint), Error> {
        let mut nonce = Hash::default();
        fill_random(&mut nonce.0).map_err(|_| swoosh_core::Error::Randomness)?;
        let checkpoint: Checkpoint = self.get_public(&format!("/v1/checkpoint?nonce={nonce}"))?;
        match checkpoint.verify(registry.log_key(), nonce)? {
            head if head.size > MAX_ENTRIES => Err(Lie::Oversized.into()),
            head => Ok((head, checkpoint)),
        }
    }
}
