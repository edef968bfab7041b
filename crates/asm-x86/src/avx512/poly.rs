//! Ring elements in lanes: packing, sums and the inner product.

use std::arch::x86_64::{_mm512_or_si512 as or, *};

use bytemuck::{Pod, Zeroable, cast};

use super::field::{FqLanes, LIMB_BITS, Product, TOP_BITS};
use super::twiddles::Twiddles;
use super::vector::{deinterleave, load_transposed, low_bits, shl, shr, splat, store_transposed};

/// The bytes of a slot: two values of 27 bytes.
const SLOT_BYTES: usize = 54;

/// An element of the paper's ring: 256 tight values modulo q.
///
/// Values 2i and 2i + 1 form slot i. Each of the 16 groups has the even, then the odd values of 8 slots.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Poly(pub(super) [[FqLanes; 2]; 16]);

/// Returns where limb `i` of the even or odd value starts in a packed slot, as a word and a shift.
const fn position(parity: usize, i: usize) -> (usize, usize) {
    let bit = 8 * SLOT_BYTES / 2 * parity + LIMB_BITS * i;
    (bit / 64, bit % 64)
}

#[target_feature(enable = "avx512f,avx512bw")]
pub(super) fn unpack(out: &mut Poly, bytes: &[u8; 6912]) {
    for (group, bytes) in out.0.iter_mut().zip(bytes.as_chunks::<{ 8 * SLOT_BYTES }>().0) {
        let words = load_transposed(bytes, SLOT_BYTES, SLOT_BYTES);
        for (parity, value) in group.iter_mut().enumerate() {
            for i in 0..5 {
                let (word, shift) = position(parity, i);
                let bits = or(shr(words[word], shift), shl(words[word + 1], 64 - shift));
                value.0[i] = low_bits(bits, if i < 4 { LIMB_BITS } else { TOP_BITS });
            }
        }
    }
}

#[target_feature(enable = "avx512f,avx512bw")]
pub(super) fn pack(bytes: &mut [u8; 6912], poly: &Poly) {
    for (group, bytes) in poly.0.iter().zip(bytes.as_chunks_mut::<{ 8 * SLOT_BYTES }>().0) {
        let mut words = [splat(0); 8];
        for (parity, value) in group.iter().enumerate() {
            for (i, limb) in value.canonical().0.into_iter().enumerate() {
                let (word, shift) = position(parity, i);
                words[word] = or(words[word], shl(limb, shift));
                words[word + 1] = or(words[word + 1], shr(limb, 64 - shift));
            }
        }
        store_transposed(words, bytes, SLOT_BYTES, SLOT_BYTES);
    }
}

#[target_feature(enable = "avx512f")]
pub(super) fn lift(out: &mut Poly, values: &[i8; 256]) {
    for (group, values) in out.0.iter_mut().zip(values.as_chunks::<16>().0) {
        let values: __m128i = cast(*values);
        let second = _mm_unpackhi_epi64(values, values);
        let (even, odd) = deinterleave(_mm512_cvtepi8_epi64(values), _mm512_cvtepi8_epi64(second));
        *group = [FqLanes::from_small(even), FqLanes::from_small(odd)];
    }
}

#[target_feature(enable = "avx512f")]
pub(super) fn add(sum: &mut Poly, other: &Poly) {
    for (sum, other) in sum.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
        *sum = sum.plus(*other).tighten();
    }
}

#[target_feature(enable = "avx512f")]
pub(super) fn subtract(difference: &mut Poly, other: &Poly) {
    for (difference, other) in difference.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
        *difference = difference.minus(*other).tighten();
    }
}

/// Adds one product for every `N` terms: a·b for one, and (a₀ + b₁)·(a₁ + b₀) for two.
///
/// Karatsuba in each slot: with X² = γ, Σ x·y = (Σ x₀y₀ + γ·Σ x₁y₁) + (Σ (x₀ + x₁)(y₀ + y₁) − Σ x₀y₀ − Σ x₁y₁)·X.
/// One sum fills 18 registers, so the three take turns over a group while it is in the first-level cache. A factor is the
/// sum of at most four tight values, so its limbs are below 2⁴⁶.
#[target_feature(enable = "avx512f")]
#[cfg_attr(not(swoosh_emulate_ifma), target_feature(enable = "avx512ifma"))]
pub(super) fn sum_of_products<const N: usize>(sum: &mut Poly, terms: &[(&Poly, &Poly)], twiddles: &Twiddles) {
    assert!(terms.len() <= 64);
    let terms = terms.as_chunks::<N>().0;
    for (group, [constant, linear]) in sum.0.iter_mut().enumerate() {
        let mut straight = [FqLanes::zeroed(); 2];
        for (parity, straight) in straight.iter_mut().enumerate() {
            let mut product = Product::zeroed();
            for terms in terms {
                // The matrix does not fit the cache, and its entries are too many streams for the hardware to follow.
                for (a, _) in terms {
                    prefetch(&a.0[(group + 1) % 16][parity]);
                }
                let (x, y) = factors(terms, group, parity);
                product.accumulate(x, y);
            }
            *straight = product.reduce();
        }
        let mut crossed = Product::zeroed();
        for terms in terms {
            let (x0, y0) = factors(terms, group, 0);
            let (x1, y1) = factors(terms, group, 1);
            crossed.accumulate(x0.plus(x1), y0.plus(y1));
        }
        *constant = constant.plus(straight[0]).plus(straight[1].times(twiddles.slots[group])).tighten();
        *linear = linear.plus(crossed.reduce()).minus(straight[0].plus(straight[1])).tighten();
    }
}

/// Returns the two factors of one product, for the even or odd values of one group.
#[inline]
#[target_feature(enable = "avx512f")]
fn factors<const N: usize>(terms: &[(&Poly, &Poly); N], group: usize, parity: usize) -> (FqLanes, FqLanes) {
    let at = |poly: &Poly| poly.0[group][parity];
    let (a0, b0) = terms[0];
    let (a1, b1) = terms[N - 1];
    if N == 1 { (at(a0), at(b0)) } else { (at(a0).plus(at(b1)), at(a1).plus(at(b0))) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn prefetch(value: &FqLanes) {
    for limb in &value.0 {
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(limb).cast());
    }
}
