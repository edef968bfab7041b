//! The integer equations of step 3, as vectors over the proof's field.
//!
//! With y = w ‖ z, the witness and then the digits of the carries, equation j reads ⟨E_j, y⟩ = t_j.

use std::array::from_fn;

use super::parameters::{PACKING, REPETITIONS, Shape};
use super::table::Table;
use crate::backend::Kernels;
use crate::lattice::{self, CarryTerm, FoldedEquations, Lattice};
use crate::material::PublicParts;
use crate::small_field::{Fp, dot};
use swoosh_base::Wiped;

/// The number of rows whose limbs are gathered from all equations at a time, so that the runs that are read are long
/// enough for the hardware to prefetch. It divides m in every suite.
const GATHERED_ROWS: usize = 8;

/// The equations of one key under one challenge. All of it is public.
pub(super) struct Equations {
    shape: Shape,
    pub(super) lattice: &'static dyn Lattice,
    pub(super) folded: FoldedEquations,
}

impl Equations {
    /// Folds the key's equations by the challenge that `h2` stands for.
    pub(super) fn new(key: &PublicParts, h2: &[u8; 32]) -> Self {
        let lattice = lattice::of(key.spec.suite());
        Self { shape: Shape::new(&key.spec), lattice, folded: lattice.fold(&key.halves, h2) }
    }

    /// Computes the secret carries c_j with which `witness` satisfies the equations.
    pub(super) fn carries(&self, kernels: impl Kernels, witness: &[i8]) -> Wiped<i32> {
        self.lattice.carries(&self.folded.differences(kernels, witness))
    }

    /// Returns Σ_j β_j·t_j: the right sides of the equations, combined by one repetition's β.
    pub(super) fn target(&self, beta: &[Fp]) -> Fp {
        let t: Vec<_> = self.folded.t.as_flattened().iter().map(|&limb| Fp::from_signed(limb.into())).collect();
        dot(beta, &t)
    }

    /// Returns Σ_j β\[r\]\[j\]·E_j for each repetition r: the left sides of the equations, combined by β.
    ///
    /// Line i of a table holds the weights of the 128 values of row W_i, which are the values of L_{r,i} on Ω.
    pub(super) fn weights(&self, kernels: impl Kernels, beta: &[Fp]) -> [Table; REPETITIONS] {
        let mut weights = from_fn(|_| Table::zeroed(self.shape.ternary_rows(), PACKING));

        // The weights of the witness w are the combinations of the limbs of u.
        let factors: Vec<_> =
            beta.chunks(self.shape.equations()).map(|beta| kernels.limb_factors(beta.as_chunks().0)).collect();
        let pairs = self.folded.u.len();
        let mut gathered = vec![[[0; 2]; PACKING]; GATHERED_ROWS * pairs];
        for first in (0..self.shape.witness_rows).step_by(GATHERED_ROWS) {
            for (f, u) in self.folded.u.iter().enumerate() {
                for (n, line) in u.as_chunks().0[first..][..GATHERED_ROWS].iter().enumerate() {
                    gathered[n * pairs + f] = *line;
                }
            }
            for (lines, i) in gathered.chunks(pairs).zip(first..) {
                for (weights, factors) in weights.iter_mut().zip(&factors) {
                    let line = weights[i].first_chunk_mut().expect("a line has a value for each point of Ω");
                    kernels.combine_limbs(line, lines, factors);
                }
            }
        }

        // The weights of the digits z follow them.
        for (weights, beta) in weights.iter_mut().zip(beta.chunks(self.shape.equations())) {
            for (n, weight) in self.digit_weights(beta).into_iter().enumerate() {
                weights[self.shape.witness_rows + n / PACKING][n % PACKING] = weight;
            }
        }
        weights
    }

    /// Returns the part of Σ_j β_j·E_j that multiplies z, as far as any equation uses it.
    ///
    /// Digit d of a carry has 3ᵈ times the weight of that carry.
    fn digit_weights(&self, beta: &[Fp]) -> Vec<Fp> {
        let mut carry_weights = vec![Fp::ZERO; beta.len()];
        for (j, &beta) in beta.iter().enumerate() {
            for CarryTerm { carry, factor } in self.lattice.carry_terms(j) {
                carry_weights[carry] += beta * Fp::from_signed(factor);
            }
        }
        let places = Fp(3).powers(self.shape.sizes.carry_digits);
        carry_weights.iter().flat_map(|&weight| places.iter().map(move |&place| weight * place)).collect()
    }
}

/// Writes the carries in balanced ternary, in constant time. The result is z, padded with zeros to whole rows.
///
/// ```text
/// c_j = Σ_d 3^d·z[digits·j + d],    with each z in {−1, 0, 1}
/// ```
pub(super) fn carry_digits(shape: Shape, carries: &[i32]) -> Wiped<Fp> {
    let mut z = Wiped::zeroed(shape.digits());
    for (digits, carry) in z.chunks_mut(shape.sizes.carry_digits).zip(carries) {
        // Adding 11…1 in base 3 turns the digits −1, 0, 1 into 0, 1, 2.
        let mut rest = (carry + shape.sizes.max_carry()).cast_unsigned();
        for digit in digits {
            let third = divide_by_three(rest);
            *digit = Fp(rest - 3 * third) - Fp::ONE;
            rest = third;
        }
    }
    z
}

/// Returns ⌊x/3⌋ without a division, whose time could depend on x.
///
/// The reciprocal is (2³³ + 1)/3, so the product is x/3 + x/(3·2³³). The second term is below 1/6, and the fraction of x/3
/// is at most 2/3, so rounding down gives ⌊x/3⌋.
fn divide_by_three(x: u32) -> u32 {
    const RECIPROCAL: u64 = ((1 << 33) + 1) / 3;
    ((u64::from(x) * RECIPROCAL) >> 33) as u32
}
