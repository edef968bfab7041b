//! Keccak in four lanes, and the moves between messages and lanes.

use std::arch::x86_64::*;

use bytemuck::{bytes_of, cast, pod_read_unaligned};

use crate::keccak::{ROUND_CONSTANTS, define_keccak_round};

// Sixteen registers cannot hold a state. A round from memory to memory spills less than one that is inlined. And
// `black_box` makes the compiler read each word again where it lies, instead of keeping a copy on the stack.
define_keccak_round!("avx2", __m256i, inline(never), std::hint::black_box);

/// Applies Keccak-f\[1600\] to eight states, four at a time.
#[target_feature(enable = "avx2")]
pub(super) fn permute(states: &mut [[u64; 8]; 25]) {
    for half in 0..2 {
        let mut state = [splat(0); 25];
        let mut other = [splat(0); 25];
        for (word, lanes) in state.iter_mut().zip(&*states) {
            *word = cast(lanes.as_chunks::<4>().0[half]);
        }
        for &[first, second] in ROUND_CONSTANTS.as_chunks().0 {
            keccak_round(&mut other, &state, first);
            keccak_round(&mut state, &other, second);
        }
        for (word, lanes) in state.iter().zip(&mut *states) {
            lanes.as_chunks_mut::<4>().0[half] = cast(*word);
        }
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn absorb(states: &mut [[u64; 8]; 25], messages: &[u8], stride: usize, len: usize) {
    for half in 0..2 {
        for (n, words) in states.as_chunks_mut::<4>().0[..len / 32].iter_mut().enumerate() {
            let mut rows = [splat(0); 4];
            for (lane, row) in rows.iter_mut().enumerate() {
                *row = pod_read_unaligned(&messages[(4 * half + lane) * stride + 32 * n..][..32]);
            }
            for (word, input) in words.iter_mut().zip(transpose(rows)) {
                let lanes = &mut word.as_chunks_mut::<4>().0[half];
                *lanes = cast(xor(cast(*lanes), input));
            }
        }
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn squeeze(states: &[[u64; 8]; 25], outputs: &mut [u8], stride: usize, len: usize) {
    for half in 0..2 {
        for (n, words) in states.as_chunks::<4>().0[..len / 32].iter().enumerate() {
            let mut columns = [splat(0); 4];
            for (column, word) in columns.iter_mut().zip(words) {
                *column = cast(word.as_chunks::<4>().0[half]);
            }
            for (lane, row) in transpose(columns).iter().enumerate() {
                outputs[(4 * half + lane) * stride + 32 * n..][..32].copy_from_slice(bytes_of(row));
            }
        }
    }
}

/// Swaps the rows and columns of a 4×4 matrix of words.
#[inline]
#[target_feature(enable = "avx2")]
fn transpose([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    // a₀ b₀ a₂ b₂ and a₁ b₁ a₃ b₃, and the same for c and d.
    let ab = [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)];
    let cd = [_mm256_unpacklo_epi64(c, d), _mm256_unpackhi_epi64(c, d)];
    [
        _mm256_permute2x128_si256::<0x20>(ab[0], cd[0]),
        _mm256_permute2x128_si256::<0x20>(ab[1], cd[1]),
        _mm256_permute2x128_si256::<0x31>(ab[0], cd[0]),
        _mm256_permute2x128_si256::<0x31>(ab[1], cd[1]),
    ]
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat(word: u64) -> __m256i {
    _mm256_set1_epi64x(word.cast_signed())
}

#[inline]
#[target_feature(enable = "avx2")]
fn xor(a: __m256i, b: __m256i) -> __m256i {
    _mm256_xor_si256(a, b)
}

#[inline]
#[target_feature(enable = "avx2")]
fn xor3(a: __m256i, b: __m256i, c: __m256i) -> __m256i {
    xor(xor(a, b), c)
}

/// Rotates each word to the left.
///
/// The counts are constants once the round is unrolled, so these become immediate shifts.
#[inline]
#[target_feature(enable = "avx2")]
fn rotate(a: __m256i, bits: i64) -> __m256i {
    _mm256_or_si256(_mm256_sll_epi64(a, _mm_cvtsi64_si128(bits)), _mm256_srl_epi64(a, _mm_cvtsi64_si128(64 - bits)))
}

/// Returns a ^ (!b & c), Keccak's step χ.
#[inline]
#[target_feature(enable = "avx2")]
fn chi(a: __m256i, b: __m256i, c: __m256i) -> __m256i {
    xor(a, _mm256_andnot_si256(b, c))
}
