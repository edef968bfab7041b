//! The five primes whose product is q.

use crate::prime::Prime;

pub(crate) const PRIME_COUNT: usize = 5;

/// q_k: the five largest primes below 2³¹ that are 1 mod 2¹⁶.
pub(crate) const PRIMES: [Prime; PRIME_COUNT] = [
    Prime::new(2_147_352_577),
    Prime::new(2_146_959_361),
    Prime::new(2_146_041_857),
    Prime::new(2_145_976_321),
    Prime::new(2_144_796_673),
];

/// g_k: the least quadratic non-residue of each prime. Its order is a multiple of 2¹⁶.
pub(super) const NON_RESIDUES: [u32; PRIME_COUNT] = [5, 11, 3, 7, 5];
