//! The integer equations of step 3, as vectors over the proof's field.
//!
//! With y = w ‖ z, the witness and then the digits of the carries, equation j reads ⟨E_j, y⟩ = t_j.

use std::array::from_fn;

use super::parameters::{PACKING, REPETITIONS, Shape};
use super::table::Table;
use crate::backend::Kernels;
use crate::lattice::{self, CarryTerm, Folded, Lattice};
use crate::material::PublicParts;
use crate::small_field::{Fp, dot};
use swoosh_base::Wiped;

/// The equations of one key under one challenge. All of it is public.
pub(super) struct Equations {
    shape: Shape,
    pub(super) lattice: &'static dyn Lattice,
    pub(super) folded: Folded,
}

impl Equations {
    /// Folds the key's equations by the challenge that `h2` stands for.
    pub(super) fn new(key: &PublicParts, h2: &[u8; 32]) -> Self {
        let lattice = lattice::of(key.spec.suite());
        Self { shape: Shape::new(&key.spec), lattice, folded: lattice.fold(&key.halves, h2) }
    }

    /// The secret carries c_j with which `witness` satisfies the equations.
    pub(super) fn carries(&self, kernels: impl Kernels, witness: &[i8]) -> Wiped<i32> {
        self.lattice.carries(&self.folded.residues(kernels, witness))
    }

    /// Σ_j β_j·t_j, for one repetition's β.
    pub(super) fn target(&self, beta: &[Fp]) -> Fp {
        let t: Vec<_> = self.folded.t.as_flattened().iter().map(|&limb| Fp::from_signed(limb.into())).collect();
        dot(beta, &t)
    }

    /// For each repetition r, the vector Σ_j β\[r\]\[j\]·E_j. Line i holds the values of L_{r,i} on Ω.
    pub(super) fn weights(&self, kernels: impl Kernels, beta: &[Fp]) -> [Table; REPETITIONS] {
        let mut weights = from_fn(|_| Table::zeroed(self.shape.ternary_rows(), PACKING));

        let factors: Vec<_> =
            beta.chunks(self.shape.equations()).map(|beta| kernels.limb_factors(beta.as_chunks().0)).collect();
        // The part of every equation that meets one row, gathered where it stays in the first-level cache.
        let mut lines = vec![[[0; 2]; PACKING]; self.folded.u.len()];
        for i in 0..self.shape.witness_rows {
            for (line, u) in lines.iter_mut().zip(&self.folded.u) {
                *line = u.as_chunks().0[i];
            }
            for (weights, factors) in weights.iter_mut().zip(&factors) {
                let line = weights[i].first_chunk_mut().expect("a line has a value for each point of Ω");
                kernels.combine_limbs(line, &lines, factors);
            }
        }

        for (weights, beta) in weights.iter_mut().zip(beta.chunks(self.shape.equations())) {
            for (n, weight) in self.digit_weights(beta).into_iter().enumerate() {
                weights[self.shape.witness_rows + n / PACKING][n % PACKING] = weight;
            }
        }
        weights
    }

    /// The part of Σ_j β_j·E_j that meets z, as far as any equation uses it. Digit d of a carry counts 3ᵈ times.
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

/// z: the carries in balanced ternary, in constant time.
pub(super) fn carry_digits(shape: Shape, carries: &[i32]) -> Wiped<Fp> {
    let mut z = Wiped::zeroed(shape.digits());
    for (digits, carry) in z.chunks_mut(shape.sizes.carry_digits).zip(carries) {
        // Adding 11…1 in base 3 turns the digits −1, 0, 1 into 0, 1, 2.
        let mut rest = (carry + shape.sizes.max_carry()).cast_unsigned();
        for digit in digits {
            // ⌈2³³/3⌉ divides every 32-bit number by 3 exactly.
            let third = ((u64::from(rest) * 0xaaaa_aaab) >> 33) as u32;
            *digit = Fp(rest - 3 * third) - Fp::ONE;
            rest = third;
        }
    }
    z
}
