//! Step 3 of the proof: the key's equation, folded five times modulo each prime, as 50 equations over the integers.
//!
//! Fold f = 5r + k multiplies b = a·s + e by ρ_r modulo q_k, and keeps the constant coefficient:
//!
//! ```text
//! Σ uᵢ·wᵢ − t = κ·q_k,    u = flip(a·ρ_r) ‖ flip(ρ_r),    t = the constant coefficient of ρ_r·b
//! ```
//!
//! With each number split as lo + 2¹⁶·hi, where lo(q_k) = 1, and with a carry c between the two, that is
//!
//! ```text
//! equation 2f:        Σ lo(uᵢ)·wᵢ − κ − 2¹⁶·c = lo(t)
//! equation 2f + 1:    Σ hi(uᵢ)·wᵢ − hi(q_k)·κ + c = hi(t)
//! ```

use super::primes::{PRIME_COUNT, PRIMES};
use super::residue::Coefficient;
use super::{DEGREES, Ring, sampling};
use crate::backend::{Kernels, LimbPair, PrimeKernels};
use crate::lattice::{CarryTerm, Folded, ProofSizes};
use crate::prime::Prime;
use crate::small_field::P;
use swoosh_base::{Aligned, Wiped};

/// One fold modulo a 31-bit prime would let a wrong key pass with probability up to 2⁻³⁰.
pub(crate) const FOLDS_PER_PRIME: usize = 5;
const FOLDS: usize = FOLDS_PER_PRIME * PRIME_COUNT;

pub(crate) const SIZES: ProofSizes = ProofSizes { equations: 2 * FOLDS, carry_digits: 7 };

/// The most by which the two sides of an integer equation can differ, for a ternary witness and ternary digits:
/// 2n limbs, the two carries of equation 2f, and t.
pub(crate) const MAX_EQUATION_GAP: u64 =
    2 * DEGREES[1] as u64 * (1 << 15) + ((1 << 16) + 1) * SIZES.max_carry() as u64 + (1 << 15);
// So no equation can wrap round modulo p.
const _: () = assert!(MAX_EQUATION_GAP < P as u64);

/// u and t of every fold, for the element `b` as it is written.
pub(super) fn fold<K: Kernels>(kernels: K, whole: &Ring, b: &[u8], h2: &[u8; 32]) -> Folded {
    let mut folded = Folded { u: Vec::with_capacity(FOLDS), t: Vec::with_capacity(FOLDS) };
    let mut challenge = Aligned::zeroed(whole.degree);
    let mut rho = Aligned::zeroed(whole.degree);
    let mut product = Aligned::zeroed(whole.degree);
    for r in 0..FOLDS_PER_PRIME {
        sampling::challenge(kernels, h2, r, &mut challenge);
        for (k, b) in whole.written_residues(b).enumerate() {
            let ring = whole.modulo(kernels, k);
            ring.reduce_and_scale(&mut rho, &challenge);
            let t = ring.constant_coefficient_of_product(&rho, b);
            folded.t.push(split(PRIMES[k].centre(t.0)));

            let mut u = Vec::with_capacity(2 * whole.degree);
            ring.multiply(&mut product, whole.generator(kernels, k), &rho);
            append_limbs(kernels, &mut u, PRIMES[k], ring.flip(&mut product));
            append_limbs(kernels, &mut u, PRIMES[k], ring.flip(&mut rho));
            folded.u.push(u);
        }
    }
    folded
}

/// κ is carry 2f, and c is carry 2f + 1.
pub(super) fn carry_terms(j: usize) -> [CarryTerm; 2] {
    let f = j / 2;
    let high_of_prime = (PRIMES[f % PRIME_COUNT].q >> 16).cast_signed();
    let [of_kappa, of_c] = if j == 2 * f { [-1, -(1 << 16)] } else { [-high_of_prime, 1] };
    [CarryTerm { carry: 2 * f, factor: of_kappa }, CarryTerm { carry: 2 * f + 1, factor: of_c }]
}

/// Equation 2f says that its residue is κ + 2¹⁶·c, so splitting that gives both.
///
/// For an honest key a carry passes what seven digits can write with probability under 2⁻²⁰⁰.
pub(super) fn carries(residues: &[i32]) -> Wiped<i32> {
    let mut carries = Wiped::zeroed(SIZES.equations);
    for (carries, [low_residue, _]) in carries.as_chunks_mut().0.iter_mut().zip(residues.as_chunks().0) {
        *carries = split(*low_residue).map(i32::from);
    }
    carries
}

fn append_limbs(kernels: impl PrimeKernels, u: &mut Vec<LimbPair>, prime: Prime, coefficients: &[Coefficient]) {
    kernels.vectorise(
        #[inline(always)]
        || u.extend(coefficients.iter().map(|coefficient| split(prime.centre(coefficient.0)))),
    );
}

/// lo(x) and hi(x), with x = lo(x) + 2¹⁶·hi(x) and −2¹⁵ ≤ lo(x) < 2¹⁵. x is at most 2³¹ − 2¹⁶ in size.
#[inline(always)]
fn split(x: i32) -> LimbPair {
    // Bit 15 counts as −2¹⁵ in the low limb, so it adds one to the high limb.
    let limbs = x.wrapping_add((x & 0x8000) << 1);
    [limbs as i16, (limbs >> 16) as i16]
}
