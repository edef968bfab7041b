//! From a seed to the noise, and from the noise to the public key.

use cshake::digest::XofReader;
use x25519_dalek::StaticSecret;

use super::{KeySpec, PublicParts, Side};
use crate::Seed;
use crate::backend::Kernels;
use crate::matrix::{self, Product};
use crate::ring::{Coefficients, DEGREE, Ntt, RANK, VECTOR_BYTES};
use crate::secret::{Wiped, declassified, declassify};
use crate::stream::{Ctr, Xof256};

static KEY_SEED: Xof256 = Xof256::new("key seed");

const VECTOR_LEN: usize = RANK * DEGREE;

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

    /// The vector s of one side.
    pub(crate) fn secret_vector<K: Kernels>(&self, kernels: K, side: Side) -> Ntt<K> {
        let mut s = Wiped::zeroed(VECTOR_LEN);
        self.noise(2 * side as u8, &mut s);
        Coefficients::lift(kernels, &s).into_ntt()
    }

    /// w: the coefficients of s and then of e, for each side, left first.
    pub(crate) fn witness(&self) -> Wiped<i8> {
        let sides = self.spec.sides().each();
        let streams = sides.iter().flat_map(|&side| [2 * side as u8, 2 * side as u8 + 1]);
        let mut witness = Wiped::zeroed(2 * VECTOR_LEN * sides.len());
        for (vector, n) in witness.chunks_mut(VECTOR_LEN).zip(streams) {
            self.noise(n, vector);
        }
        witness
    }

    /// The public key that `witness` gives: b = s·A + e on the left, and b = A·s + e on the right.
    pub(crate) fn public_parts<K: Kernels>(&self, kernels: K, witness: &[i8]) -> PublicParts {
        let to_ntt = |values| Coefficients::lift(kernels, values).into_ntt();
        let mut products: Vec<_> = (self.spec.sides().each().iter().zip(witness.chunks(2 * VECTOR_LEN)))
            .map(|(&side, w)| Product { side, vector: to_ntt(&w[..VECTOR_LEN]), sum: to_ntt(&w[VECTOR_LEN..]) })
            .collect();
        matrix::multiply(kernels, &mut products);

        // The halves and the X25519 point are the public key.
        let halves = products.iter().map(|product| {
            let mut half = vec![0; VECTOR_BYTES];
            product.sum.pack_into(&mut half);
            declassify(&mut half);
            half
        });
        let x25519 = self.x25519().map(|secret| declassified(x25519_dalek::PublicKey::from(&secret).to_bytes()));
        PublicParts::new(kernels, self.spec.clone(), halves.collect(), x25519)
    }

    /// noise(n).
    fn noise(&self, n: u8, out: &mut [i8]) {
        let mut bits = Wiped::zeroed(out.len() / 4);
        Ctr::new(self.noise_key(), 1, n).read(&mut bits);
        for (coefficients, byte) in out.as_chunks_mut::<4>().0.iter_mut().zip(bits.iter()) {
            for (c, coefficient) in coefficients.iter_mut().enumerate() {
                *coefficient = noise_value(byte >> (2 * c));
            }
        }
    }
}

/// The low two bits give 0, +1, 0 or −1.
#[inline(always)]
pub(crate) const fn noise_value(bits: u8) -> i8 {
    (bits & 1).cast_signed() - (bits & bits << 1 & 2).cast_signed()
}
