//! The verifier. All that it sees is public.
//!
//! It does not test the equations of steps 2 and 5 at each opened point. It *solves* them for the values of the rows C0
//! and G, which the proof leaves out. If the prover committed to any other values, the leaves do not give the root.

use super::encoding::Proof;
use super::equations::Equations;
use super::merkle::{self, LeafBatch};
use super::parameters::{DEGREE_TESTS, MASK_SHIFT, PACKING, QUERIES, QUOTIENT_LEN, REPETITIONS, ROW_LEN, Shape, point};
use super::table::Table;
use super::transcript::{Purpose, Transcript};
use crate::ProofCheck;
use crate::backend::Kernels;
use crate::material::PublicParts;
use crate::small_field::{Fp, add_each, dot};

/// Verifies a proof by three checks, cheapest first: the encoding, the sums and the tree.
///
/// The key's values must be below q, which reading its file has checked.
pub(crate) fn verify(
    kernels: impl Kernels,
    key: &PublicParts,
    purpose: Purpose<'_>,
    bytes: &[u8],
) -> Result<(), ProofCheck> {
    let shape = Shape::new(&key.spec);
    let proof = Proof::parse(shape, bytes).ok_or(ProofCheck::Encoding)?;
    let challenges = Challenges::of(&proof, Transcript::new(shape, key.fingerprint, purpose));
    if proof.siblings.len() != merkle::sibling_count(&challenges.indices) {
        return Err(ProofCheck::Encoding);
    }

    let equations = Equations::new(key, &challenges.h2);
    check_sums(shape, &proof, &challenges, &equations)?;

    let solver = ColumnSolver::new(kernels, shape, &proof, &challenges, &equations);
    check_tree(&proof, &challenges, &solver)
}

/// Every challenge of one proof.
struct Challenges {
    /// Γ, the factors of the degree tests.
    gamma: Vec<Fp>,
    /// The hash from which the lattice draws ρ.
    h2: [u8; 32],
    /// β, the factors of the integer equations.
    beta: Vec<Fp>,
    /// α, the factors of the terms W_i³ − W_i.
    alpha: Vec<Fp>,
    /// The opened columns, in increasing order.
    indices: Vec<usize>,
}

impl Challenges {
    /// Draws the challenges from the proof's messages, as the prover did.
    fn of(proof: &Proof, mut transcript: Transcript) -> Self {
        let gamma = transcript.degree_challenge(&proof.root);
        let h2 = transcript.ring_challenge(&proof.combinations);
        let beta = transcript.linear_challenge(&proof.padded_carries);
        let alpha = transcript.cubic_challenge(&proof.remainders);
        let indices = transcript.query_challenge(&proof.quotients);
        Self { gamma, h2, beta, alpha, indices }
    }
}

/// Checks that each S_r has the sum over Ω that the integer equations call for.
///
/// ```text
/// 128·(coefficient 0 of S_r) = Σ_j β[r][j]·t_j
/// ```
///
/// The left side is that sum, because each of X¹ to X¹²⁷ sums to zero over Ω.
fn check_sums(shape: Shape, proof: &Proof, challenges: &Challenges, equations: &Equations) -> Result<(), ProofCheck> {
    for (remainder, beta) in proof.remainders.chunks(PACKING).zip(challenges.beta.chunks(shape.equations())) {
        if Fp(PACKING as u32) * remainder[0] != equations.target(beta) {
            return Err(ProofCheck::Sum);
        }
    }
    Ok(())
}

/// Checks that the completed columns and the siblings hash to the root.
fn check_tree(proof: &Proof, challenges: &Challenges, solver: &ColumnSolver<impl Kernels>) -> Result<(), ProofCheck> {
    let mut batch = LeafBatch::new(QUERIES, solver.shape.rows());
    for (n, opening) in proof.openings.iter().enumerate() {
        let column = solver.complete_column(n, &opening.values);
        batch.set(n, challenges.indices[n], &opening.salt, &column);
    }
    let mut leaves = vec![[0; 32]; QUERIES];
    batch.hash(solver.kernels, &mut leaves);
    if merkle::root_above(solver.kernels, &challenges.indices, leaves, &proof.siblings) != proof.root {
        return Err(ProofCheck::Tree);
    }
    Ok(())
}

/// The public values from which the opened columns are completed. Below, x_n is the point of the n-th of them.
struct ColumnSolver<K> {
    kernels: K,
    shape: Shape,
    /// Line i holds Γ\[·\]\[i\], the factors of data row i.
    gamma: Table,
    /// The factors α\[r\]\[i\], with i running fastest.
    alpha: Vec<Fp>,
    /// For each repetition r, line i holds the values of L_{r,i} on Ω.
    weights: [Table; REPETITIONS],
    /// Entry n holds 1, x_n, x_n², and so on.
    powers: Vec<Vec<Fp>>,
    /// Line n holds the Lagrange weights of x_n, which give a polynomial's value there from its values on Ω.
    lagrange: Table,
    /// Line n holds every combination R at x_n.
    combinations: Table,
    /// Line n holds every I(δ_a) at x_n.
    offsets: Table,
    /// Line n holds every remainder S_r at x_n.
    remainders: Table,
    /// Line n holds every quotient T_r at x_n.
    quotients: Table,
}

impl<K: Kernels> ColumnSolver<K> {
    /// Evaluates the proof's polynomials at the opened points.
    fn new(kernels: K, shape: Shape, proof: &Proof, challenges: &Challenges, equations: &Equations) -> Self {
        let powers: Vec<_> = challenges.indices.iter().map(|&j| point(j).powers(QUOTIENT_LEN)).collect();
        let at_points = |polynomials: Table| polynomials.values_at(kernels, &powers);

        // The matrix of interpolation is symmetric, so it also turns a point's powers into its Lagrange weights.
        let mut low_powers = Table::zeroed(PACKING, QUERIES);
        for (n, powers) in powers.iter().enumerate() {
            low_powers.set_polynomial(n, powers[..PACKING].iter().copied());
        }
        let lagrange = low_powers.interpolate(kernels).transposed();

        Self {
            kernels,
            shape,
            gamma: Table::from_polynomials(shape.data_rows(), &challenges.gamma),
            alpha: challenges.alpha.clone(),
            weights: equations.weights(kernels, &challenges.beta),
            lagrange,
            combinations: at_points(Table::from_polynomials(ROW_LEN, &proof.combinations)),
            offsets: at_points(Table::from_polynomials(PACKING, &proof.padded_carries).interpolate(kernels)),
            remainders: at_points(Table::from_polynomials(PACKING, &proof.remainders)),
            quotients: at_points(Table::from_polynomials(QUOTIENT_LEN, &proof.quotients)),
            powers,
        }
    }

    /// Returns the whole column at x_n: the `opened` values, then those of every C0_r, then those of every G.
    fn complete_column(&self, n: usize, opened: &[Fp]) -> Vec<Fp> {
        let mut column = Vec::with_capacity(self.shape.rows());
        column.extend_from_slice(opened);
        column.extend(self.solve_for_quotient_masks(n, opened));
        column.extend(self.solve_for_degree_masks(n, &column));
        column
    }

    /// Solves the equation of step 5 for each C0_r, at x = x_n.
    ///
    /// ```text
    /// F_r  = D_r + Σ_i L_{r,i}·W_i
    /// C_r  = T_r − (F_r − S_r + Σ_i α[r][i]·(W_i³ − W_i)) / Z
    /// C0_r = C_r − x⁸⁸·C1_r − x¹⁷⁶·C2_r
    /// ```
    fn solve_for_quotient_masks(&self, n: usize, opened: &[Fp]) -> [Fp; REPETITIONS] {
        let shape = self.shape;
        let powers = &self.powers[n];

        // The opened rows are Pad_a, and the equation has W_{m+a} = Pad_a + I(δ_a).
        let mut w = opened[..shape.ternary_rows()].to_vec();
        add_each(&mut w[shape.pads()], &self.offsets[n]);
        let cubic_terms: Vec<_> = w.iter().map(|&w| w * w * w - w).collect();
        // No x_j lies in Ω, so Z(x) = x¹²⁸ − 1 is not zero.
        let z_inverse = (powers[PACKING] - Fp::ONE).inverse();

        let mut masks = [Fp::ZERO; REPETITIONS];
        let mut on_omega = Table::zeroed(1, PACKING);
        for (r, alpha) in self.alpha.chunks(w.len()).enumerate() {
            // The polynomial Σ_i W_i(x)·L_{r,i} has degree below 128, so its values on Ω give its value at x.
            on_omega.set_combination(self.kernels, 0, &self.weights[r], &w);
            let f = opened[shape.sum_mask(r)] + self.dot(&self.lagrange[n], &on_omega[0]);
            let numerator = f - self.remainders[n][r] + self.dot(alpha, &cubic_terms);
            let whole_mask = self.quotients[n][r] - numerator * z_inverse;
            let shifted_piece = |piece| powers[piece * MASK_SHIFT] * opened[shape.quotient_mask(piece, r)];
            masks[r] = whole_mask - shifted_piece(1) - shifted_piece(2);
        }
        masks
    }

    /// Solves the equation of step 2 for the mask of each degree test d, at x_n, from the values of the data rows.
    ///
    /// ```text
    /// G_d = R_d − Σ_i Γ[d][i]·(data row i)
    /// ```
    fn solve_for_degree_masks(&self, n: usize, data: &[Fp]) -> [Fp; DEGREE_TESTS] {
        let mut sums = Table::zeroed(1, DEGREE_TESTS);
        sums.set_combination(self.kernels, 0, &self.gamma, data);
        std::array::from_fn(|d| self.combinations[n][d] - sums[0][d])
    }

    /// Returns the inner product, computed with the backend's vector instructions.
    fn dot(&self, a: &[Fp], b: &[Fp]) -> Fp {
        self.kernels.vectorise(
            #[inline(always)]
            || dot(a, b),
        )
    }
}
