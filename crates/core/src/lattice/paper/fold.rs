//! Step 3 of the proof: the key's equations modulo q, folded into one and cut into 16 equations over the integers.

use std::array::from_fn;

use super::elements::{Ntt, RANK, VECTOR_BYTES};
use super::matrix::{self, Product};
use super::{VECTOR_LEN, side_of};
use crate::backend::{DEGREE, ELEMENT_BYTES, Kernels, LimbPair};
use crate::field::Fq;
use crate::lattice::{CarryTerm, Folded, ProofSizes, PublicHalf, RING_CHALLENGE, challenge_messages};
use crate::small_field::P;
use crate::spec::Side;
use swoosh_base::Wiped;

/// The limbs of a value modulo q, and so the integer equations.
const LIMBS: usize = 16;
pub(crate) const LIMB_BITS: u32 = 14;
/// The bits of q in the top limb.
const TOP_BITS: u32 = 214 - LIMB_BITS * (LIMBS as u32 - 1);

pub(super) const SIZES: ProofSizes = ProofSizes { equations: LIMBS, carry_digits: 11 };

/// The most by which the two sides of an integer equation can differ, for a ternary witness and ternary digits.
pub(crate) const MAX_EQUATION_GAP: u64 = {
    // s and e of both halves, and t.
    let terms = (4 * VECTOR_LEN + 1) as u64;
    terms * ((1 << LIMB_BITS) - 1) + (255 + (1 << LIMB_BITS)) * SIZES.max_carry() as u64
};
// So no equation can wrap round modulo p. A larger rank breaks this bound first.
const _: () = assert!(MAX_EQUATION_GAP < P as u64);

/// u = flip(v) ‖ flip(ρ) for each half, where v is ρ times the matrix, and t = the constant coefficient of Σ ρ·b.
pub(super) fn fold<K: Kernels>(kernels: K, halves: &[PublicHalf], h2: &[u8; 32]) -> Folded {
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
        t.add_product(0, &rho.vector(), &Ntt::unpack(kernels, &half.bytes).vector());
        for vector in [v, rho] {
            vector.into_coefficients().pack_into(&mut bytes);
            for element in bytes.as_chunks().0 {
                append_flipped(&mut u, element);
            }
        }
    }
    let t = Fq::from_bytes(&t.into_coefficients().pack().as_chunks().0[0]);
    Folded { u, t: limb_pairs(t).to_vec() }
}

/// Equation j takes the carry from below and gives up its own. The top carry is κ, and wraps round: q = 2²¹⁴ − 255.
pub(super) fn carry_terms(j: usize) -> [CarryTerm; 2] {
    const TOP: usize = LIMBS - 1;
    let taken = if j == 0 { CarryTerm { carry: TOP, factor: 255 } } else { CarryTerm { carry: j - 1, factor: 1 } };
    let bits = if j == TOP { TOP_BITS } else { LIMB_BITS };
    [taken, CarryTerm { carry: j, factor: -(1 << bits) }]
}

/// κ = ⌊(Σ uᵢ·wᵢ − t + 2²¹³)/2²¹⁴⌋ first, and then the others in order. The shifts are arithmetic, so they round down.
pub(super) fn carries(residues: &[i32]) -> Wiped<i32> {
    let top = residues.iter().fold(0, |below, residue| (below >> LIMB_BITS) + residue);
    let kappa = (top + (1 << (TOP_BITS - 1))) >> TOP_BITS;
    let mut carries = Wiped::zeroed(LIMBS);
    let mut carry = 255 * kappa;
    for j in 0..LIMBS - 1 {
        carry = (residues[j] + carry) >> LIMB_BITS;
        carries[j] = carry;
    }
    carries[LIMBS - 1] = kappa;
    carries
}

/// The vector ρ for the half of one side.
fn challenge<K: Kernels>(kernels: K, h2: &[u8; 32], side: Side) -> Ntt<K> {
    let mut bytes = vec![0; VECTOR_BYTES];
    RING_CHALLENGE.hash_each(kernels.lanes(), RANK, &challenge_messages(h2, side as u8 + 1, RANK), &mut bytes);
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

/// The 14-bit limbs of a value below q, lowest first.
#[inline]
fn limb_pairs(value: Fq) -> [LimbPair; LIMBS / 2] {
    let [a, b, c, d] = value.0;
    // Four limbs are 56 bits.
    let quads = [a, a >> 56 | b << 8, b >> 48 | c << 16, c >> 40 | d << 24];
    let limb = |j: usize| (quads[j / 4] >> (LIMB_BITS * (j as u32 % 4)) & ((1 << LIMB_BITS) - 1)) as i16;
    from_fn(|f| [limb(2 * f), limb(2 * f + 1)])
}
