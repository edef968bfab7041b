//! From a seed to the noise, and from the noise to the public key.

use x25519_dalek::StaticSecret;

use super::PublicParts;
use crate::lattice::{self, noise};
use crate::{KeySpec, Seed};
use swoosh_base::xof::Xof256;
use swoosh_base::{Wiped, declassify, scrubbing_stack};

static KEY_SEED: Xof256 = Xof256::new("key seed");

/// The spec and seed of a secret key, with what is derived from them. It is all that the prover may look at.
pub(crate) struct KeyMaterial {
    pub(crate) spec: KeySpec,
    pub(crate) seed: Seed,
    /// The two secrets noise_key ‖ x_sec, of 32 bytes each.
    expanded: Wiped<u8>,
}

impl KeyMaterial {
    /// Expands the seed: noise_key ‖ x_sec = XOF256("key seed", header ‖ seed)\[:64\].
    pub(crate) fn new(spec: KeySpec, seed: Seed) -> Self {
        let expanded = KEY_SEED.secret(&[&spec.header(), &seed.0], 64);
        Self { spec, seed, expanded }
    }

    /// Returns the key from which s and e are drawn.
    pub(crate) fn noise_key(&self) -> &[u8] {
        &self.expanded[..32]
    }

    /// Returns the X25519 secret, if the suite has one.
    pub(crate) fn x25519(&self) -> Option<StaticSecret> {
        if !self.spec.suite().has_x25519() {
            return None;
        }
        Some(StaticSecret::from(*self.expanded.last_chunk::<32>().expect("64 bytes")))
    }

    /// Draws the witness w: the coefficients of s and then of e, for each half in turn.
    pub(crate) fn witness(&self) -> Wiped<i8> {
        let lattice = lattice::of(self.spec.suite());
        let halves = lattice.halves(self.spec.sides());
        let streams = halves.iter().flat_map(|half| half.noise_streams());
        let mut witness = Wiped::zeroed(2 * lattice.noise_len() * halves.len());
        for (coefficients, stream) in witness.chunks_mut(lattice.noise_len()).zip(streams) {
            noise::fill(self.noise_key(), stream, coefficients);
        }
        witness
    }

    /// Computes the public key, without a proof.
    pub(crate) fn passive_parts(&self) -> PublicParts {
        scrubbing_stack(|| self.public_parts(&self.witness()))
    }

    /// Computes the public key that `witness` gives.
    pub(crate) fn public_parts(&self, witness: &[i8]) -> PublicParts {
        let lattice = lattice::of(self.spec.suite());
        let mut halves = lattice.make_halves(lattice.halves(self.spec.sides()), witness);
        let mut x25519 = self.x25519().map(|secret| x25519_dalek::PublicKey::from(&secret).to_bytes());
        // The halves and the X25519 point are the public key.
        for half in &mut halves {
            declassify(half);
        }
        declassify(x25519.as_mut_slice());
        PublicParts::new(self.spec.clone(), halves, x25519)
    }
}
