//! The kernels modulo a 31-bit prime in plain Rust, as loops that the compiler vectorises for any CPU.

use std::array::from_fn;

use super::Portable;
use super::prime_kernels::{LIMB_LINE, LimbPair, PrimeKernels, Roots};
use crate::prime::{Factor, Prime};
use crate::small_field::{Fp, P};

impl PrimeKernels for Portable {
    #[inline(always)]
    fn vectorise<T>(self, body: impl FnOnce() -> T) -> T {
        body()
    }

    fn scale(self, prime: Prime, out: &mut [u32], input: &[u32], factor: Factor) {
        for (out, &input) in out.iter_mut().zip(input) {
            *out = prime.scale(input, factor);
        }
    }

    fn montgomery_products(self, prime: Prime, out: &mut [u32], a: &[u32], b: &[u32]) {
        for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
            *out = prime.montgomery_reduce(u64::from(a) * u64::from(b));
        }
    }

    fn block_sums<const BLOCK: usize>(self, prime: Prime, out: &mut [u32], a: &[u32], b: &[[u8; 4]]) {
        let blocks = a.as_chunks::<BLOCK>().0.iter().zip(b.as_chunks::<BLOCK>().0);
        for (out, (a, b)) in out.iter_mut().zip(blocks) {
            // Four products fit 64 bits, and sixteen shrunk values are below 2⁶¹.
            let product = |j: usize| u64::from(a[j]) * u64::from(u32::from_le_bytes(b[j]));
            let quarter = BLOCK / 4;
            let mut sum = 0;
            for j in 0..quarter {
                let four = product(j) + product(j + quarter) + product(j + 2 * quarter) + product(j + 3 * quarter);
                sum += prime.shrink(four);
            }
            *out = prime.montgomery_reduce(sum);
        }
    }

    fn butterflies(self, prime: Prime, low: &mut [u32], high: &mut [u32], twiddle: Factor) {
        for (low, high) in low.iter_mut().zip(high) {
            [*low, *high] = Forward::apply(prime, [*low, *high], twiddle);
        }
    }

    fn prime_ntt(self, prime: Prime, values: &mut [u32], roots: Roots<'_>) {
        for depth in 0..values.len().ilog2() {
            layer::<Forward>(prime, values, roots, depth);
        }
    }

    fn flipped_inverse_ntt(self, prime: Prime, values: &mut [u32], roots: Roots<'_>) {
        for depth in (0..values.len().ilog2()).rev() {
            layer::<Backward>(prime, values, roots, depth);
        }
    }

    fn combine(self, out: &mut [Fp], lines: &[Fp], stride: usize, factors: &[Fp]) {
        const BLOCK: usize = 160;
        let (quads, rest) = factors.as_chunks::<4>();
        for (out, start) in out.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
            let mut sums = [[0; BLOCK]; 2];
            let line = |k: usize| &lines[k * stride + start..][..out.len()];
            for (n, quad) in quads.iter().enumerate() {
                accumulate(&mut sums, from_fn(|k| line(4 * n + k)), *quad);
            }
            for (k, &factor) in (4 * quads.len()..).zip(rest) {
                accumulate(&mut sums, [line(k)], [factor]);
            }
            for (i, out) in out.iter_mut().enumerate() {
                *out = Fp::reduce_split(sums[1][i], sums[0][i]);
            }
        }
    }

    type LimbFactors = Vec<[Fp; 2]>;

    fn limb_factors(self, factors: &[[Fp; 2]]) -> Self::LimbFactors {
        factors.to_vec()
    }

    fn combine_limbs(self, out: &mut [Fp; LIMB_LINE], lines: &[[LimbPair; LIMB_LINE]], factors: &Self::LimbFactors) {
        const WIDTH: usize = 8;
        // The products of 31 lines sum to less than 31·2·2¹⁵·p < 2²¹·p in size. So a sum that starts here stays positive.
        const START: i64 = (P as i64) << 22;
        for (n, out) in out.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
            let mut sums = [START; WIDTH];
            for (line, factors) in lines.iter().zip(factors) {
                let [first, second] = factors.map(|factor| i64::from(factor.0.cast_signed()));
                for (sum, limbs) in sums.iter_mut().zip(&line.as_chunks::<WIDTH>().0[n]) {
                    *sum += i64::from(limbs[0]) * first + i64::from(limbs[1]) * second;
                }
            }
            *out = sums.map(|sum| Fp::reduce(sum.cast_unsigned()));
        }
    }
}

/// One step of a transform, on two values.
trait Butterfly {
    fn apply(prime: Prime, pair: [u32; 2], root: Factor) -> [u32; 2];
}

/// The Cooley–Tukey butterfly: (a + w·b, a − w·b).
enum Forward {}

impl Butterfly for Forward {
    #[inline(always)]
    fn apply(prime: Prime, [a, b]: [u32; 2], root: Factor) -> [u32; 2] {
        let product = prime.scale(b, root);
        [prime.add(a, product), prime.sub(a, product)]
    }
}

/// The Gentleman–Sande butterfly: (a + b, w·(a − b)).
enum Backward {}

impl Butterfly for Backward {
    #[inline(always)]
    fn apply(prime: Prime, [a, b]: [u32; 2], root: Factor) -> [u32; 2] {
        [prime.add(a, b), prime.scale(a.wrapping_add(prime.q).wrapping_sub(b), root)]
    }
}

/// Applies the butterflies of one layer. It has 2^`depth` blocks, and block b takes root 2^`depth` + b.
fn layer<B: Butterfly>(prime: Prime, values: &mut [u32], roots: Roots<'_>, depth: u32) {
    // Where the blocks are short, a constant length lets the compiler vectorise across them.
    match values.len() >> (depth + 1) {
        1 => blocks::<B>(prime, values, roots, depth, 1),
        2 => blocks::<B>(prime, values, roots, depth, 2),
        4 => blocks::<B>(prime, values, roots, depth, 4),
        half => blocks::<B>(prime, values, roots, depth, half),
    }
}

/// Does the work of [`layer`], for blocks of 2·`half` values.
#[inline(always)]
fn blocks<B: Butterfly>(prime: Prime, values: &mut [u32], roots: Roots<'_>, depth: u32, half: usize) {
    let roots = roots.values[1 << depth..].iter().zip(&roots.quotients[1 << depth..]);
    for (block, (&value, &quotient)) in values.chunks_exact_mut(2 * half).zip(roots) {
        let (low, high) = block.split_at_mut(half);
        for (low, high) in low.iter_mut().zip(high) {
            [*low, *high] = B::apply(prime, [*low, *high], Factor { value, quotient });
        }
    }
}

/// Adds up to four lines, each times its factor, to the low and high halves of the sums.
///
/// Four products fit 64 bits. The halves of their sum are added apart, so nothing carries.
#[inline(always)]
fn accumulate<const N: usize, const LEN: usize>(
    [low, high]: &mut [[u64; LEN]; 2],
    lines: [&[Fp]; N],
    factors: [Fp; N],
) {
    for i in 0..lines[0].len() {
        let sum: u64 = (0..N).map(|k| u64::from(lines[k][i].0) * u64::from(factors[k].0)).sum();
        low[i] += sum & 0xffff_ffff;
        high[i] += sum >> 32;
    }
}
