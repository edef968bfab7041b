//! Arithmetic modulo the proof's prime p on one element per 32-bit lane, written once for both vector widths.

/// p = 2³¹ − 2²⁴ + 1. As 2p < 2³², a sum of two elements fits a lane.
pub(crate) const P: u32 = (1 << 31) - (1 << 24) + 1;

/// Shoup's quotient ⌊w·2³²/p⌋ for a public factor w < p.
#[inline]
pub(crate) const fn quotient(w: u32) -> u32 {
    (((w as u64) << 32) / P as u64) as u32
}

/// Defines `butterflies` and `combine` over the calling module's vector operations.
macro_rules! define_small_field {
    ($features:literal, $vector:ty, $lanes:literal) => {
        use bytemuck::cast;
        use $crate::small_field::{P, quotient};

        /// x mod p, for x < 2p. If x < p the difference wraps round and loses the comparison.
        #[inline]
        #[target_feature(enable = $features)]
        fn reduce(x: $vector) -> $vector {
            min(x, sub(x, splat(P)))
        }

        /// x·w mod p, for any x. The estimated quotient is short by at most one, so the remainder is below 2p.
        #[inline]
        #[target_feature(enable = $features)]
        fn scale(x: $vector, w: u32) -> $vector {
            let w_quotient = splat(quotient(w));
            let estimate = high_halves(mul_even(x, w_quotient), mul_even(odd_to_even(x), w_quotient));
            reduce(sub(mul_low(x, splat(w)), mul_low(estimate, splat(P))))
        }

        #[target_feature(enable = $features)]
        pub(super) fn butterflies(low: &mut [u32], high: &mut [u32], twiddle: u32) {
            for (low, high) in low.as_chunks_mut::<$lanes>().0.iter_mut().zip(high.as_chunks_mut::<$lanes>().0) {
                let (a, b) = (cast(*low), scale(cast(*high), twiddle));
                let difference = sub(a, b);
                *low = cast(reduce(add(a, b)));
                *high = cast(min(difference, add(difference, splat(P))));
            }
        }

        /// A sum is one chain of dependent steps, so it takes several side by side to keep the multipliers busy.
        #[target_feature(enable = $features)]
        pub(super) fn combine(out: &mut [u32], rows: &[u32], stride: usize, factors: &[u32]) {
            const BLOCK: usize = 4;
            let (rows, stride) = (rows.as_chunks().0, stride / $lanes);
            let (blocks, rest) = out.as_chunks_mut().0.as_chunks_mut::<BLOCK>();
            for (n, out) in blocks.iter_mut().enumerate() {
                *out = combine_columns(rows, BLOCK * n, stride, factors);
            }
            for (n, out) in rest.iter_mut().enumerate() {
                [*out] = combine_columns(rows, BLOCK * blocks.len() + n, stride, factors);
            }
        }

        /// The `N` vectors of the result from the one `at` on. The stride counts vectors.
        #[inline]
        #[target_feature(enable = $features)]
        fn combine_columns<const N: usize>(
            rows: &[[u32; $lanes]],
            mut at: usize,
            stride: usize,
            factors: &[u32],
        ) -> [[u32; $lanes]; N] {
            // 64-bit sums for the even and the odd lanes, each below p·2³². Two products add less than
            // 2p² < p·2³², so subtracting p from the high half, where it fits, restores the bound.
            let mut sums = [[splat(0); 2]; N];
            let p_high: $vector = cast([(P as u64) << 32; $lanes / 2]);
            let mut accumulate = |factors: &[u32]| {
                for &factor in factors {
                    for ([even, odd], &row) in sums.iter_mut().zip(&rows[at..][..N]) {
                        *even = add_wide(*even, mul_even(cast(row), splat(factor)));
                        *odd = add_wide(*odd, mul_even(odd_to_even(cast(row)), splat(factor)));
                    }
                    at += stride;
                }
                for sum in sums.as_flattened_mut() {
                    *sum = min(*sum, sub(*sum, p_high));
                }
            };
            let (pairs, last) = factors.as_chunks::<2>();
            for pair in pairs {
                accumulate(pair);
            }
            accumulate(last);

            let mut out = [[0; $lanes]; N];
            for (out, [even, odd]) in out.iter_mut().zip(sums) {
                let high = scale(high_halves(even, odd), P.wrapping_neg() % P);
                *out = cast(reduce(add(high, scale(low_halves(even, odd), 1))));
            }
            out
        }
    };
}
pub(crate) use define_small_field;
