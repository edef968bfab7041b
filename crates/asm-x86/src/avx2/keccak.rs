//! Keccak in four lanes.

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::keccak::{ROUND_CONSTANTS, define_keccak_round};

// Sixteen registers cannot hold a state. A round from memory to memory spills less than one that is inlined.
define_keccak_round!("avx2", __m256i, inline(never));

#[target_feature(enable = "avx2")]
pub(super) fn permute(states: &mut [[u64; 8]; 25]) {
    for half in 0..2 {
        let (mut state, mut other) = ([splat(0); 25], [splat(0); 25]);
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

/// The counts are constants once the round is unrolled, so these become immediate shifts.
#[inline]
#[target_feature(enable = "avx2")]
fn rotate(a: __m256i, bits: i64) -> __m256i {
    _mm256_or_si256(_mm256_sll_epi64(a, _mm_cvtsi64_si128(bits)), _mm256_srl_epi64(a, _mm_cvtsi64_si128(64 - bits)))
}

#[inline]
#[target_feature(enable = "avx2")]
fn chi(a: __m256i, b: __m256i, c: __m256i) -> __m256i {
    xor(a, _mm256_andnot_si256(b, c))
}
