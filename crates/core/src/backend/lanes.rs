//! A backend's Keccak kernels, in the form that the batched sponge takes.

use bytemuck::bytes_of_mut;
use swoosh_base::sponge::{Lanes, State};
use zeroize::zeroize_bytes;

use super::{KECCAK_LANES, KeccakStates, Kernels};

/// Keccak states that are wiped on drop, with the kernels that work on them.
// Aligned, so that no vector straddles two cache lines.
#[repr(C, align(64))]
pub(crate) struct KeccakLanes<K> {
    states: KeccakStates,
    kernels: K,
}

impl<K: Kernels> KeccakLanes<K> {
    pub(super) fn new(kernels: K) -> Self {
        Self { states: [[0; KECCAK_LANES]; 25], kernels }
    }
}

impl<K: Kernels> Lanes for KeccakLanes<K> {
    fn count(&self) -> usize {
        KECCAK_LANES
    }

    fn reset(&mut self, state: &State) {
        for (lanes, &word) in self.states.iter_mut().zip(state) {
            *lanes = [word; KECCAK_LANES];
        }
    }

    fn absorb(&mut self, messages: &[u8], stride: usize, len: usize) {
        self.kernels.absorb(&mut self.states, messages, stride, len);
    }

    fn xor_word(&mut self, index: usize, bits: u64) {
        self.states[index] = self.states[index].map(|word| word ^ bits);
    }

    fn permute(&mut self) {
        self.kernels.keccak_f(&mut self.states);
    }

    fn squeeze(&self, outputs: &mut [u8], stride: usize, len: usize) {
        self.kernels.squeeze(&self.states, outputs, stride, len);
    }
}

impl<K> Drop for KeccakLanes<K> {
    fn drop(&mut self) {
        zeroize_bytes(bytes_of_mut(&mut self.states));
    }
}
