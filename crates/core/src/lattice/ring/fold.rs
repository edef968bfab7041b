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
use crate::lattice::{CarryTerm, FoldedEquations, ProofSizes};
use crate::prime::Prime;
use crate::small_field::P;
use swoosh_base::{Aligned, Wiped};

/// How often the equation is folded modulo each prime.
///
/// One fold modulo a 31-bit prime would let a wrong key pass with probability up to 2⁻³⁰.
pub(crate) const FOLDS_PER_PRIME: usize = 5;
const FOLDS: usize = FOLDS_PER_PRIME * PRIME_COUNT;

/// Each fold has two equations. Seven ternary digits reach 1,093.
pub(crate) const SIZES: ProofSizes = ProofSizes { equations: 2 * FOLDS, carry_digits: 7 };

/// The most by which the two sides of an integer equation can differ, for a ternary witness and ternary digits.
pub(crate) const MAX_EQUATION_GAP: u64 = {
    // One limb for each coefficient of s and e in the larger ring, and one for t.
    let limbs = 2 * DEGREES[1] as u64 + 1;
    let max_limb = 1 << 15;
    // The carries of equation 2f have the largest factors.
    let carry_factors = 1 + (1 << 16);
    limbs * max_limb + carry_factors * SIZES.max_carry() as u64
};
// So no equation can wrap round modulo p.
const _: () = assert!(MAX_EQUATION_GAP < P as u64);

/// Computes u and t of every fold, for the element `b` as it stands in a file.
pub(super) fn fold<K: Kernels>(kernels: K, whole: &Ring, b: &[u8], h2: &[u8; 32]) -> FoldedEquations {
    let mut challenges = Aligned::zeroed(FOLDS_PER_PRIME * whole.degree);
    for (r, challenge) in challenges.chunks_mut(whole.degree).enumerate() {
        sampling::challenge(kernels, h2, r, challenge);
    }

    let mut folded = FoldedEquations { u: vec![Vec::new(); FOLDS], t: vec![[0; 2]; FOLDS] };
    let mut rho = Aligned::zeroed(whole.degree);
    let mut product = Aligned::zeroed(whole.degree);
    // One prime at a time, so that its roots and its parts of a and b stay in cache.
    for (k, b) in whole.written_residues(b).enumerate() {
        let ring = whole.modulo(kernels, k);
        for (r, challenge) in challenges.chunks(whole.degree).enumerate() {
            let f = PRIME_COUNT * r + k;
            ring.reduce_and_scale(&mut rho, challenge);

            // t = the constant coefficient of ρ_r·b
            let t = ring.constant_coefficient_of_product(&rho, b);
            folded.t[f] = split(PRIMES[k].centre(t.0));

            // u = flip(a·ρ_r) ‖ flip(ρ_r)
            let u = &mut folded.u[f];
            u.reserve_exact(2 * whole.degree);
            ring.multiply(&mut product, whole.generator(kernels, k), &rho);
            append_limbs(kernels, u, PRIMES[k], ring.flip(&mut product));
            append_limbs(kernels, u, PRIMES[k], ring.flip(&mut rho));
        }
    }
    folded
}

/// Returns the two carries of equation j with their factors. In fold f, κ is carry 2f, and c is carry 2f + 1.
pub(super) fn carry_terms(j: usize) -> [CarryTerm; 2] {
    let f = j / 2;
    let high_of_prime = (PRIMES[f % PRIME_COUNT].q >> 16).cast_signed();
    let [of_kappa, of_c] = if j == 2 * f { [-1, -(1 << 16)] } else { [-high_of_prime, 1] };
    [CarryTerm { carry: 2 * f, factor: of_kappa }, CarryTerm { carry: 2 * f + 1, factor: of_c }]
}

/// Computes κ and c of every fold.
///
/// Equation 2f says that Σ lo(uᵢ)·wᵢ − lo(t) = κ + 2¹⁶·c, so splitting that number gives both. For an honest key, a
/// carry passes what seven digits can write with probability under 2⁻²⁰⁰.
pub(super) fn carries(differences: &[i32]) -> Wiped<i32> {
    let mut carries = Wiped::zeroed(SIZES.equations);
    for (carries, [low_difference, _]) in carries.as_chunks_mut().0.iter_mut().zip(differences.as_chunks().0) {
        *carries = split(*low_difference).map(i32::from);
    }
    carries
}

/// Appends lo and hi of each coefficient to `u`, taking the coefficient from −(q_k − 1)/2 to (q_k − 1)/2.
fn append_limbs(kernels: impl PrimeKernels, u: &mut Vec<LimbPair>, prime: Prime, coefficients: &[Coefficient]) {
    kernels.vectorise(
        #[inline(always)]
        || u.extend(coefficients.iter().map(|coefficient| split(prime.centre(coefficient.0)))),
    );
}

/// Splits x into lo(x) and hi(x), with x = lo(x) + 2¹⁶·hi(x) and −2¹⁵ ≤ lo(x) < 2¹⁵.
///
/// x is at most 2³¹ − 2¹⁶ in size.
#[inline(always)]
fn split(x: i32) -> LimbPair {
    // Bit 15 counts as −2¹⁵ in the low limb, so it adds one to the high limb.
    let limbs = x.wrapping_add((x & 0x8000) << 1);
    [limbs as i16, (limbs >> 16) as i16]
}
