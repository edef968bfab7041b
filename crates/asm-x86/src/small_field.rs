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

        /// Takes a cache line of each row at a time: one or two vectors.
        #[target_feature(enable = $features)]
        pub(super) fn combine(out: &mut [u32], rows: &[u32], stride: usize, factors: &[u32]) {
            type Line = [$vector; 16 / $lanes];
            let (rows, stride) = (rows.as_chunks::<16>().0, stride / 16);
            let (pairs, last) = factors.as_chunks::<2>();
            let p_high: $vector = cast([(P as u64) << 32; $lanes / 2]);

            for (column, out) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                // 64-bit sums for the even and the odd lanes, each below p·2³². Two products add less than
                // 2p² < p·2³², so subtracting p from the high half, where it fits, restores the bound.
                let (mut sums, mut at) = ([[splat(0); 2]; 16 / $lanes], column);
                let mut accumulate = |factors: &[u32]| {
                    for &factor in factors {
                        for ([even, odd], row) in sums.iter_mut().zip(cast::<_, Line>(rows[at])) {
                            *even = add_wide(*even, mul_even(row, splat(factor)));
                            *odd = add_wide(*odd, mul_even(odd_to_even(row), splat(factor)));
                        }
                        at += stride;
                    }
                    for sum in sums.as_flattened_mut() {
                        *sum = min(*sum, sub(*sum, p_high));
                    }
                };
                for pair in pairs {
                    accumulate(pair);
                }
                accumulate(last);

                for (out, [even, odd]) in out.as_chunks_mut::<$lanes>().0.iter_mut().zip(sums) {
                    let high = scale(high_halves(even, odd), P.wrapping_neg() % P);
                    *out = cast(reduce(add(high, scale(low_halves(even, odd), 1))));
                }
            }
        }
    };
}
pub(crate) use define_small_field;
