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
    let line_at = |at: usize| lines[at..].first_chunk::<N>().expect("there is a line for each factor");
    let mut at = first;
    let (quads, rest) = factors.as_chunks::<4>();
    for quad in quads {
        // All bounds are checked first. Between the products, the checks would make the compiler spill those.
        let four = [line_at(at), line_at(at + stride), line_at(at + 2 * stride), line_at(at + 3 * stride)];
        for (line, &factor) in four.into_iter().zip(quad) {
            add_products(modulus, &mut sums, line, factor);
        }
        shrink(modulus, &mut sums);
        at += 4 * stride;
    }
    if !rest.is_empty() {
        for (k, &factor) in rest.iter().enumerate() {
            add_products(modulus, &mut sums, line_at(at + k * stride), factor);
        }
        shrink(modulus, &mut sums);
    }

    // Montgomery's reduction divides by 2³², which this factor undoes.
    let two_to_the_32 = modulus.splat(const { Factor::new(((1 << 32) % P as u64) as u32, P) });
    for (out, sum) in out.iter_mut().zip(sums) {
        out.0 = modulus.scale(modulus.montgomery_reduce(sum), two_to_the_32);
    }
}

/// Adds one line, times its factor, to the sums.
#[inline(always)]
fn add_products<L: Lanes, const N: usize>(
    modulus: Modulus<L>,
    sums: &mut [[L::Vector; 2]; N],
    line: &[Stored<L::Vector>; N],
    factor: u32,
) {
    let lanes = modulus.lanes;
    let factor = lanes.splat(factor);
    for ([even, odd], value) in sums.iter_mut().zip(line) {
        let [even_product, odd_product] = modulus.wide_products(value.0, factor);
        *even = lanes.add_wide(*even, even_product);
        *odd = lanes.add_wide(*odd, odd_product);
    }
}

/// Shrinks every sum, which makes room for four more products.
#[inline(always)]
fn shrink<L: Lanes, const N: usize>(modulus: Modulus<L>, sums: &mut [[L::Vector; 2]; N]) {
    for sum in sums.as_flattened_mut() {
        *sum = modulus.shrink(*sum);
    }
}

/// The factors of the two limbs of each line, as three signed digits in base 2¹¹, lowest first.
///
/// With digits so small, one instruction multiplies both limbs, and 31 lines add up in 32 bits: 31·2·2¹⁵·2¹⁰ < p. Each
/// factor is first multiplied by 2³² mod p, which Montgomery's reduction of the sums undoes.
pub struct LimbFactors(Vec<[[i16; 2]; 3]>);

impl LimbFactors {
    /// Splits the public factors of at most 31 lines, each below p.
    pub fn new(factors: &[[u32; 2]]) -> Self {
        assert!(factors.len() <= 31);
        let mut lines = vec![[[0; 2]; 3]; factors.len()];
        for (digits, factors) in lines.iter_mut().zip(factors) {
            for (limb, &factor) in factors.iter().enumerate() {
                // Rounding to the nearest multiple of 2¹¹ leaves a digit of size at most 2¹⁰.
                let mut rest = (i64::from(factor) << 32) % i64::from(P);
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
            for (n, out) in vectors_mut::<L>(out).as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
                // One sum for each digit. Starting from p, a sum stays between 0 and 2p.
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
                    // low + 2¹¹·middle + 2²²·high is below 2⁵⁵, so one reduction serves all three.
                    let mut total = [[lanes.splat(0); 2]];
                    for (place, sums) in sums.iter().enumerate() {
                        add_products(modulus, &mut total, &[Stored(sums[i])], 1 << (11 * place));
                    }
                    out.0 = modulus.montgomery_reduce(total[0]);
                }
            }
        },
    );
}
