//! The proof's sizes, and the order of its rows.

use std::ops::Range;

use crate::Sides;
use crate::ring::{DEGREE, RANK};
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

/// The limbs of a value modulo q, and so the integer equations.
pub(super) const LIMBS: usize = 16;
pub(super) const LIMB_BITS: u32 = 14;
/// The ternary digits of a carry.
pub(super) const CARRY_DIGITS: usize = 11;
/// The largest carry that so many digits can write.
pub(super) const MAX_CARRY: i32 = (3i32.pow(CARRY_DIGITS as u32) - 1) / 2;
/// The rows that hold the carries' digits z.
pub(super) const PAD_ROWS: usize = 2;
pub(super) const CARRY_LEN: usize = PAD_ROWS * PACKING;

/// The most by which the two sides of an integer equation can differ, for ternary w and z.
pub(crate) const MAX_EQUATION_GAP: u64 = {
    let terms = (Shape::new(Sides::Both).witness_rows * PACKING + 1) as u64;
    terms * ((1 << LIMB_BITS) - 1) + (255 + (1 << LIMB_BITS)) * MAX_CARRY as u64
};
// So no equation can wrap round modulo p. A larger rank breaks this bound first.
const _: () = assert!(MAX_EQUATION_GAP < crate::small_field::P as u64);

/// x_j.
pub(super) fn point(j: usize) -> Fp {
    Fp::GENERATOR * Fp::root_of_unity(POINTS).pow(j / PACKING) * Fp::root_of_unity(PACKING).pow(j % PACKING)
}

/// Where each kind of row lies: W, Pad, D, C2, C1, C0, G.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// m.
    pub(super) witness_rows: usize,
}

impl Shape {
    pub(super) const fn new(sides: Sides) -> Self {
        let count = if matches!(sides, Sides::Both) { 2 } else { 1 };
        Self { witness_rows: count * 2 * RANK * DEGREE / PACKING }
    }

    /// The rows Pad_a, which become W_{m+a}.
    pub(super) fn pads(self) -> Range<usize> {
        self.witness_rows..self.ternary_rows()
    }

    /// m + 2: the rows that hold y = w ‖ z.
    pub(super) fn ternary_rows(self) -> usize {
        self.witness_rows + PAD_ROWS
    }

    /// The row D_r.
    pub(super) fn sum_mask(self, r: usize) -> usize {
        self.ternary_rows() + r
    }

    /// The row C0_r, C1_r or C2_r.
    pub(super) fn quotient_mask(self, piece: usize, r: usize) -> usize {
        self.ternary_rows() + (3 - piece) * REPETITIONS + r
    }

    /// m + 17: the rows whose values a proof carries. The verifier solves for the rest.
    pub(super) fn opened_rows(self) -> usize {
        self.quotient_mask(0, 0)
    }

    /// m + 22. The rows G_n follow.
    pub(super) fn data_rows(self) -> usize {
        self.opened_rows() + REPETITIONS
    }

    /// m + 54.
    pub(super) fn rows(self) -> usize {
        self.data_rows() + DEGREE_TESTS
    }
}
