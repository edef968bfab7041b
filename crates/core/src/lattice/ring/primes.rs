//! The five primes whose product is q.

use crate::prime::Prime;

pub(crate) const PRIME_COUNT: usize = 5;

/// The primes q_k: the five largest below 2³¹ that are 1 mod 2¹⁶. The test `the_primes_are_as_defined` finds them
/// again.
pub(crate) const PRIMES: [Prime; PRIME_COUNT] = [
    Prime::new(2_147_352_577),
    Prime::new(2_146_959_361),
    Prime::new(2_146_041_857),
    Prime::new(2_145_976_321),
    Prime::new(2_144_796_673),
];

/// The least quadratic non-residue g_k of each prime. Its order is a multiple of 2¹⁶, so its powers give the roots of
/// unity.
pub(super) const NON_RESIDUES: [u32; PRIME_COUNT] = [5, 11, 3, 7, 5];
