//! A key's equations as the proof takes them: folded by a challenge, and cut into limbs.
//!
//! Equation j reads Σᵢ u_{i,j}·wᵢ + (two carries, each times a constant) = t_j. It holds over the integers, and all its
//! terms are small enough that it cannot wrap round in the proof's field.

use crate::backend::{LimbPair, PrimeKernels};
use swoosh_base::Wiped;

/// The sizes that a lattice gives the proof.
#[derive(Clone, Copy)]
pub(crate) struct ProofSizes {
    /// The integer equations, and as many carries. It is even.
    pub(crate) equations: usize,
    /// The ternary digits of a carry.
    pub(crate) carry_digits: usize,
}

impl ProofSizes {
    /// The largest carry that the digits can write: 11…1 in base 3.
    pub(crate) const fn max_carry(self) -> i32 {
        (3i32.pow(self.carry_digits as u32) - 1) / 2
    }
}

/// A carry in an equation: `factor`·c_`carry`.
#[derive(Clone, Copy)]
pub(crate) struct CarryTerm {
    pub(crate) carry: usize,
    pub(crate) factor: i32,
}

/// The public numbers of the equations.
pub(crate) struct Folded {
    /// `u[f][i]` holds u_{i,2f} and u_{i,2f+1}.
    pub(crate) u: Vec<Vec<LimbPair>>,
    /// `t[f]` holds t_2f and t_2f+1.
    pub(crate) t: Vec<LimbPair>,
}

impl Folded {
    /// Σᵢ u_{i,j}·wᵢ − t_j for each equation j. They are secret, and fit 32 bits for a ternary witness.
    pub(crate) fn residues(&self, kernels: impl PrimeKernels, witness: &[i8]) -> Wiped<i32> {
        let mut residues = Wiped::zeroed(2 * self.t.len());
        for (residues, (u, t)) in residues.as_chunks_mut().0.iter_mut().zip(self.u.iter().zip(&self.t)) {
            *residues = kernels.vectorise(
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
        residues
    }
}
