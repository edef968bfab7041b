//! Keccak-f\[1600\] (FIPS 202) on one state per 64-bit lane, written once for both vector widths.

/// ι's constants: round i has output 7i + j of the LFSR x⁸ + x⁶ + x⁵ + x⁴ + 1 at bit 2ʲ − 1.
pub(crate) const ROUND_CONSTANTS: [u64; 24] = {
    let (mut constants, mut lfsr, mut t) = ([0; 24], 1u8, 0);
    while t < 7 * 24 {
        constants[t / 7] |= (lfsr as u64 & 1) << ((1 << (t % 7)) - 1);
        lfsr = (lfsr << 1) ^ ((lfsr >> 7) * 0x71);
        t += 1;
    }
    constants
};

/// ρ's rotation of word x + 5y: the triangular numbers, along the orbit of (1, 0) under π.
pub(crate) const ROTATIONS: [i64; 25] = {
    let (mut rotations, mut x, mut y, mut t) = ([0; 25], 1, 0, 1);
    while t < 25 {
        rotations[x + 5 * y] = t * (t + 1) / 2 % 64;
        (x, y) = (y, (2 * x + 3 * y) % 5);
        t += 1;
    }
    rotations
};

/// Defines `keccak_f` over the calling module's `splat`, `xor`, `xor3`, `rotate` and `chi`.
macro_rules! define_keccak_f {
    ($features:literal, $vector:ty) => {
        #[inline]
        #[target_feature(enable = $features)]
        fn keccak_f(state: &mut [$vector; 25]) {
            use $crate::keccak::{ROTATIONS, ROUND_CONSTANTS};

            for constant in ROUND_CONSTANTS {
                let a = *state;
                let (mut parity, mut theta) = ([splat(0); 5], [splat(0); 5]);
                for x in 0..5 {
                    parity[x] = xor3(xor3(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]);
                }
                for x in 0..5 {
                    theta[x] = xor(parity[(x + 4) % 5], rotate(parity[(x + 1) % 5], 1));
                }
                // A plane at a time, so that few words are live. π takes word (x, y) from (x + 3y, x).
                for y in 0..5 {
                    let mut b = [splat(0); 5];
                    for x in 0..5 {
                        let column = (x + 3 * y) % 5;
                        b[x] = rotate(xor(a[column + 5 * x], theta[column]), ROTATIONS[column + 5 * x]);
                    }
                    for x in 0..5 {
                        state[x + 5 * y] = chi(b[x], b[(x + 1) % 5], b[(x + 2) % 5]);
                    }
                }
                state[0] = xor(state[0], splat(constant));
            }
        }
    };
}
pub(crate) use define_keccak_f;
