//! The specification's CTR: a stream of secret bytes from a key.

use aes::Aes256;
use aes::cipher::{KeyIvInit, StreamCipher};
use swoosh_base::xof::XofReader;

/// CTR(key, a, b): the AES-256 keystream whose first counter block starts with the bytes a and b.
pub(crate) struct Ctr(ctr::Ctr128BE<Aes256>);

impl Ctr {
    /// Starts the stream. `purpose` is the specification's a, and `index` is its b.
    pub(crate) fn new(key: &[u8], purpose: u8, index: u8) -> Self {
        let mut counter = [0; 16];
        counter[..2].copy_from_slice(&[purpose, index]);
        Self(ctr::Ctr128BE::new_from_slices(key, &counter).expect("keys have 32 bytes"))
    }
}

impl XofReader for Ctr {
    fn read(&mut self, out: &mut [u8]) {
        self.0.write_keystream(out);
    }
}
