//! SHAKE of one seed under many suffixes, as many at a time as the `keccak` crate has lanes on this CPU.

use keccak::{Backend, BackendClosure, Keccak, ParState1600};
use swoosh_base::Wiped;
use swoosh_base::sponge::{Lanes, Sponge, State};

pub(super) const SHAKE128: Sponge<168> = Sponge::SHAKE;
pub(super) const SHAKE256: Sponge<136> = Sponge::SHAKE;

/// Returns SHAKE(`seed` ‖ suffix, `len`) for each suffix, end to end.
pub(super) fn shake_each<const RATE: usize, const N: usize>(
    shake: &Sponge<RATE>,
    seed: &[u8; 32],
    suffixes: &[[u8; N]],
    len: usize,
) -> Wiped<u8> {
    let count = suffixes.len();
    let mut messages = Wiped::zeroed(count * (32 + N));
    for (message, suffix) in messages.chunks_exact_mut(32 + N).zip(suffixes) {
        message[..32].copy_from_slice(seed);
        message[32..].copy_from_slice(suffix);
    }
    let mut outputs = Wiped::zeroed(count * len);
    Keccak::new().with_backend(Batch { shake, count, messages: &messages, outputs: &mut outputs });
    outputs
}

/// The work to do once the crate has chosen its backend.
struct Batch<'a, const RATE: usize> {
    shake: &'a Sponge<RATE>,
    count: usize,
    messages: &'a [u8],
    outputs: &'a mut [u8],
}

impl<const RATE: usize> BackendClosure for Batch<'_, RATE> {
    fn call_once<B: Backend>(self) {
        let lanes = ParallelStates::<B>(Default::default());
        self.shake.hash_each(lanes, self.count, self.messages, self.outputs);
    }
}

/// The crate's states, which lie one after the other. They are on the stack, which every operation scrubs.
struct ParallelStates<B: Backend>(ParState1600<B>);

impl<B: Backend> Lanes for ParallelStates<B> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn reset(&mut self, state: &State) {
        self.0.fill(*state);
    }

    fn absorb(&mut self, messages: &[u8], stride: usize, len: usize) {
        for (lane, state) in self.0.iter_mut().enumerate() {
            let (words, rest) = messages[lane * stride..][..len].as_chunks();
            for (word, bytes) in state.iter_mut().zip(words) {
                *word ^= u64::from_le_bytes(*bytes);
            }
            for (position, &byte) in rest.iter().enumerate() {
                state[words.len()] ^= u64::from(byte) << (8 * position);
            }
        }
    }

    fn xor_word(&mut self, index: usize, bits: u64) {
        for state in self.0.iter_mut() {
            state[index] ^= bits;
        }
    }

    fn permute(&mut self) {
        B::get_par_f1600()(&mut self.0);
    }

    fn squeeze(&self, outputs: &mut [u8], stride: usize, len: usize) {
        for (lane, state) in self.0.iter().enumerate() {
            let (words, rest) = outputs[lane * stride..][..len].as_chunks_mut();
            for (bytes, word) in words.iter_mut().zip(state) {
                *bytes = word.to_le_bytes();
            }
            for (byte, value) in rest.iter_mut().zip(state[words.len()].to_le_bytes()) {
                *byte = value;
            }
        }
    }
}
