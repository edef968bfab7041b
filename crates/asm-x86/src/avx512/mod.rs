//! The kernels behind [`Avx512`].

mod field;
#[cfg(swoosh_emulate_ifma)]
mod ifma_model;
mod keccak;
mod lanes;
mod ntt;
mod poly;
mod twiddles;
mod vector;

pub use poly::Poly;
pub use twiddles::Twiddles;

use crate::Avx512;

impl Avx512 {
    /// Reads 256 values of 27 bytes, ignoring the top two bits of each.
    #[inline]
    pub fn unpack(self, out: &mut Poly, bytes: &[u8; 6912]) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { poly::unpack(out, bytes) }
    }

    /// Writes 256 values below q, in 27 bytes each.
    #[inline]
    pub fn pack(self, bytes: &mut [u8; 6912], poly: &Poly) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { poly::pack(bytes, poly) }
    }

    /// Takes small signed integers modulo q.
    #[inline]
    pub fn lift(self, out: &mut Poly, values: &[i8; 256]) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { poly::lift(out, values) }
    }

    /// Adds `other` to `sum`.
    #[inline]
    pub fn add(self, sum: &mut Poly, other: &Poly) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { poly::add(sum, other) }
    }

    /// Subtracts `other` from `difference`.
    #[inline]
    pub fn subtract(self, difference: &mut Poly, other: &Poly) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { poly::subtract(difference, other) }
    }

    /// Adds the products of at most 64 pairs of elements in NTT form to `sum`.
    #[inline]
    pub fn inner_product(self, sum: &mut Poly, terms: &[(&Poly, &Poly)], twiddles: &Twiddles) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { poly::sum_of_products::<1>(sum, terms, twiddles) }
    }

    /// Adds (a₀ + b₁)·(a₁ + b₀) to `sum` for each two consecutive terms (a₀, b₀) and (a₁, b₁), of at most 64.
    #[inline]
    pub fn paired_product(self, sum: &mut Poly, terms: &[(&Poly, &Poly)], twiddles: &Twiddles) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { poly::sum_of_products::<2>(sum, terms, twiddles) }
    }

    /// Turns coefficients into NTT entries.
    #[inline]
    pub fn ntt(self, poly: &mut Poly, twiddles: &Twiddles) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { ntt::forward(poly, twiddles) }
    }

    /// Turns NTT entries into coefficients.
    #[inline]
    pub fn inverse_ntt(self, poly: &mut Poly, twiddles: &Twiddles) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { ntt::inverse(poly, twiddles) }
    }

    /// Permutes eight Keccak states. `states[i][lane]` is word i of one state.
    #[inline]
    pub fn keccak_f(self, states: &mut [[u64; 8]; 25]) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { keccak::permute(states) }
    }

    /// XORs `len` ≤ 192 bytes from `messages[lane·stride..]` into the start of each state.
    #[inline]
    pub fn absorb(self, states: &mut [[u64; 8]; 25], messages: &[u8], stride: usize, len: usize) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { keccak::absorb(states, messages, stride, len) }
    }

    /// Copies the first `len` ≤ 192 bytes of each state to `outputs[lane·stride..]`.
    #[inline]
    pub fn squeeze(self, states: &[[u64; 8]; 25], outputs: &mut [u8], stride: usize, len: usize) {
        // SAFETY: the token proves AVX-512 F, BW and IFMA.
        unsafe { keccak::squeeze(states, outputs, stride, len) }
    }
}
