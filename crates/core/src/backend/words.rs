//! The ring kernels on 64-bit words, shared by the backends that differ only in how they multiply.

use bytemuck::{Pod, Zeroable};

use super::roots::ROOTS;
use super::{DEGREE, ELEMENT_BYTES};
use crate::field::{self, Fq, VALUE_BYTES, Wide};
use swoosh_base::Wiped;

/// 256 values below 2q.
pub(super) type Poly = [Fq; DEGREE];

/// A way to multiply two values modulo q.
pub(super) trait Multiplier: Copy {
    /// Returns the product of values below 2²²⁴, over the integers.
    fn widening_mul(self, a: &Fq, b: &Fq) -> Wide;

    /// Adds that product to `sum`, where it must fit.
    #[inline(always)]
    fn mul_add(self, sum: &mut Wide, a: &Fq, b: &Fq) {
        *sum = field::add(self.widening_mul(a, b), *sum);
    }

    /// Returns the product modulo q, below 2q.
    #[inline(always)]
    fn mul(self, a: &Fq, b: &Fq) -> Fq {
        Fq::reduce(self.widening_mul(a, b))
    }
}

/// Implements the ring methods of `Kernels` for a [`Multiplier`].
macro_rules! ring_kernels {
    () => {
        type Poly = words::Poly;

        fn unpack(self, out: &mut Self::Poly, bytes: &[u8; ELEMENT_BYTES]) {
            words::unpack(out, bytes);
        }

        fn pack(self, bytes: &mut [u8; ELEMENT_BYTES], poly: &Self::Poly) {
            words::pack(bytes, poly);
        }

        fn lift(self, out: &mut Self::Poly, values: &[i8; DEGREE]) {
            words::lift(out, values);
        }

        fn add(self, sum: &mut Self::Poly, other: &Self::Poly) {
            words::add(sum, other);
        }

        fn subtract(self, difference: &mut Self::Poly, other: &Self::Poly) {
            words::subtract(difference, other);
        }

        fn ntt(self, poly: &mut Self::Poly) {
            words::ntt(self, poly);
        }

        fn inverse_ntt(self, poly: &mut Self::Poly) {
            words::inverse_ntt(self, poly);
        }

        fn inner_product(self, sum: &mut Self::Poly, terms: &[(&Self::Poly, &Self::Poly)]) {
            words::inner_product(self, sum, terms);
        }

        fn paired_product(self, sum: &mut Self::Poly, terms: &[(&Self::Poly, &Self::Poly)]) {
            words::paired_product(self, sum, terms);
        }
    };
}
pub(super) use ring_kernels;

pub(super) fn unpack(out: &mut Poly, bytes: &[u8; ELEMENT_BYTES]) {
    for (value, bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
        *value = Fq::from_bytes(bytes);
    }
}

pub(super) fn pack(bytes: &mut [u8; ELEMENT_BYTES], poly: &Poly) {
    for (bytes, value) in bytes.as_chunks_mut::<VALUE_BYTES>().0.iter_mut().zip(poly) {
        *bytes = value.to_bytes();
    }
}

pub(super) fn lift(out: &mut Poly, values: &[i8; DEGREE]) {
    for (out, &value) in out.iter_mut().zip(values) {
        *out = Fq::from_small(value);
    }
}

pub(super) fn add(sum: &mut Poly, other: &Poly) {
    for (sum, &other) in sum.iter_mut().zip(other) {
        *sum = sum.plus(other).folded();
    }
}

pub(super) fn subtract(difference: &mut Poly, other: &Poly) {
    for (difference, &other) in difference.iter_mut().zip(other) {
        *difference = difference.plus(Fq::multiple_of_q(2)).minus(other).folded();
    }
}

/// Turns coefficients into NTT entries, with Cooley–Tukey butterflies.
///
/// Values start below 2q and grow by at most 2q in each of seven layers. So they stay below 16q, and are folded once at
/// the end.
pub(super) fn ntt(multiplier: impl Multiplier, poly: &mut Poly) {
    for layer in 0..7 {
        let half = DEGREE >> (layer + 1);
        for (block, twiddle) in poly.chunks_exact_mut(2 * half).zip(&ROOTS.forward[1 << layer..]) {
            let (low, high) = block.split_at_mut(half);
            for (low, high) in low.iter_mut().zip(high) {
                let product = multiplier.mul(high, twiddle);
                *high = low.plus(Fq::multiple_of_q(2)).minus(product);
                *low = low.plus(product);
            }
        }
    }
    for value in poly {
        *value = value.folded();
    }
}

/// Turns NTT entries into coefficients, with Gentleman–Sande butterflies.
///
/// Sums start below 2q and double in each of seven layers. So they stay below 256q < 2²²², and the final scaling
/// reduces them.
pub(super) fn inverse_ntt(multiplier: impl Multiplier, poly: &mut Poly) {
    for layer in (0..7).rev() {
        let half = DEGREE >> (layer + 1);
        for (block, twiddle) in poly.chunks_exact_mut(2 * half).zip(&ROOTS.inverse[1 << layer..]) {
            let (low, high) = block.split_at_mut(half);
            for (low, high) in low.iter_mut().zip(high) {
                let difference = low.plus(Fq::multiple_of_q(128)).minus(*high);
                *low = low.plus(*high);
                *high = multiplier.mul(&difference, twiddle);
            }
        }
    }
    for value in poly {
        *value = value.over_128();
    }
}

/// Adds the products of at most 64 pairs to `sum`, and reduces only once.
///
/// Terms are read one after the other, which the hardware can prefetch, while the 21 KB of sums stay in cache.
pub(super) fn inner_product(multiplier: impl Multiplier, sum: &mut Poly, terms: &[(&Poly, &Poly)]) {
    assert!(terms.len() <= 64);
    let mut sums = Wiped::<SlotSum>::zeroed(SLOTS);
    for (a, b) in terms {
        for (i, sum) in sums[..SLOTS].iter_mut().enumerate() {
            sum.accumulate(multiplier, slot(a, i), slot(b, i));
        }
    }
    add_reduced(multiplier, sum, &sums);
}

/// Adds (a₀ + b₁)·(a₁ + b₀) to `sum` for each two consecutive terms, and reduces only once.
pub(super) fn paired_product(multiplier: impl Multiplier, sum: &mut Poly, terms: &[(&Poly, &Poly)]) {
    assert!(terms.len() <= 64);
    let mut sums = Wiped::<SlotSum>::zeroed(SLOTS);
    for [(a0, b0), (a1, b1)] in terms.as_chunks().0 {
        for (i, sum) in sums[..SLOTS].iter_mut().enumerate() {
            let factor = |a: &Poly, b: &Poly| [a[2 * i].plus(b[2 * i]), a[2 * i + 1].plus(b[2 * i + 1])];
            sum.accumulate(multiplier, &factor(a0, b1), &factor(a1, b0));
        }
    }
    add_reduced(multiplier, sum, &sums);
}

/// The number of slots in an element in NTT form. Each is a polynomial of two coefficients, modulo X² − γ.
const SLOTS: usize = DEGREE / 2;

#[inline(always)]
fn slot(poly: &Poly, i: usize) -> &[Fq; 2] {
    &poly.as_chunks().0[i]
}

/// A sum of products in one slot, as the three sums of Karatsuba's method. With X² = γ:
///
/// ```text
/// Σ a·b = (Σ a₀b₀ + γ·Σ a₁b₁) + (Σ (a₀ + a₁)(b₀ + b₁) − Σ a₀b₀ − Σ a₁b₁)·X
/// ```
///
/// The sums stay unreduced: 64 products of values below 8q < 2²¹⁷ are below 2⁴⁴⁰.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SlotSum {
    /// Σ a₀b₀.
    constants: Wide,
    /// Σ a₁b₁.
    linears: Wide,
    /// Σ (a₀ + a₁)(b₀ + b₁).
    crossed: Wide,
}

impl SlotSum {
    /// Adds the product a·b, for values below 4q.
    #[inline(always)]
    fn accumulate(&mut self, multiplier: impl Multiplier, [a0, a1]: &[Fq; 2], [b0, b1]: &[Fq; 2]) {
        let a_sum = a0.plus(*a1);
        let b_sum = b0.plus(*b1);
        multiplier.mul_add(&mut self.constants, a0, b0);
        multiplier.mul_add(&mut self.linears, a1, b1);
        multiplier.mul_add(&mut self.crossed, &a_sum, &b_sum);
    }
}

/// Finishes the formula of [`SlotSum`] in each slot, and adds the result to `sum`.
fn add_reduced(multiplier: impl Multiplier, sum: &mut Poly, sums: &[SlotSum]) {
    let slots = sum.as_chunks_mut().0.iter_mut().zip(&ROOTS.slots);
    for (([constant, linear], gamma), &SlotSum { constants, linears, crossed }) in slots.zip(sums) {
        let wrapped = multiplier.widening_mul(&Fq::reduce(linears), gamma);
        let mixed = field::subtract(crossed, field::add(constants, linears)).0;
        *constant = constant.plus(Fq::reduce(field::add(constants, wrapped))).folded();
        *linear = linear.plus(Fq::reduce(mixed)).folded();
    }
}
