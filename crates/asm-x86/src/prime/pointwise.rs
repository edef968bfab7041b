//! Products of values that stand at the same place.

use super::arithmetic::{Factor, Modulus};
use crate::lanes::{Lanes, Stored, vectors, vectors_mut};

/// Sets `out[i]` to `input[i]`·`factor` mod q, for any 32-bit inputs.
pub fn scale<L: Lanes>(lanes: L, q: u32, out: &mut [u32], input: &[u32], factor: Factor) {
    lanes.vectorise(
        #[inline(always)]
        || {
            let modulus = Modulus::new(lanes, q);
            let factor = modulus.splat(factor);
            for (out, input) in vectors_mut::<L>(out).iter_mut().zip(vectors::<L>(input)) {
                out.0 = modulus.scale(input.0, factor);
            }
        },
    );
}

/// Sets `out[i]` to `a[i]`·`b[i]`/2³² mod q.
pub fn montgomery_products<L: Lanes>(lanes: L, q: u32, out: &mut [u32], a: &[u32], b: &[u32]) {
    lanes.vectorise(
        #[inline(always)]
        || {
            let modulus = Modulus::new(lanes, q);
            for (out, (a, b)) in vectors_mut::<L>(out).iter_mut().zip(vectors::<L>(a).iter().zip(vectors::<L>(b))) {
                out.0 = modulus.montgomery_reduce(modulus.wide_products(a.0, b.0));
            }
        },
    );
}

/// Sets `out[i]` to Σ `a[j]`·`b[j]`/2³² mod q, over the i-th block of `BLOCK` places j. `BLOCK` is 32 or 64, and `b` holds
/// little-endian words.
pub fn block_sums<L: Lanes, const BLOCK: usize>(lanes: L, q: u32, out: &mut [u32], a: &[u32], b: &[[u8; 4]]) {
    lanes.vectorise(
        #[inline(always)]
        || {
            let modulus = Modulus::new(lanes, q);
            // Each vector of the result takes one block for each of its lanes, which is `BLOCK` vectors.
            let groups = vectors::<L>(a).as_chunks::<BLOCK>().0.iter().zip(vectors::<L>(b).as_chunks::<BLOCK>().0);
            for (out, (a, b)) in vectors_mut::<L>(out).iter_mut().zip(groups) {
                let even = totals_of_every_other_block(modulus, a, b, 0);
                let odd = totals_of_every_other_block(modulus, a, b, 1);
                out.0 = modulus.montgomery_reduce([even, odd]);
            }
        },
    );
}

/// Sums the products of every other block: wide lane i gets a value congruent to the sum over block 2i + `first`.
///
/// That value is the total of `BLOCK`/4 ≤ 16 shrunk values, each below 2⁵⁷, and so is below 2⁶¹.
#[inline(always)]
fn totals_of_every_other_block<L: Lanes, const BLOCK: usize>(
    modulus: Modulus<L>,
    a: &[Stored<L::Vector>; BLOCK],
    b: &[Stored<L::Vector>; BLOCK],
    first: usize,
) -> L::Vector {
    const { assert!(BLOCK == 32 || BLOCK == 64) };
    let lanes = modulus.lanes;
    let vectors_in_block = BLOCK / L::COUNT;
    let mut storage = [lanes.splat(0); 8];
    let sums = &mut storage[..L::COUNT / 2];
    for (i, sum) in sums.iter_mut().enumerate() {
        for pair in 0..vectors_in_block / 2 {
            // Two vectors put four products in each wide lane, and 4q² < 2⁶⁴.
            let at = (2 * i + first) * vectors_in_block + 2 * pair;
            let [p0, p1] = modulus.wide_products(a[at].0, b[at].0);
            let [p2, p3] = modulus.wide_products(a[at + 1].0, b[at + 1].0);
            let four = lanes.add_wide(lanes.add_wide(p0, p1), lanes.add_wide(p2, p3));
            *sum = lanes.add_wide(*sum, modulus.shrink(four));
        }
    }
    lanes.wide_totals(sums)
}
