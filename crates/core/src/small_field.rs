//! Integers modulo the proof's prime p = 2³¹ − 2²⁴ + 1, in constant time.

use std::iter::{Sum, successors};
use std::ops::{Add, AddAssign, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use crate::prime::Prime;

/// The proof's prime. As p − 1 = 127·2²⁴, the field has roots of unity of every order up to 2²⁴ that is a power of two.
pub(crate) const P: u32 = (1 << 31) - (1 << 24) + 1;
/// The same prime, in the form that the kernels take.
pub(crate) const PRIME: Prime = Prime::new(P);

/// An element of the proof's field, as its representative below p.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Fp(pub(crate) u32);

impl Fp {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(1);
    /// A generator of the multiplicative group, which therefore lies in no proper subgroup.
    pub(crate) const GENERATOR: Self = Self(3);

    /// Returns x mod p, for −p ≤ x < p.
    #[inline(always)]
    pub(crate) fn from_signed(x: i32) -> Self {
        Self(PRIME.lift(x))
    }

    /// Returns x mod p, by Barrett's method.
    ///
    /// The reciprocal is short of 2⁹⁴/p by less than 1, so the estimate is short of x/p by less than x/2⁹⁴ < 1 before
    /// it is rounded down. That leaves a remainder below 2p < 2³², which the low 32 bits hold whole.
    #[inline(always)]
    pub(crate) fn reduce(x: u64) -> Self {
        const RECIPROCAL: u128 = (1 << 94) / P as u128;
        let quotient = ((u128::from(x) * RECIPROCAL) >> 94) as u32;
        Self(PRIME.reduce_once((x as u32).wrapping_sub(quotient.wrapping_mul(P))))
    }

    /// Returns high·2³² + low mod p, for low < 2⁶³.
    #[inline(always)]
    pub(crate) fn reduce_split(high: u64, low: u64) -> Self {
        Self::reduce((u64::from(Self::reduce(high).0) << 32) + low)
    }

    /// Returns the specification's root of unity 3^((p − 1)/`order`). The order is a power of two, up to 2²⁴.
    pub(crate) const fn root_of_unity(order: usize) -> Self {
        Self(PRIME.pow(Self::GENERATOR.0, (P - 1) >> order.ilog2()))
    }

    /// Raises the element to a public exponent, by squaring and multiplying.
    pub(crate) fn pow(self, exponent: usize) -> Self {
        let exponent_bits = usize::BITS - exponent.leading_zeros();
        let mut power = Self::ONE;
        for bit in (0..exponent_bits).rev() {
            power = power * power;
            if exponent >> bit & 1 == 1 {
                power = power * self;
            }
        }
        power
    }

    /// Returns 1/x = x^(p − 2), by Fermat's little theorem.
    pub(crate) fn inverse(self) -> Self {
        self.pow(P as usize - 2)
    }

    /// Returns the first `count` powers: 1, x, x², and so on.
    pub(crate) fn powers(self, count: usize) -> Vec<Self> {
        // Eight chains of multiplications, none of which waits for another.
        let mut powers: Vec<_> = successors(Some(Self::ONE), |&power| Some(power * self)).take(count.min(8)).collect();
        let step = self.pow(8);
        powers.resize(count, Self::ZERO);
        for i in 8..count {
            powers[i] = powers[i - 8] * step;
        }
        powers
    }
}

/// Returns the inner product, over the shorter slice.
///
/// The two halves of the products are summed apart, so that nothing carries and one reduction is enough.
#[inline(always)]
pub(crate) fn dot(a: &[Fp], b: &[Fp]) -> Fp {
    let mut high = 0;
    let mut low = 0;
    for (a, b) in a.iter().zip(b) {
        let product = u64::from(a.0) * u64::from(b.0);
        high += product >> 32;
        low += product & 0xffff_ffff;
    }
    Fp::reduce_split(high, low)
}

/// Adds each of `terms` to the sum at the same place.
pub(crate) fn add_each(sums: &mut [Fp], terms: &[Fp]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// Writes `elements` to `out`, each as a little-endian `u32`.
pub(crate) fn write_elements(out: &mut [u8], elements: &[Fp]) {
    for (word, element) in out.as_chunks_mut().0.iter_mut().zip(elements) {
        *word = element.0.to_le_bytes();
    }
}

/// Returns the bytes that [`write_elements`] writes.
pub(crate) fn element_bytes(elements: &[Fp]) -> Vec<u8> {
    let mut bytes = vec![0; 4 * elements.len()];
    write_elements(&mut bytes, elements);
    bytes
}

impl Add for Fp {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(PRIME.add(self.0, other.0))
    }
}

impl AddAssign for Fp {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Fp {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(PRIME.sub(self.0, other.0))
    }
}

impl Mul for Fp {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::reduce(u64::from(self.0) * u64::from(other.0))
    }
}

impl Sum for Fp {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}
