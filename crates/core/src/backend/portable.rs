//! The backend in plain Rust.

use std::array::from_fn;

use super::words::{self, Multiplier};
use super::{Backend, DEGREE, ELEMENT_BYTES, KECCAK_LANES, KeccakStates, Kernels};
use crate::field::{Fq, Wide};

/// The kernels that run on any CPU.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Multiplier for Portable {
    #[inline(always)]
    fn widening_mul(self, a: &Fq, b: &Fq) -> Wide {
        a.widening_mul(b)
    }
}

impl Kernels for Portable {
    const BACKEND: Backend = Backend::Portable;

    words::ring_kernels!();

    fn keccak_f(self, states: &mut KeccakStates) {
        keccak::Keccak::new().with_f1600(|permute| {
            for lane in 0..KECCAK_LANES {
                let mut state = from_fn(|i| states[i][lane]);
                permute(&mut state);
                for (words, word) in states.iter_mut().zip(state) {
                    words[lane] = word;
                }
            }
        });
    }
}

/// Does the work of [`Kernels::absorb`], one lane and one word at a time.
pub(super) fn absorb(states: &mut [[u64; KECCAK_LANES]], messages: &[u8], stride: usize, len: usize) {
    for lane in 0..KECCAK_LANES {
        let (words, tail) = messages[lane * stride..][..len].as_chunks();
        for (state, word) in states.iter_mut().zip(words) {
            state[lane] ^= u64::from_le_bytes(*word);
        }
        states[words.len()][lane] ^= tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    }
}

/// Does the work of [`Kernels::squeeze`], one lane and one word at a time.
pub(super) fn squeeze(states: &[[u64; KECCAK_LANES]], outputs: &mut [u8], stride: usize, len: usize) {
    for lane in 0..KECCAK_LANES {
        let (words, tail) = outputs[lane * stride..][..len].as_chunks_mut();
        for (state, word) in states.iter().zip(&mut *words) {
            *word = state[lane].to_le_bytes();
        }
        for (out, byte) in tail.iter_mut().zip(states[words.len()][lane].to_le_bytes()) {
            *out = byte;
        }
    }
}
