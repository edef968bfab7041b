//! From a seed to the noise, and from the noise to the public key.

use x25519_dalek::StaticSecret;

use super::PublicParts;
use crate::lattice::{self, noise};
use crate::{KeySpec, Seed};
use swoosh_base::xof::Xof256;
use swoosh_base::{Wiped, declassified, declassify, scrubbing_stack};

static KEY_SEED: Xof256 = Xof256::new("key seed");

/// All that a secret key is made of, and so all that the prover may look at.
pub(crate) struct KeyMaterial {
    pub(crate) spec: KeySpec,
    pub(crate) seed: Seed,
    /// noise_key ‖ x_sec.
    expanded: Wiped<u8>,
}

impl KeyMaterial {
    pub(crate) fn new(spec: KeySpec, seed: Seed) -> Self {
        let expanded = KEY_SEED.secret(&[&spec.header(), &seed.0], 64);
        Self { spec, seed, expanded }
    }

    pub(crate) fn noise_key(&self) -> &[u8] {
        &self.expanded[..32]
    }

    pub(crate) fn x25519(&self) -> Option<StaticSecret> {
        let bytes = || *self.expanded.last_chunk::<32>().expect("64 bytes");
        self.spec.suite().has_x25519().then(|| StaticSecret::from(bytes()))
    }

    /// The witness w: the coefficients of s and then of e, for each half in turn.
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

    /// The public key that `witness` gives.
    pub(crate) fn public_parts(&self, witness: &[i8]) -> PublicParts {
        let lattice = lattice::of(self.spec.suite());
        // The halves and the X25519 point are the public key.
        let mut halves = lattice.make_halves(lattice.halves(self.spec.sides()), witness);
        for half in &mut halves {
            declassify(half);
        }
        let x25519 = self.x25519().map(|secret| declassified(x25519_dalek::PublicKey::from(&secret).to_bytes()));
        PublicParts::new(self.spec.clone(), halves, x25519)
    }
}
