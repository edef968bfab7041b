//! Step 3 of the proof: the key's equations modulo q, folded into one and cut into 16 equations over the integers.
//!
//! Multiplying b = s·A + e by a random vector ρ, and keeping the constant coefficient, gives for some integer κ
//!
//! ```text
//! Σ uᵢ·wᵢ − t = κ·q,    u = flip(A·ρ) ‖ flip(ρ),    t = the constant coefficient of Σ ρ[i]·b[i]
//! ```
//!
//! Here flip(f) = (f₀, −f₂₅₅, …, −f₁), whose inner product with the coefficients of g is the constant coefficient of f·g.
//! With each number cut into limbs of 14 bits, and with carries c_j, of which c₁₅ is κ, that is
//!
//! ```text
//! j = 0:        Σ u_{i,0}·wᵢ  + 255·c₁₅ − 2¹⁴·c₀  = t₀
//! j = 1..14:    Σ u_{i,j}·wᵢ  + c_{j−1} − 2¹⁴·c_j = t_j
//! j = 15:       Σ u_{i,15}·wᵢ + c₁₄     − 2⁴·c₁₅  = t₁₅
//! ```
//!
//! Summed with the weights 2^(14j), the carries c₀ to c₁₄ cancel, and c₁₅ is left with the factor 255 − 2²¹⁴ = −q.

use std::array::from_fn;

use super::elements::{Ntt, RANK, VECTOR_BYTES};
use super::matrix::{self, Product};
use super::{VECTOR_LEN, side_of};
use crate::backend::{DEGREE, ELEMENT_BYTES, Kernels, LimbPair};
use crate::field::Fq;
use crate::lattice::{CarryTerm, FoldedEquations, ProofSizes, PublicHalf, RING_CHALLENGE, challenge_messages};
use crate::small_field::P;
use crate::spec::Side;
use swoosh_base::Wiped;

/// The number of limbs in a value modulo q, and so of integer equations.
const LIMBS: usize = 16;
pub(crate) const LIMB_BITS: u32 = 14;
/// The number of bits of q in the top limb: 214 − 15·14 = 4.
const TOP_BITS: u32 = 214 - LIMB_BITS * (LIMBS as u32 - 1);

/// An honest carry is below 34,000 in size, and eleven ternary digits reach 88,573.
pub(super) const SIZES: ProofSizes = ProofSizes { equations: LIMBS, carry_digits: 11 };

/// The most by which the two sides of an integer equation can differ, for a ternary witness and ternary digits.
pub(crate) const MAX_EQUATION_GAP: u64 = {
    // One limb for each coefficient of s and e in both halves, and one for t.
    let limbs = (4 * VECTOR_LEN + 1) as u64;
    let max_limb = (1 << LIMB_BITS) - 1;
    // The carries of equation 0 have the largest factors.
    let carry_factors = 255 + (1 << LIMB_BITS);
    limbs * max_limb + carry_factors * SIZES.max_carry() as u64
};
// So no equation can wrap round modulo p. A larger rank breaks this bound first.
const _: () = assert!(MAX_EQUATION_GAP < P as u64);

/// Computes u and t. With both halves, their parts of u follow each other, and their parts of t add up.
pub(super) fn fold<K: Kernels>(kernels: K, halves: &[PublicHalf], h2: &[u8; 32]) -> FoldedEquations {
    // v = A·ρ for the left half, and v = ρ·A for the right.
    let mut products = Vec::new();
    for half in halves {
        // ρ multiplies the half, so it meets the matrix from the side opposite to the half's secret.
        let side = side_of(half.half);
        let rho = challenge(kernels, h2, side);
        products.push(Product { side: side.other(), vector: rho, sum: Ntt::zero(kernels, RANK) });
    }
    matrix::multiply(kernels, &mut products);

    let mut u: Vec<_> = (0..LIMBS / 2).map(|_| Vec::with_capacity(2 * VECTOR_LEN * halves.len())).collect();
    let mut t = Ntt::zero(kernels, 1);
    let mut bytes = vec![0; VECTOR_BYTES];
    for (Product { vector: rho, sum: v, .. }, half) in products.into_iter().zip(halves) {
        // t gains Σ ρ[i]·b[i], and u gains flip(v) ‖ flip(ρ).
        t.add_product(0, &rho.vector(), &Ntt::unpack(kernels, &half.bytes).vector());
        for vector in [v, rho] {
            vector.into_coefficients().pack_into(&mut bytes);
            for element in bytes.as_chunks().0 {
                append_flipped(&mut u, element);
            }
        }
    }
    let coefficients = t.into_coefficients().pack();
    let constant_coefficient = Fq::from_bytes(&coefficients.as_chunks().0[0]);
    FoldedEquations { u, t: limb_pairs(constant_coefficient).to_vec() }
}

/// Returns the two carries of equation j: the one that it takes from below, and its own.
///
/// The top carry is κ. Equation 0 takes it 255 times, because q = 2²¹⁴ − 255.
pub(super) fn carry_terms(j: usize) -> [CarryTerm; 2] {
    const TOP: usize = LIMBS - 1;
    let taken = if j == 0 { CarryTerm { carry: TOP, factor: 255 } } else { CarryTerm { carry: j - 1, factor: 1 } };
    let bits = if j == TOP { TOP_BITS } else { LIMB_BITS };
    [taken, CarryTerm { carry: j, factor: -(1 << bits) }]
}

/// Computes the carries: κ first, and then the others in order. The shifts are arithmetic, so they round down.
pub(super) fn carries(differences: &[i32]) -> Wiped<i32> {
    // x = Σ uᵢ·wᵢ − t is Σ 2^(14j)·differences[j]. Carrying upwards leaves ⌊x/2²¹⁰⌋.
    let mut top = 0;
    for difference in differences {
        top = (top >> LIMB_BITS) + difference;
    }
    // x = κ·2²¹⁴ − 255κ, and 255κ is far below 2²¹³. So κ is x/2²¹⁴ rounded to the nearest: ⌊(top + 2³)/2⁴⌋.
    let kappa = (top + (1 << (TOP_BITS - 1))) >> TOP_BITS;

    // Equation j gives c_j = (differences[j] + the carry that it takes)/2¹⁴, and the division is exact.
    let mut carries = Wiped::zeroed(LIMBS);
    let mut carry = 255 * kappa;
    for j in 0..LIMBS - 1 {
        carry = (differences[j] + carry) >> LIMB_BITS;
        carries[j] = carry;
    }
    carries[LIMBS - 1] = kappa;
    carries
}

/// Draws the vector ρ for the half of one side: ρ\[i\] = uniform(XOF128("proof ring challenge", h2 ‖ u8(side) ‖ u8(i))).
fn challenge<K: Kernels>(kernels: K, h2: &[u8; 32], side: Side) -> Ntt<K> {
    let label = match side {
        Side::Left => 1,
        Side::Right => 2,
    };
    let mut bytes = vec![0; VECTOR_BYTES];
    RING_CHALLENGE.hash_each(kernels.lanes(), RANK, &challenge_messages(h2, label, RANK), &mut bytes);
    Ntt::unpack(kernels, &bytes)
}

/// Appends the limbs of (f₀, −f₂₅₅, …, −f₁), each below q, to the lines of u.
fn append_flipped(u: &mut [Vec<LimbPair>], element: &[u8; ELEMENT_BYTES]) {
    let coefficient = |c: usize| Fq::from_bytes(&element.as_chunks().0[c]);
    let mut lines = [[[0; 2]; DEGREE]; LIMBS / 2];
    for c in 0..DEGREE {
        let value = if c == 0 { coefficient(0) } else { coefficient(DEGREE - c).negated() };
        for (line, pair) in lines.iter_mut().zip(limb_pairs(value)) {
            line[c] = pair;
        }
    }
    for (u, line) in u.iter_mut().zip(&lines) {
        u.extend_from_slice(line);
    }
}

/// Cuts a value below q into its 14-bit limbs, lowest first.
#[inline]
fn limb_pairs(value: Fq) -> [LimbPair; LIMBS / 2] {
    let [a, b, c, d] = value.0;
    // Four limbs are 56 bits, so the groups of four start at bits 0, 56, 112 = 64 + 48 and 168 = 128 + 40.
    let quads = [a, a >> 56 | b << 8, b >> 48 | c << 16, c >> 40 | d << 24];
    let limb = |j: usize| (quads[j / 4] >> (LIMB_BITS * (j as u32 % 4)) & ((1 << LIMB_BITS) - 1)) as i16;
    from_fn(|f| [limb(2 * f), limb(2 * f + 1)])
}
