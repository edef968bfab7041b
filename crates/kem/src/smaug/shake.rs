//! SHAKE of one seed under many suffixes, as many at a time as the CPU has lanes.

use keccak::{Backend, BackendClosure, Keccak, ParState1600};
use swoosh_core::internal::Wiped;

/// The rates, in bytes.
pub(super) const SHAKE128: usize = 168;
pub(super) const SHAKE256: usize = 136;

/// SHAKE(`seed` ‖ suffix, `len`) for each suffix, end to end. `len` is a multiple of eight.
pub(super) fn shake_each<const N: usize>(rate: usize, seed: &[u8; 32], suffixes: &[[u8; N]], len: usize) -> Wiped<u8> {
    debug_assert!(len.is_multiple_of(8));
    let mut out = Wiped::zeroed(suffixes.len() * len);
    Keccak::new().with_backend(Batch { rate, seed, suffixes, len, out: &mut out });
    out
}

struct Batch<'a, const N: usize> {
    rate: usize,
    seed: &'a [u8; 32],
    suffixes: &'a [[u8; N]],
    len: usize,
    out: &'a mut [u8],
}

impl<const N: usize> BackendClosure for Batch<'_, N> {
    fn call_once<B: Backend>(self) {
        let mut states = ParState1600::<B>::default();
        let lanes = states.len();
        for (suffixes, outputs) in self.suffixes.chunks(lanes).zip(self.out.chunks_mut(lanes * self.len)) {
            for (state, suffix) in states.iter_mut().zip(suffixes) {
                *state = padded_block(self.rate, self.seed, suffix);
            }
            for offset in (0..self.len).step_by(self.rate) {
                B::get_par_f1600()(&mut states);
                for (state, output) in states.iter().zip(outputs.chunks_mut(self.len)) {
                    let words = output[offset..].as_chunks_mut().0.iter_mut().zip(&state[..self.rate / 8]);
                    words.for_each(|(bytes, word)| *bytes = word.to_le_bytes());
                }
            }
        }
    }
}

/// The input, SHAKE's suffix 1111, and the padding 10*1.
fn padded_block<const N: usize>(rate: usize, seed: &[u8; 32], suffix: &[u8; N]) -> [u64; 25] {
    const { assert!(N < 8) };
    let mut state = [0; 25];
    state.iter_mut().zip(seed.as_chunks().0).for_each(|(word, bytes)| *word = u64::from_le_bytes(*bytes));
    state[4] = suffix.iter().rfold(0x1f, |word, &byte| word << 8 | u64::from(byte));
    state[rate / 8 - 1] = 1 << 63;
    state
}
