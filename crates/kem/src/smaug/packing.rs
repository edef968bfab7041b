//! Pack and Unpack: coefficients as one little-endian stream of bits.
//!
//! Eight coefficients fill `width` bytes. The functions are inlined, so that their shifts are constants.

use super::{DEGREE, Poly};

/// Returns the length in bytes of one polynomial with `width` bits to a coefficient.
pub(super) const fn packed_len(width: usize) -> usize {
    DEGREE / 8 * width
}

/// Writes the low `width` bits of each coefficient.
#[inline(always)]
pub(super) fn pack(width: usize, poly: &Poly, out: &mut [u8]) {
    for (group, bytes) in poly.as_chunks::<8>().0.iter().zip(out[..packed_len(width)].chunks_exact_mut(width)) {
        let bits = group.iter().rfold(0, |bits, &value| bits << width | u128::from(value & mask(width)));
        bytes.copy_from_slice(&bits.to_le_bytes()[..width]);
    }
}

/// Reads coefficients of `width` bits each.
#[inline(always)]
pub(super) fn unpack(width: usize, packed: &[u8]) -> Poly {
    let mut poly = [0; DEGREE];
    for (group, bytes) in poly.as_chunks_mut::<8>().0.iter_mut().zip(packed[..packed_len(width)].chunks_exact(width)) {
        let mut padded = [0; 16];
        padded[..width].copy_from_slice(bytes);
        let bits = u128::from_le_bytes(padded);
        *group = std::array::from_fn(|i| (bits >> (width * i)) as u16 & mask(width));
    }
    poly
}

/// Returns a word whose low `width` bits are set.
pub(super) const fn mask(width: usize) -> u16 {
    (1 << width) - 1
}
