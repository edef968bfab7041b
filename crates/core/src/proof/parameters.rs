//! The proof's sizes, and the order of its rows.

use std::ops::Range;

use crate::KeySpec;
use crate::lattice::{self, ProofSizes};
use crate::small_field::Fp;

/// |Ω|: the witness values in one row.
pub(crate) const PACKING: usize = 128;
/// The points x_j, in cosets of Ω.
pub(crate) const POINTS: usize = 16_384;
/// The columns that are opened.
pub(crate) const QUERIES: usize = 25;
/// The coefficients of a row.
pub(crate) const ROW_LEN: usize = PACKING + QUERIES;
/// The random combinations that pin the rows' degree.
pub(crate) const DEGREE_TESTS: usize = 32;
/// The repetitions of the polynomial identity.
pub(crate) const REPETITIONS: usize = 5;
/// The coefficients of T_r: those of a row cubed, divided by Z.
pub(crate) const QUOTIENT_LEN: usize = 3 * (ROW_LEN - 1) + 1 - PACKING;
/// The distance between the three pieces of the mask C_r.
pub(super) const MASK_SHIFT: usize = (QUOTIENT_LEN - ROW_LEN) / 2;

/// x_j.
pub(super) fn point(j: usize) -> Fp {
    Fp::GENERATOR * Fp::root_of_unity(POINTS).pow(j / PACKING) * Fp::root_of_unity(PACKING).pow(j % PACKING)
}

/// Where each kind of row lies: W, Pad, D, C2, C1, C0, G.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// m: the rows that hold the witness w.
    pub(super) witness_rows: usize,
    /// The rows that hold the carries' digits z: two in the paper's suites, and three in the ring suites.
    pad_rows: usize,
    pub(super) sizes: ProofSizes,
}

impl Shape {
    pub(super) fn new(spec: &KeySpec) -> Self {
        let lattice = lattice::of(spec.suite());
        let witness_len = 2 * lattice.noise_len() * lattice.halves(spec.sides()).len();
        let sizes = lattice.proof_sizes();
        let pad_rows = (sizes.equations * sizes.carry_digits).div_ceil(PACKING);
        Self { witness_rows: witness_len / PACKING, pad_rows, sizes }
    }

    /// The integer equations, and so the values of one repetition's β.
    pub(super) fn equations(self) -> usize {
        self.sizes.equations
    }

    /// The length of z, and of δ.
    pub(super) fn digits(self) -> usize {
        self.pad_rows * PACKING
    }

    /// The rows Pad_a, which become W_{m+a}.
    pub(super) fn pads(self) -> Range<usize> {
        self.witness_rows..self.ternary_rows()
    }

    /// The rows that hold y = w ‖ z.
    pub(super) fn ternary_rows(self) -> usize {
        self.witness_rows + self.pad_rows
    }

    /// The row D_r.
    pub(super) fn sum_mask(self, r: usize) -> usize {
        self.ternary_rows() + r
    }

    /// The row C0_r, C1_r or C2_r.
    pub(super) fn quotient_mask(self, piece: usize, r: usize) -> usize {
        self.ternary_rows() + (3 - piece) * REPETITIONS + r
    }

    /// The rows whose values a proof carries. The verifier solves for the rest.
    pub(super) fn opened_rows(self) -> usize {
        self.quotient_mask(0, 0)
    }

    /// The rows before the masks G_n.
    pub(super) fn data_rows(self) -> usize {
        self.opened_rows() + REPETITIONS
    }

    /// All the rows, and so the values in a column.
    pub(super) fn rows(self) -> usize {
        self.data_rows() + DEGREE_TESTS
    }
}
