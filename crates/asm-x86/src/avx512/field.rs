//! Eight values modulo q = 2²¹⁴ − 255, in five limbs of 43 bits.
//!
//! IFMA multiplies 52-bit numbers, so a limb has nine spare bits: sums need no carries before they are multiplied. A
//! value is *tight* if its limbs are below 2⁴⁴. Every reduction returns a tight value, folding by 2²¹⁵ ≡ 510.

use std::arch::x86_64::{_mm512_add_epi64 as add, _mm512_sub_epi64 as sub, *};

use bytemuck::{Pod, Zeroable, cast};

use super::vector::{low_bits, shl, shr, splat};

pub(super) const LIMB_BITS: usize = 43;
/// The bits of q that fall in the top limb.
pub(super) const TOP_BITS: usize = 214 - 4 * LIMB_BITS;

/// 16q, with every limb just under 2⁴⁶. It is added before a subtraction, so that no limb goes negative.
///
/// 16q = 8·2²¹⁵ − 4,080. Each 2⁴⁶ is 8 in the limb above, which cancels that limb's −8, and the top one is the 8·2²¹⁵.
const SIXTEEN_Q: [u64; 5] = [(1 << 46) - 4080, (1 << 46) - 8, (1 << 46) - 8, (1 << 46) - 8, (1 << 46) - 8];

/// Eight values: limb i of each is in vector i.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct FqLanes(pub(super) [__m512i; 5]);

/// A sum of at most 64 products of values with limbs below 2⁵¹, not yet reduced.
///
/// Column k stands for `low[k]` + 2⁵²·`high[k]`. It has at most 320 terms, so `low[k]` < 2⁶¹. `reduce` also needs
/// `high[k]` < 2⁵³, which holds for 64 products of limbs below 2⁴⁸, or for one of any limbs below 2⁵¹.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Product {
    low: [__m512i; 9],
    high: [__m512i; 9],
}

impl FqLanes {
    /// Converts eight values below 2²¹⁴, each in little-endian words.
    pub(super) fn from_words(values: [[u64; 4]; 8]) -> Self {
        let limb = |words: [u64; 4], i: usize| {
            let word = LIMB_BITS * i / 64;
            let shift = LIMB_BITS * i % 64;
            let window = u128::from(words[word]) | u128::from(words[word + 1]) << 64;
            (window >> shift) as u64 & ((1 << LIMB_BITS) - 1)
        };
        Self(std::array::from_fn(|i| cast(values.map(|words| limb(words, i)))))
    }

    /// Returns 16q + x, tight, for signed lanes |x| < 2⁴⁵.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub(super) fn from_small(x: __m512i) -> Self {
        let mut value = Self::zeroed().minus(Self::zeroed());
        value.0[0] = add(value.0[0], x);
        value.tighten()
    }

    /// Returns the sum, limb by limb.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub(super) fn plus(mut self, other: Self) -> Self {
        for i in 0..5 {
            self.0[i] = add(self.0[i], other.0[i]);
        }
        self
    }

    /// Returns the difference, for `other` with limbs below 2⁴⁵. Limbs grow by less than 2⁴⁶.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub(super) fn minus(mut self, other: Self) -> Self {
        for (i, bias) in SIXTEEN_Q.into_iter().enumerate() {
            self.0[i] = sub(add(self.0[i], splat(bias)), other.0[i]);
        }
        self
    }

    /// Makes any limbs tight with one parallel carry: each carry is below 2²¹, or 2³⁰ once folded.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub(super) fn tighten(self) -> Self {
        let mut out = self;
        out.0[0] = add(low_bits(self.0[0], LIMB_BITS), _mm512_mul_epu32(shr(self.0[4], LIMB_BITS), splat(510)));
        for i in 1..5 {
            out.0[i] = add(low_bits(self.0[i], LIMB_BITS), shr(self.0[i - 1], LIMB_BITS));
        }
        out
    }

    /// Returns the representative below q of a tight value, with every limb in range.
    #[inline]
    #[target_feature(enable = "avx512f")]
    pub(super) fn canonical(mut self) -> Self {
        // Fold the top limb, which leaves x < 2q. Then x ≥ q exactly if x + 255 reaches 2²¹⁴.
        let times_255 = |x| _mm512_mul_epu32(x, splat(255));
        self.0[0] = add(self.0[0], times_255(shr(self.0[4], TOP_BITS)));
        self.0[4] = low_bits(self.0[4], TOP_BITS);
        let mut carry = splat(255);
        for i in 0..4 {
            carry = shr(add(self.0[i], carry), LIMB_BITS);
        }
        carry = times_255(shr(add(self.0[4], carry), TOP_BITS));
        for i in 0..5 {
            let limb = add(self.0[i], carry);
            self.0[i] = low_bits(limb, if i < 4 { LIMB_BITS } else { TOP_BITS });
            carry = shr(limb, LIMB_BITS);
        }
        self
    }

    /// Returns the tight product, for limbs below 2⁵¹.
    #[inline]
    #[target_feature(enable = "avx512f")]
    #[cfg_attr(not(swoosh_emulate_ifma), target_feature(enable = "avx512ifma"))]
    pub(super) fn times(self, other: Self) -> Self {
        let mut product = Product::zeroed();
        product.accumulate(self, other);
        product.reduce()
    }
}

impl Product {
    /// Adds a·b, by the schoolbook method: the product of limbs i and j goes to column i + j.
    #[inline]
    #[target_feature(enable = "avx512f")]
    #[cfg_attr(not(swoosh_emulate_ifma), target_feature(enable = "avx512ifma"))]
    pub(super) fn accumulate(&mut self, a: FqLanes, b: FqLanes) {
        for i in 0..5 {
            for j in 0..5 {
                self.low[i + j] = madd_low(self.low[i + j], a.0[i], b.0[j]);
                self.high[i + j] = madd_high(self.high[i + j], a.0[i], b.0[j]);
            }
        }
    }

    /// Reduces the sum to a tight value.
    #[inline]
    #[target_feature(enable = "avx512f")]
    #[cfg_attr(not(swoosh_emulate_ifma), target_feature(enable = "avx512ifma"))]
    pub(super) fn reduce(self) -> FqLanes {
        // Each high half moves one column up, where it weighs 2⁹. Columns stay below 2⁶¹ + 2⁶².
        let mut columns = [splat(0); 10];
        columns[..9].copy_from_slice(&self.low);
        for k in 0..9 {
            columns[k + 1] = add(columns[k + 1], shl(self.high[k], 52 - LIMB_BITS));
        }
        // Column k + 5 folds onto column k. Its 43 low bits times 510 fit 52 bits, as does the carry (below 2²⁰) into
        // the next column times 510, or times 510² where it wraps round twice.
        let mut out = FqLanes::zeroed();
        for k in 0..5 {
            let folded = madd_low(columns[k], low_bits(columns[k + 5], LIMB_BITS), splat(510));
            let (below, weight) = if k == 0 { (columns[9], 510 * 510) } else { (columns[k + 4], 510) };
            out.0[k] = madd_low(folded, shr(below, LIMB_BITS), splat(weight));
        }
        out.tighten()
    }
}

#[cfg(not(swoosh_emulate_ifma))]
use std::arch::x86_64::{_mm512_madd52hi_epu64 as madd_high, _mm512_madd52lo_epu64 as madd_low};

#[cfg(swoosh_emulate_ifma)]
use super::ifma_model::{madd_high, madd_low};
