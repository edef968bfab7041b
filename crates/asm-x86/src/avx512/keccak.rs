//! Keccak in eight lanes, and the moves between messages and lanes.

use std::arch::x86_64::{_mm512_xor_si512 as xor, *};

use bytemuck::cast;

use super::vector::{load_transposed, splat, store_transposed};
use crate::keccak::{ROUND_CONSTANTS, define_keccak_round};

define_keccak_round!("avx512f", __m512i, inline, std::convert::identity);

#[target_feature(enable = "avx512f")]
pub(super) fn permute(states: &mut [[u64; 8]; 25]) {
    let mut state = cast(*states);
    for constant in ROUND_CONSTANTS {
        let before = state;
        keccak_round(&mut state, &before, constant);
    }
    *states = cast(state);
}

#[target_feature(enable = "avx512f,avx512bw")]
pub(super) fn absorb(states: &mut [[u64; 8]; 25], messages: &[u8], stride: usize, len: usize) {
    for (words, offset) in states.as_chunks_mut::<8>().0.iter_mut().zip((0..len).step_by(64)) {
        let block = load_transposed(&messages[offset..], stride, (len - offset).min(64));
        for (word, input) in words.iter_mut().zip(block) {
            *word = cast(xor(cast(*word), input));
        }
    }
}

#[target_feature(enable = "avx512f,avx512bw")]
pub(super) fn squeeze(states: &[[u64; 8]; 25], outputs: &mut [u8], stride: usize, len: usize) {
    for (words, offset) in states.as_chunks::<8>().0.iter().zip((0..len).step_by(64)) {
        store_transposed(cast(*words), &mut outputs[offset..], stride, (len - offset).min(64));
    }
}

/// Returns a ^ b ^ c. The instruction takes its truth table as the same formula on the bytes 0xf0, 0xcc and 0xaa.
#[inline]
#[target_feature(enable = "avx512f")]
fn xor3(a: __m512i, b: __m512i, c: __m512i) -> __m512i {
    _mm512_ternarylogic_epi64::<{ 0xf0 ^ 0xcc ^ 0xaa }>(a, b, c)
}

/// Rotates each word to the left.
///
/// The count is a constant once the round is unrolled, so this becomes an immediate rotation.
#[inline]
#[target_feature(enable = "avx512f")]
fn rotate(a: __m512i, bits: i64) -> __m512i {
    _mm512_rolv_epi64(a, _mm512_set1_epi64(bits))
}

/// Returns a ^ (!b & c), Keccak's step χ.
#[inline]
#[target_feature(enable = "avx512f")]
fn chi(a: __m512i, b: __m512i, c: __m512i) -> __m512i {
    _mm512_ternarylogic_epi64::<{ 0xf0 ^ (!0xcc & 0xaa) }>(a, b, c)
}
