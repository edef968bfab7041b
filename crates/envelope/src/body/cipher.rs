//! Sealing and opening chunks, with AWS-LC's ChaCha20-Poly1305.

use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};

use super::chunk::Chunk;
use crate::error::Error;

/// The length of Poly1305's tag.
pub(crate) const TAG_LEN: usize = 16;

/// The key of one file's body. "Less safe" is AWS-LC's name for a key whose nonces the caller chooses.
pub(crate) struct Cipher(LessSafeKey);

impl Cipher {
    pub(crate) fn new(key: &[u8]) -> Self {
        Self(LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, key).expect("a body's key has 32 bytes")))
    }

    /// Encrypts a chunk in place, and appends Poly1305's tag.
    pub(super) fn seal(&self, chunk: &mut Chunk) {
        let nonce = Nonce::assume_unique_for_key(chunk.nonce());
        let tag = self.0.seal_in_place_separate_tag(nonce, Aad::empty(), &mut chunk.buffer[..chunk.len]);
        chunk.append(tag.expect("a chunk is far shorter than the cipher's limit").as_ref());
    }

    /// Verifies a sealed chunk, and decrypts it in place.
    pub(super) fn open(&self, chunk: &mut Chunk) -> Result<(), Error> {
        let forged = Error::Forged(chunk.position);
        // A plaintext has one encoding: only the empty one has an empty chunk.
        if chunk.position > 0 && chunk.len == TAG_LEN {
            return Err(forged);
        }
        let nonce = Nonce::assume_unique_for_key(chunk.nonce());
        let plaintext = self.0.open_in_place(nonce, Aad::empty(), &mut chunk.buffer[..chunk.len]);
        chunk.len = plaintext.map_err(|_| forged)?.len();
        Ok(())
    }
}
