//! The kernels behind [`Avx2`].

mod keccak;
mod multiply;
mod small_field;
mod toeplitz;

use crate::Avx2;

impl Avx2 {
    /// Permutes eight Keccak states, four at a time. `states[i][lane]` is word i of one state.
    #[inline]
    pub fn keccak_f(self, states: &mut [[u64; 8]; 25]) {
        // SAFETY: the token proves AVX2.
        unsafe { keccak::permute(states) }
    }

    /// (low, high) ← (low + twiddle·high, low − twiddle·high) mod p, on whole groups of eight elements below p.
    #[inline]
    pub fn butterflies(self, low: &mut [u32], high: &mut [u32], twiddle: u32) {
        // SAFETY: the token proves AVX2.
        unsafe { small_field::butterflies(low, high, twiddle) }
    }

    /// `out[i]` ← Σₖ `factors[k]`·`rows[k·stride + i]` mod p. Elements are below p; lengths are multiples of sixteen.
    #[inline]
    pub fn combine(self, out: &mut [u32], rows: &[u32], stride: usize, factors: &[u32]) {
        // SAFETY: the token proves AVX2.
        unsafe { small_field::combine(out, rows, stride, factors) }
    }

    /// `out[i]` = Σⱼ `diagonals[64 + i − j]`·`vector[j]` mod 2¹⁶.
    #[inline]
    pub fn toeplitz(self, diagonals: &[u16; 128], vector: &[u16; 64]) -> [u16; 64] {
        // SAFETY: the token proves AVX2.
        unsafe { toeplitz::product(diagonals, vector) }
    }
}
