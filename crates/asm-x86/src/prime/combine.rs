//! Linear combinations of lines, modulo the proof's prime.

use super::arithmetic::{Factor, Modulus};
use crate::lanes::{Lanes, Stored, vectors, vectors_mut};

/// The proof's prime p.
const P: u32 = (1 << 31) - (1 << 24) + 1;

/// The number of vectors that are summed side by side. One sum is a chain of dependent steps, and leaves the
/// multipliers idle.
const SIDE_BY_SIDE: usize = 4;

/// Sets `out[i]` to Σₖ `factors[k]`·`lines[k·stride + i]` mod p.
pub fn combine<L: Lanes>(lanes: L, out: &mut [u32], lines: &[u32], stride: usize, factors: &[u32]) {
    lanes.vectorise(
        #[inline(always)]
        || {
            let modulus = Modulus::new(lanes, P);
            let lines = vectors::<L>(lines);
            let stride = stride / L::COUNT;
            let (blocks, rest) = vectors_mut::<L>(out).as_chunks_mut::<SIDE_BY_SIDE>();
            for (n, out) in blocks.iter_mut().enumerate() {
                combine_columns(modulus, out, lines, SIDE_BY_SIDE * n, stride, factors);
            }
            for (n, out) in rest.iter_mut().enumerate() {
                let out = std::array::from_mut(out);
                combine_columns(modulus, out, lines, SIDE_BY_SIDE * blocks.len() + n, stride, factors);
            }
        },
    );
}

/// Computes the `N` vectors of the result from vector `first` on. The stride counts vectors.
#[inline(always)]
fn combine_columns<L: Lanes, const N: usize>(
    modulus: Modulus<L>,
    out: &mut [Stored<L::Vector>; N],
    lines: &[Stored<L::Vector>],
    first: usize,
    stride: usize,
    factors: &[u32],
) {
    let lanes = modulus.lanes;
    // Wide sums for the even and for the odd lanes. A shrunk sum is below 2⁵⁷, and 2⁵⁷ + 4p² < 2⁶⁴.
    let mut sums = [[lanes.splat(0); 2]; N];
    let mut at = first;
    let (quads, rest) = factors.as_chunks::<4>();
    for quad in quads {
        add_products(modulus, &mut sums, &lines[at..], stride, quad);
        at += 4 * stride;
    }
    if !rest.is_empty() {
        add_products(modulus, &mut sums, &lines[at..], stride, rest);
    }

    // Montgomery's reduction divides by 2³², which this factor undoes.
    let two_to_the_32 = modulus.splat(const { Factor::new(((1 << 32) % P as u64) as u32, P) });
    for (out, sum) in out.iter_mut().zip(sums) {
        out.0 = modulus.scale(modulus.montgomery_reduce(sum), two_to_the_32);
    }
}

/// Adds up to four lines, each times its factor, and shrinks the sums.
#[inline(always)]
fn add_products<L: Lanes, const N: usize>(
    modulus: Modulus<L>,
    sums: &mut [[L::Vector; 2]; N],
    lines: &[Stored<L::Vector>],
    stride: usize,
    factors: &[u32],
) {
    let lanes = modulus.lanes;
    for (k, &factor) in factors.iter().enumerate() {
        let factor = lanes.splat(factor);
        for ([even, odd], value) in sums.iter_mut().zip(&lines[k * stride..][..N]) {
            let [even_product, odd_product] = modulus.wide_products(value.0, factor);
            *even = lanes.add_wide(*even, even_product);
            *odd = lanes.add_wide(*odd, odd_product);
        }
    }
    for sum in sums.as_flattened_mut() {
        *sum = modulus.shrink(*sum);
    }
}

/// The factors of the two limbs of each line, as three signed digits in base 2¹¹, lowest first.
///
/// With digits so small, one instruction multiplies both limbs, and 31 lines add up in 32 bits: 31·2·2¹⁵·2¹⁰ < p.
pub struct LimbFactors(Vec<[[i16; 2]; 3]>);

impl LimbFactors {
    /// Splits the factors of at most 31 lines, each below p.
    pub fn new(factors: &[[u32; 2]]) -> Self {
        assert!(factors.len() <= 31);
        let mut lines = vec![[[0; 2]; 3]; factors.len()];
        for (digits, factors) in lines.iter_mut().zip(factors) {
            for (limb, &factor) in factors.iter().enumerate() {
                // Rounding to the nearest multiple of 2¹¹ leaves a digit of size at most 2¹⁰.
                let mut rest = i64::from(factor);
                for digit in &mut *digits {
                    let above = (rest + (1 << 10)) >> 11;
                    digit[limb] = (rest - (above << 11)) as i16;
                    rest = above;
                }
            }
        }
        Self(lines)
    }
}

/// Sets `out[i]` to Σₖ,ₕ `factors[k][h]`·`lines[k][i][h]` mod p.
pub fn combine_limbs<L: Lanes>(lanes: L, out: &mut [u32; 128], lines: &[[[i16; 2]; 128]], factors: &LimbFactors) {
    // Each vector has three sums, and AVX2 has registers for those of two.
    const WIDTH: usize = 2;
    lanes.vectorise(
        #[inline(always)]
        || {
            let modulus = Modulus::new(lanes, P);
            let weights = const { [Factor::new(1, P), Factor::new(1 << 11, P), Factor::new(1 << 22, P)] };
            for (n, out) in vectors_mut::<L>(out).as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
                // Starting from p, a sum stays between 0 and 2p.
                let mut sums = [[lanes.splat(P); WIDTH]; 3];
                for (line, digits) in lines.iter().zip(&factors.0) {
                    let limbs = &vectors::<L>(line)[WIDTH * n..][..WIDTH];
                    for (sums, &digit) in sums.iter_mut().zip(digits) {
                        let digit = lanes.splat(bytemuck::cast(digit));
                        for (sum, limbs) in sums.iter_mut().zip(limbs) {
                            *sum = lanes.add(*sum, lanes.mul_pairs(limbs.0, digit));
                        }
                    }
                }
                for (i, out) in out.iter_mut().enumerate() {
                    let low = modulus.scale(sums[0][i], modulus.splat(weights[0]));
                    let middle = modulus.scale(sums[1][i], modulus.splat(weights[1]));
                    let high = modulus.scale(sums[2][i], modulus.splat(weights[2]));
                    out.0 = modulus.add(modulus.add(low, middle), high);
                }
            }
        },
    );
}
