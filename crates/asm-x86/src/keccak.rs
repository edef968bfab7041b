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

/// Repeats `$body` with `$i` a constant from 0 to 4. Left to itself, the compiler keeps some loops and their tables.
macro_rules! unroll {
    ($i:ident => $body:expr) => {
        $crate::keccak::unroll!($i => $body; 0 1 2 3 4)
    };
    ($i:ident => $body:expr; $($value:literal)*) => {
        [$({ const $i: usize = $value; $body }),*]
    };
}
pub(crate) use unroll;

/// Defines `keccak_round` over the calling module's `splat`, `xor`, `xor3`, `rotate` and `chi`.
///
/// `$reread` is given the state between its two readings, and returns it.
macro_rules! define_keccak_round {
    ($features:literal, $vector:ty, $inline:meta, $reread:path) => {
        #[$inline]
        #[target_feature(enable = $features)]
        fn keccak_round(out: &mut [$vector; 25], a: &[$vector; 25], constant: u64) {
            use $crate::keccak::{ROTATIONS, unroll};

            let parity = unroll!(X => xor3(xor3(a[X], a[X + 5], a[X + 10]), a[X + 15], a[X + 20]));
            let theta = unroll!(X => xor(parity[(X + 4) % 5], rotate(parity[(X + 1) % 5], 1)));
            let a = $reread(a);
            // A plane at a time, so that few words are live. π takes word (x, y) from (x + 3y, x).
            unroll!(Y => {
                let b = unroll!(X => {
                    let column = (X + 3 * Y) % 5;
                    let word = xor(a[column + 5 * X], theta[column]);
                    if column + 5 * X == 0 { word } else { rotate(word, ROTATIONS[column + 5 * X]) }
                });
                out.as_chunks_mut().0[Y] = unroll!(X => chi(b[X], b[(X + 1) % 5], b[(X + 2) % 5]));
            });
            out[0] = xor(out[0], splat(constant));
        }
    };
}
pub(crate) use define_keccak_round;
