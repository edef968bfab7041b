//! The values of a public key, and its fingerprint.

use swoosh_base::xof::Xof256;

use crate::backend::{Kernels, with_kernels};
use crate::lattice::{self, Half, PublicHalf};
use crate::{Fingerprint, KeySpec};

static KEY_CHUNK: Xof256 = Xof256::new("key chunk");
static FINGERPRINT: Xof256 = Xof256::new("fingerprint");

/// A public key without its proof.
pub(crate) struct PublicParts {
    pub(crate) spec: KeySpec,
    /// The halves that the key has, in the order of the file.
    pub(crate) halves: Vec<PublicHalf>,
    /// The X25519 point, if the suite has one.
    pub(crate) x25519: Option<[u8; 32]>,
    pub(crate) fingerprint: Fingerprint,
}

impl PublicParts {
    /// Takes the bytes of each half that `spec` calls for, and computes the fingerprint.
    ///
    /// ```text
    /// chunks      = XOF256("key chunk", piece)[:32] for each piece of each half
    /// fingerprint = XOF256("fingerprint", header ‖ x_pub ‖ chunks)[:32]
    /// ```
    ///
    /// The pieces are hashed apart so that they can be hashed side by side.
    pub(crate) fn new(spec: KeySpec, halves: Vec<Vec<u8>>, x25519: Option<[u8; 32]>) -> Self {
        let lattice = lattice::of(spec.suite());
        let chunks_in_half = lattice.half_bytes() / lattice.chunk_bytes();
        let mut hashes = vec![0; 32 * chunks_in_half * halves.len()];
        for (half, hashes) in halves.iter().zip(hashes.chunks_mut(32 * chunks_in_half)) {
            with_kernels!(|kernels| KEY_CHUNK.hash_each(kernels.lanes(), chunks_in_half, half, hashes));
        }
        let fingerprint = FINGERPRINT.hash(&[&spec.header(), x25519.as_slice().as_flattened(), &hashes]).into();

        let named = lattice.halves(spec.sides()).iter().zip(halves);
        let halves = named.map(|(&half, bytes)| PublicHalf::new(half, bytes)).collect();
        Self { spec, halves, x25519, fingerprint }
    }

    /// Returns one half, if the key has it.
    pub(crate) fn half(&self, half: Half) -> Option<&PublicHalf> {
        self.halves.iter().find(|present| present.half == half)
    }
}
