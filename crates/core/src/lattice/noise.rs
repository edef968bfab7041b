//! The small secret coefficients, from a key's `noise_key`.

use swoosh_base::xof::XofReader;

use crate::keystream::Ctr;
use swoosh_base::Wiped;

/// Fills `out` with noise(`stream`): two bits of the keystream for each coefficient.
pub(crate) fn fill(noise_key: &[u8], stream: u8, out: &mut [i8]) {
    let mut bits = Wiped::zeroed(out.len() / 4);
    Ctr::new(noise_key, 1, stream).read(&mut bits);
    for (coefficients, byte) in out.as_chunks_mut::<4>().0.iter_mut().zip(bits.iter()) {
        for (c, coefficient) in coefficients.iter_mut().enumerate() {
            *coefficient = value(byte >> (2 * c));
        }
    }
}

/// Maps the low two bits to a coefficient, without a branch.
///
/// | bits | low − 2·(low and high) |
/// |---|---|
/// | 00 | 0 |
/// | 01 | +1 |
/// | 10 | 0 |
/// | 11 | −1 |
#[inline(always)]
pub(crate) const fn value(bits: u8) -> i8 {
    let low = bits & 1;
    let twice_both = bits & (bits << 1) & 2;
    low.cast_signed() - twice_both.cast_signed()
}
