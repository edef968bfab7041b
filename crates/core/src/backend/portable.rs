//! The backend in plain Rust.

use std::array::from_fn;

use super::words::{self, Multiplier};
use super::{Backend, KECCAK_LANES, KeccakStates, Kernels};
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
        const BLOCK: usize = 160;
        let (quads, rest) = factors.as_chunks::<4>();
        for (out, start) in out.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
            let mut sums = [[0; BLOCK]; 2];
            let row = |k: usize| &rows[k * stride + start..][..out.len()];
            for (n, quad) in quads.iter().enumerate() {
                accumulate(&mut sums, from_fn(|k| row(4 * n + k)), *quad);
            }
            for (k, &factor) in (4 * quads.len()..).zip(rest) {
                accumulate(&mut sums, [row(k)], [factor]);
            }
            for (i, out) in out.iter_mut().enumerate() {
                *out = Fp::reduce_split(sums[1][i], sums[0][i]);
            }
        }
    }
}

/// Up to four products fit 64 bits. The halves of their sum are added apart, so nothing carries.
#[inline(always)]
fn accumulate<const N: usize, const LEN: usize>([low, high]: &mut [[u64; LEN]; 2], rows: [&[Fp]; N], factors: [Fp; N]) {
    for i in 0..rows[0].len() {
        let sum: u64 = (0..N).map(|k| u64::from(rows[k][i].0) * u64::from(factors[k].0)).sum();
        low[i] += sum & 0xffff_ffff;
        high[i] += sum >> 32;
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
