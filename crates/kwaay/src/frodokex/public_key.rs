//! A public key of either role: eight vectors of N entries below q, as a little-endian stream of 15 bits each.

use sha3::{Digest, Sha3_512};

use super::arithmetic::Q;
use super::{N, VECTORS, Vector};

/// The bits of an entry.
const WIDTH: usize = 15;
/// Eight entries fill [`WIDTH`] bytes.
const GROUP: usize = 8;

pub(super) const PUBLIC_KEY_LEN: usize = VECTORS * N / GROUP * WIDTH;

/// A public key: the columns of a receiver's P_R, or the rows of a sender's P_S.
#[derive(Clone)]
pub struct PublicKey {
    pub(super) vectors: Vec<Vector>,
    /// SHA3-512 of the encoded key.
    pub(super) digest: [u8; 64],
    bytes: Vec<u8>,
}

impl PublicKey {
    pub(super) fn new(vectors: Vec<Vector>) -> Self {
        let mut bytes = Vec::with_capacity(PUBLIC_KEY_LEN);
        for group in vectors.as_flattened().as_chunks::<GROUP>().0 {
            let bits = group.iter().rfold(0, |bits, entry| bits << WIDTH | u128::from(entry.cast_unsigned()));
            bytes.extend(&bits.to_le_bytes()[..WIDTH]);
        }
        Self { vectors, digest: Sha3_512::digest(&bytes).into(), bytes }
    }

    /// Decodes a key, or returns `None` if the length is wrong or an entry is not below q.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        if bytes.len() != PUBLIC_KEY_LEN {
            return None;
        }
        let mut vectors = vec![[0; N]; VECTORS];
        let groups = vectors.as_flattened_mut().as_chunks_mut::<GROUP>().0;
        for (group, packed) in groups.iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
            let bits = packed.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
            *group = std::array::from_fn(|i| (bits >> (WIDTH * i)) as i16 & 0x7fff);
        }
        if vectors.as_flattened().iter().any(|&entry| entry >= Q as i16) {
            return None;
        }
        Some(Self::new(vectors))
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}
