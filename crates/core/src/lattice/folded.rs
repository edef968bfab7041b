//! A key's equations as the proof takes them: folded by a challenge, and cut into limbs.
//!
//! Equation j reads Σᵢ u_{i,j}·wᵢ + (two carries, each times a constant) = t_j. It holds over the integers, and all its
//! terms are small enough that it cannot wrap round in the proof's field.

use crate::backend::{LimbPair, PrimeKernels};
use swoosh_base::Wiped;

/// The sizes that a lattice gives the proof.
#[derive(Clone, Copy)]
pub(crate) struct ProofSizes {
    /// The number of integer equations, and of carries. It is even.
    pub(crate) equations: usize,
    /// The number of ternary digits in a carry.
    pub(crate) carry_digits: usize,
}

impl ProofSizes {
    /// The largest carry that the digits can write: 1 + 3 + … + 3^(digits − 1) = (3^digits − 1)/2.
    pub(crate) const fn max_carry(self) -> i32 {
        (3i32.pow(self.carry_digits as u32) - 1) / 2
    }
}

/// A carry in an equation: `factor`·c_`carry`.
#[derive(Clone, Copy)]
pub(crate) struct CarryTerm {
    /// The index of the carry.
    pub(crate) carry: usize,
    pub(crate) factor: i32,
}

/// The public numbers of the integer equations. Equations 2f and 2f + 1 are stored together, as pairs of limbs.
pub(crate) struct FoldedEquations {
    /// The factors of the witness: `u[f][i]` holds u_{i,2f} and u_{i,2f+1}.
    pub(crate) u: Vec<Vec<LimbPair>>,
    /// The right sides: `t[f]` holds t_2f and t_2f+1.
    pub(crate) t: Vec<LimbPair>,
}

impl FoldedEquations {
    /// Computes Σᵢ u_{i,j}·wᵢ − t_j for each equation j, which is what its carries must make up for.
    ///
    /// The results are secret, and fit 32 bits for a ternary witness.
    pub(crate) fn differences(&self, kernels: impl PrimeKernels, witness: &[i8]) -> Wiped<i32> {
        let mut differences = Wiped::zeroed(2 * self.t.len());
        for (differences, (u, t)) in differences.as_chunks_mut().0.iter_mut().zip(self.u.iter().zip(&self.t)) {
            *differences = kernels.vectorise(
                #[inline(always)]
                || {
                    let mut sums = [-i32::from(t[0]), -i32::from(t[1])];
                    for (limbs, &w) in u.iter().zip(witness) {
                        sums[0] = sums[0].wrapping_add(i32::from(limbs[0]) * i32::from(w));
                        sums[1] = sums[1].wrapping_add(i32::from(limbs[1]) * i32::from(w));
                    }
                    sums
                },
            );
        }
        differences
    }
}
