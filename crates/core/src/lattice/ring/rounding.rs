//! From the five residues of each value v to a bit of the key, in constant time and without wide arithmetic.
//!
//! The bit is 1 exactly if q ≤ 4v ≤ 3q. To compare, v is written in the mixed radix of the primes (Garner):
//!
//! ```text
//! v = d₀ + d₁·q₀ + d₂·q₀q₁ + d₃·q₀q₁q₂ + d₄·q₀q₁q₂q₃,    with each d_k below q_k
//! ```
//!
//! The digits of q − 1 are q_k − 1, and each is a multiple of 4. So ⌊q/4⌋ has the digits (q_k − 1)/4, and ⌊3q/4⌋ three
//! times those. As q is odd, the bit is 1 exactly if v exceeds ⌊q/4⌋ and does not exceed ⌊3q/4⌋.

use bytemuck::cast_slice_mut;

use super::KeyResidues;
use super::primes::{PRIME_COUNT, PRIMES};
use crate::backend::PrimeKernels;
use crate::lattice::KEY_BITS;
use crate::prime::Factor;
use swoosh_base::Wiped;

/// `INVERSES[k][j]` is 1/q_j mod q_k, for j < k.
const INVERSES: [[Factor; PRIME_COUNT]; PRIME_COUNT] = {
    let mut inverses = [[Factor { value: 0, quotient: 0 }; PRIME_COUNT]; PRIME_COUNT];
    let mut k = 0;
    while k < PRIME_COUNT {
        let mut j = 0;
        while j < k {
            inverses[k][j] = PRIMES[k].inverse(PRIMES[j].q);
            j += 1;
        }
        k += 1;
    }
    inverses
};

/// Rounds each value to one bit of the key k, lowest bit first. It overwrites the residues with the digits.
pub(super) fn round(kernels: impl PrimeKernels, v: &mut KeyResidues) -> Wiped<u8> {
    to_digits(kernels, v);
    let mut bits = [0u8; KEY_BITS];
    kernels.vectorise(
        #[inline(always)]
        || {
            for (c, bit) in bits.iter_mut().enumerate() {
                *bit = (exceeds(v, c, 1) & !exceeds(v, c, 3)) as u8;
            }
        },
    );
    let mut k = Wiped::zeroed(KEY_BITS / 8);
    for (byte, bits) in k.iter_mut().zip(bits.chunks(8)) {
        *byte = bits.iter().rfold(0, |byte, bit| byte << 1 | bit);
    }
    k
}

/// Replaces the residues of each value by its digits, by Garner's algorithm.
///
/// ```text
/// d_k = (…((v − d₀)/q₀ − d₁)/q₁ … − d_{k−1})/q_{k−1} mod q_k
/// ```
fn to_digits(kernels: impl PrimeKernels, v: &mut KeyResidues) {
    let mut differences = [0; KEY_BITS];
    for k in 1..PRIME_COUNT {
        let prime = PRIMES[k];
        for j in 0..k {
            kernels.vectorise(
                #[inline(always)]
                || {
                    for (difference, (residue, digit)) in differences.iter_mut().zip(v[k].iter().zip(&v[j])) {
                        // q_j is below 2·q_k, and `scale` takes any 32-bit value.
                        *difference = residue.0.wrapping_add(prime.q).wrapping_sub(prime.reduce_once(digit.0));
                    }
                },
            );
            kernels.scale(prime, cast_slice_mut(&mut v[k]), &differences, INVERSES[k][j]);
        }
    }
}

/// Returns 1 if value c exceeds ⌊`quarters`·q/4⌋, and 0 otherwise.
///
/// That is the last borrow when the value is subtracted from the bound, digit by digit. Digits are below 2³¹, so bit 31
/// of a difference is its borrow.
#[inline(always)]
fn exceeds(digits: &KeyResidues, c: usize, quarters: u32) -> u32 {
    let mut borrow = 0;
    for k in 0..PRIME_COUNT {
        let bound = (PRIMES[k].q - 1) / 4 * quarters;
        borrow = bound.wrapping_sub(digits[k][c].0).wrapping_sub(borrow) >> 31;
    }
    borrow
}
