//! Keccak-f\[1600\] (FIPS 202) on one state per 64-bit lane, written once for both vector widths.

/// The round constants of step ι, by algorithms 5 and 6 of FIPS 202.
///
/// Bit 2ʲ − 1 of constant i is output 7i + j of the shift register with the polynomial x⁸ + x⁶ + x⁵ + x⁴ + 1.
pub(crate) const ROUND_CONSTANTS: [u64; 24] = {
    // x⁸ ≡ x⁶ + x⁵ + x⁴ + 1.
    const FEEDBACK: u8 = 0b0111_0001;
    let mut constants = [0; 24];
    let mut lfsr = 1u8;
    let mut t = 0;
    while t < 7 * 24 {
        constants[t / 7] |= (lfsr as u64 & 1) << ((1 << (t % 7)) - 1);
        lfsr = (lfsr << 1) ^ ((lfsr >> 7) * FEEDBACK);
        t += 1;
    }
    constants
};

/// The rotation of word x + 5y in step ρ, by algorithm 2 of FIPS 202.
///
/// They are the triangular numbers, along the orbit of (1, 0) under π.
pub(crate) const ROTATIONS: [i64; 25] = {
    let mut rotations = [0; 25];
    let (mut x, mut y) = (1, 0);
    let mut t = 1;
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

            // θ: each word gains the parities of two neighbouring columns.
            let parity = unroll!(X => xor3(xor3(a[X], a[X + 5], a[X + 10]), a[X + 15], a[X + 20]));
            let theta = unroll!(X => xor(parity[(X + 4) % 5], rotate(parity[(X + 1) % 5], 1)));
            let a = $reread(a);
            // ρ, π and χ, a plane at a time, so that few words are live. π takes word (x, y) from (x + 3y, x).
            unroll!(Y => {
                let b = unroll!(X => {
                    let column = (X + 3 * Y) % 5;
                    let word = xor(a[column + 5 * X], theta[column]);
                    if column + 5 * X == 0 { word } else { rotate(word, ROTATIONS[column + 5 * X]) }
                });
                out.as_chunks_mut().0[Y] = unroll!(X => chi(b[X], b[(X + 1) % 5], b[(X + 2) % 5]));
            });
            // ι
            out[0] = xor(out[0], splat(constant));
        }
    };
}
pub(crate) use define_keccak_round;
