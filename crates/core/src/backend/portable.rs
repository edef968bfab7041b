//! The backend in plain Rust.

use std::array::from_fn;

use super::words::{self, Multiplier};
use super::{Backend, KECCAK_LANES, KeccakStates, Kernels, SMALL_LANES};
use crate::field::{Fq, Wide};
use crate::ring::{DEGREE, ELEMENT_BYTES};
use crate::small_field::{Fp, P};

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

    fn butterflies(self, low: &mut [Fp], high: &mut [Fp], twiddle: Fp) {
        // Shoup's multiplication: the quotient that this estimates is short by at most one.
        let twiddle_quotient = ((u64::from(twiddle.0) << 32) / u64::from(P)) as u32;
        for (low, high) in low.iter_mut().zip(high) {
            let quotient = ((u64::from(high.0) * u64::from(twiddle_quotient)) >> 32) as u32;
            let product = Fp::reduce_once(high.0.wrapping_mul(twiddle.0).wrapping_sub(quotient.wrapping_mul(P)));
            (*low, *high) = (*low + product, *low - product);
        }
    }

    fn combine(self, out: &mut [Fp], rows: &[Fp], stride: usize, factors: &[Fp]) {
        let (rows, stride) = (rows.as_chunks::<SMALL_LANES>().0, stride / SMALL_LANES);
        for (column, out) in out.as_chunks_mut::<SMALL_LANES>().0.iter_mut().enumerate() {
            let (mut high, mut low) = ([0; SMALL_LANES], [0; SMALL_LANES]);
            for (k, factor) in factors.iter().enumerate() {
                for (i, value) in rows[k * stride + column].iter().enumerate() {
                    let product = u64::from(value.0) * u64::from(factor.0);
                    high[i] += product >> 32;
                    low[i] += product & 0xffff_ffff;
                }
            }
            *out = from_fn(|i| Fp::reduce_split(high[i], low[i]));
        }
    }
}

pub(super) fn absorb(states: &mut KeccakStates, messages: &[u8], stride: usize, len: usize) {
    for lane in 0..KECCAK_LANES {
        let (words, tail) = messages[lane * stride..][..len].as_chunks();
        for (state, word) in states.iter_mut().zip(words) {
            state[lane] ^= u64::from_le_bytes(*word);
        }
        states[words.len()][lane] ^= tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    }
}

pub(super) fn squeeze(states: &KeccakStates, outputs: &mut [u8], stride: usize, len: usize) {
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
