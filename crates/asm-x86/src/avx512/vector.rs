//! Small operations on eight 64-bit lanes, and transposing between byte strings and lanes.

use std::arch::x86_64::*;

#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn splat(word: u64) -> __m512i {
    _mm512_set1_epi64(word.cast_signed())
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn shl(x: __m512i, bits: usize) -> __m512i {
    _mm512_sllv_epi64(x, splat(bits as u64))
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn shr(x: __m512i, bits: usize) -> __m512i {
    _mm512_srlv_epi64(x, splat(bits as u64))
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn low_bits(x: __m512i, bits: usize) -> __m512i {
    _mm512_and_si512(x, splat((1 << bits) - 1))
}

/// Returns a₀ b₀ a₁ b₁ … a₇ b₇, in two vectors.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn interleave(a: __m512i, b: __m512i) -> (__m512i, __m512i) {
    (
        _mm512_permutex2var_epi64(a, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), b),
        _mm512_permutex2var_epi64(a, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), b),
    )
}

/// The inverse of [`interleave`].
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn deinterleave(first: __m512i, second: __m512i) -> (__m512i, __m512i) {
    (
        _mm512_permutex2var_epi64(first, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), second),
        _mm512_permutex2var_epi64(first, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), second),
    )
}

/// Transposes an 8×8 matrix of words.
///
/// Three perfect shuffles rotate the six index bits by three, which swaps row and column.
#[inline]
#[target_feature(enable = "avx512f")]
fn transpose(mut rows: [__m512i; 8]) -> [__m512i; 8] {
    for _ in 0..3 {
        let before = rows;
        for i in 0..4 {
            (rows[2 * i], rows[2 * i + 1]) = interleave(before[i], before[i + 4]);
        }
    }
    rows
}

/// Reads `len` bytes, 1 to 64, at every `stride`. Vector i holds word i of the eight strings, padded with zeros.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub(super) fn load_transposed(bytes: &[u8], stride: usize, len: usize) -> [__m512i; 8] {
    let mask = byte_mask(bytes.len(), stride, len);
    let mut rows = [splat(0); 8];
    for (lane, row) in rows.iter_mut().enumerate() {
        // SAFETY: only the `len` selected bytes are read, and `byte_mask` has checked that they lie in `bytes`.
        *row = unsafe { _mm512_maskz_loadu_epi8(mask, bytes.as_ptr().add(lane * stride).cast()) };
    }
    transpose(rows)
}

/// The inverse of [`load_transposed`].
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub(super) fn store_transposed(words: [__m512i; 8], bytes: &mut [u8], stride: usize, len: usize) {
    let mask = byte_mask(bytes.len(), stride, len);
    for (lane, row) in transpose(words).into_iter().enumerate() {
        // SAFETY: only the `len` selected bytes are written, and `byte_mask` has checked that they lie in `bytes`.
        unsafe { _mm512_mask_storeu_epi8(bytes.as_mut_ptr().add(lane * stride).cast(), mask, row) };
    }
}

/// Selects the first `len` bytes of a vector. Panics unless eight such strings, `stride` apart, fit in `available`.
#[inline]
fn byte_mask(available: usize, stride: usize, len: usize) -> u64 {
    assert!((1..=64).contains(&len) && stride.saturating_mul(7).saturating_add(len) <= available);
    u64::MAX >> (64 - len)
}
