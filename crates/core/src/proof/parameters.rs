//! The proof's sizes, and the order of its rows.

use std::ops::Range;

use crate::KeySpec;
use crate::lattice::{self, ProofSizes};
use crate::small_field::Fp;

/// The number of witness values in one row, which is the size of Ω.
pub(crate) const PACKING: usize = 128;
/// The number of points x_j at which the rows are committed: 128 cosets of Ω.
pub(crate) const POINTS: usize = 16_384;
/// The number of columns that are opened.
pub(crate) const QUERIES: usize = 25;
/// The number of coefficients in a row: 128 for its values on Ω, and a random one for each opened column, 153 in all.
pub(crate) const ROW_LEN: usize = PACKING + QUERIES;
/// The number of random combinations that pin the rows' degree.
pub(crate) const DEGREE_TESTS: usize = 32;
/// How often the polynomial identity is repeated. A false one passes each with probability 1/p.
pub(crate) const REPETITIONS: usize = 5;
/// The number of coefficients in T_r. A row cubed has degree 3·152 = 456, and dividing by Z leaves degree 328, so 329.
pub(crate) const QUOTIENT_LEN: usize = 3 * (ROW_LEN - 1) + 1 - PACKING;
/// The number of rows that make up the mask C_r = C0_r + X⁸⁸·C1_r + X¹⁷⁶·C2_r.
pub(super) const MASK_PIECES: usize = 3;
/// The distance between the pieces of C_r. It is 88, so that the last ends where T_r does: 2·88 + 153 = 329.
pub(super) const MASK_SHIFT: usize = (QUOTIENT_LEN - ROW_LEN) / (MASK_PIECES - 1);

/// Returns the point of column j: x_j = 3·θ^⌊j/128⌋·ω^(j mod 128), where θ has order 16,384 and ω has order 128.
///
/// The factor 3 moves every point out of the subgroup of θ, and so out of Ω.
pub(super) fn point(j: usize) -> Fp {
    const THETA: Fp = Fp::root_of_unity(POINTS);
    const OMEGA: Fp = Fp::root_of_unity(PACKING);
    Fp::GENERATOR * THETA.pow(j / PACKING) * OMEGA.pow(j % PACKING)
}

/// The number and order of the rows in the proof for one kind of key.
///
/// | rows | count | opened | data row |
/// |---|---|---|---|
/// | W_i, the witness | m | yes | yes |
/// | Pad_a, the pads of the carries | 2 or 3 | yes | yes |
/// | D_r, the masks of the sums | 5 | yes | yes |
/// | C2_r and then C1_r, pieces of the quotients' masks | 10 | yes | yes |
/// | C0_r, their last pieces | 5 | no | yes |
/// | G_n, the masks of the degree tests | 32 | no | no |
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The number m of rows that hold the witness w.
    pub(super) witness_rows: usize,
    /// The number of rows that hold the carries' digits z: two in the paper's suites, and three in the ring suites.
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

    /// The number of integer equations, and so of values in one repetition's β.
    pub(super) fn equations(self) -> usize {
        self.sizes.equations
    }

    /// The length of z, and of δ.
    pub(super) fn digits(self) -> usize {
        self.pad_rows * PACKING
    }

    /// The indices of the rows Pad_a, which become W_{m+a}.
    pub(super) fn pads(self) -> Range<usize> {
        self.witness_rows..self.ternary_rows()
    }

    /// The number of rows that hold y = w ‖ z, all of whose values must be −1, 0 or 1.
    pub(super) fn ternary_rows(self) -> usize {
        self.witness_rows + self.pad_rows
    }

    /// The index of the row D_r.
    pub(super) fn sum_mask(self, r: usize) -> usize {
        self.ternary_rows() + r
    }

    /// The index of the row C0_r, C1_r or C2_r, for `piece` 0, 1 or 2.
    pub(super) fn quotient_mask(self, piece: usize, r: usize) -> usize {
        self.ternary_rows() + (MASK_PIECES - piece) * REPETITIONS + r
    }

    /// The number of rows whose values a proof carries. The verifier solves for the rest.
    pub(super) fn opened_rows(self) -> usize {
        self.quotient_mask(0, 0)
    }

    /// The number of rows that the degree tests combine: all before the masks G_n.
    pub(super) fn data_rows(self) -> usize {
        self.opened_rows() + REPETITIONS
    }

    /// The number of all rows, and so of values in a column.
    pub(super) fn rows(self) -> usize {
        self.data_rows() + DEGREE_TESTS
    }
}
