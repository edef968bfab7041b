//! The two backends of `swoosh-asm-x86`.

use std::sync::LazyLock;

use bytemuck::cast_ref;
use swoosh_asm_x86::{Avx2, Avx512, Poly, Twiddles};

use super::roots::ROOTS;
use super::words::{self, Multiplier};
use super::{Backend, DEGREE, ELEMENT_BYTES, KeccakStates, Kernels, portable};
use crate::field::{Fq, Wide};

impl Multiplier for Avx2 {
    #[inline(always)]
    fn widening_mul(self, a: &Fq, b: &Fq) -> Wide {
        self.multiply(&a.0, &b.0)
    }

    #[inline(always)]
    fn mul_add(self, sum: &mut Wide, a: &Fq, b: &Fq) {
        self.multiply_add(sum, &a.0, &b.0);
    }
}

impl Kernels for Avx2 {
    const BACKEND: Backend = Backend::Avx2;

    words::ring_kernels!();

    fn keccak_f(self, states: &mut KeccakStates) {
        Self::keccak_f(self, states);
    }

    /// The kernel moves four words at a time, and plain code the rest.
    fn absorb(self, states: &mut KeccakStates, messages: &[u8], stride: usize, len: usize) {
        let whole = len - len % 32;
        Self::absorb(self, states, messages, stride, whole);
        portable::absorb(&mut states[whole / 8..], &messages[whole..], stride, len - whole);
    }

    fn squeeze(self, states: &KeccakStates, outputs: &mut [u8], stride: usize, len: usize) {
        let whole = len - len % 32;
        Self::squeeze(self, states, outputs, stride, whole);
        portable::squeeze(&states[whole / 8..], &mut outputs[whole..], stride, len - whole);
    }
}

/// The constants of the NTT in AVX-512 lanes. The inverse transform divides by 128 in its last layer, whose twiddle is
/// at index 1.
static TWIDDLES: LazyLock<Box<Twiddles>> = LazyLock::new(|| {
    let mut inverse = ROOTS.inverse;
    inverse[1] = inverse[1].over_128().canonical();
    Twiddles::new(
        cast_ref(&ROOTS.forward),
        cast_ref(&inverse),
        cast_ref(&ROOTS.slots),
        Fq::ONE.over_128().canonical().0,
    )
});

impl Kernels for Avx512 {
    const BACKEND: Backend = Backend::Avx512;

    type Poly = Poly;

    fn keccak_f(self, states: &mut KeccakStates) {
        Self::keccak_f(self, states);
    }

    fn unpack(self, out: &mut Poly, bytes: &[u8; ELEMENT_BYTES]) {
        Self::unpack(self, out, bytes);
    }

    fn pack(self, bytes: &mut [u8; ELEMENT_BYTES], poly: &Poly) {
        Self::pack(self, bytes, poly);
    }

    fn lift(self, out: &mut Poly, values: &[i8; DEGREE]) {
        Self::lift(self, out, values);
    }

    fn add(self, sum: &mut Poly, other: &Poly) {
        Self::add(self, sum, other);
    }

    fn subtract(self, difference: &mut Poly, other: &Poly) {
        Self::subtract(self, difference, other);
    }

    fn ntt(self, poly: &mut Poly) {
        Self::ntt(self, poly, &TWIDDLES);
    }

    fn inverse_ntt(self, poly: &mut Poly) {
        Self::inverse_ntt(self, poly, &TWIDDLES);
    }

    fn inner_product(self, sum: &mut Poly, terms: &[(&Poly, &Poly)]) {
        Self::inner_product(self, sum, terms, &TWIDDLES);
    }

    fn paired_product(self, sum: &mut Poly, terms: &[(&Poly, &Poly)]) {
        Self::paired_product(self, sum, terms, &TWIDDLES);
    }

    fn absorb(self, states: &mut KeccakStates, messages: &[u8], stride: usize, len: usize) {
        Self::absorb(self, states, messages, stride, len);
    }

    fn squeeze(self, states: &KeccakStates, outputs: &mut [u8], stride: usize, len: usize) {
        Self::squeeze(self, states, outputs, stride, len);
    }
}
