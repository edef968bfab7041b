//! The kernels behind [`Avx2`].

mod keccak;
mod lanes;
mod multiply;
mod toeplitz;

use crate::Avx2;

impl Avx2 {
    /// Permutes eight Keccak states, four at a time. `states[i][lane]` is word i of one state.
    #[inline]
    pub fn keccak_f(self, states: &mut [[u64; 8]; 25]) {
        // SAFETY: the token proves AVX2.
        unsafe { keccak::permute(states) }
    }

    /// XORs `len` ≤ 200 bytes from `messages[lane·stride..]` into the start of each state. `len` is a multiple of 32.
    #[inline]
    pub fn absorb(self, states: &mut [[u64; 8]; 25], messages: &[u8], stride: usize, len: usize) {
        // SAFETY: the token proves AVX2.
        unsafe { keccak::absorb(states, messages, stride, len) }
    }

    /// Copies the first `len` ≤ 200 bytes of each state to `outputs[lane·stride..]`. `len` is a multiple of 32.
    #[inline]
    pub fn squeeze(self, states: &[[u64; 8]; 25], outputs: &mut [u8], stride: usize, len: usize) {
        // SAFETY: the token proves AVX2.
        unsafe { keccak::squeeze(states, outputs, stride, len) }
    }

    /// Multiplies a Toeplitz matrix by a vector: `out[i]` = Σⱼ `diagonals[64 + i − j]`·`vector[j]` mod 2¹⁶.
    #[inline]
    pub fn toeplitz(self, diagonals: &[u16; 128], vector: &[u16; 64]) -> [u16; 64] {
        // SAFETY: the token proves AVX2.
        unsafe { toeplitz::product(diagonals, vector) }
    }
}
