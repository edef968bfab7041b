//! AWS-LC's ChaCha20-Poly1305, which is the faster one, behind the traits that RustCrypto's STREAM needs.

use aead_stream::aead::consts::{U12, U16};
use aead_stream::aead::inout::InOutBuf;
use aead_stream::aead::{AeadCore, AeadInOut, Error, Nonce, Result, Tag, TagPosition};
use aws_lc_rs::aead::{self, Aad, CHACHA20_POLY1305, LessSafeKey, UnboundKey};
use swoosh_core::DerivedKey;

pub(crate) struct Cipher(LessSafeKey);

impl Cipher {
    pub(crate) fn new(key: &DerivedKey) -> Self {
        Self(LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, key.as_bytes()).expect("a file key has 32 bytes")))
    }
}

impl AeadCore for Cipher {
    type NonceSize = U12;
    type TagSize = U16;
    const TAG_POSITION: TagPosition = TagPosition::Postfix;
}

impl AeadInOut for Cipher {
    fn encrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        aad: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
    ) -> Result<Tag<Self>> {
        let nonce = aead::Nonce::assume_unique_for_key((*nonce).into());
        let tag = self.0.seal_in_place_separate_tag(nonce, Aad::from(aad), buffer.into_out_with_copied_in());
        tag.map_err(|_| Error)?.as_ref().try_into().map_err(|_| Error)
    }

    fn decrypt_inout_detached(
        &self,
        nonce: &Nonce<Self>,
        aad: &[u8],
        buffer: InOutBuf<'_, '_, u8>,
        tag: &Tag<Self>,
    ) -> Result<()> {
        let nonce = aead::Nonce::assume_unique_for_key((*nonce).into());
        self.0
            .open_in_place_separate_tag(nonce, Aad::from(aad), tag, buffer.into_out_with_copied_in())
            .map(drop)
            .map_err(|_| Error)
    }
}
