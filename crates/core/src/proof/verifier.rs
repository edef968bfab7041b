//! The verifier. All that it sees is public.

use super::encoding::Proof;
use super::equations::Equations;
use super::merkle::{self, Leaves};
use super::parameters::{DEGREE_TESTS, MASK_SHIFT, PACKING, QUERIES, QUOTIENT_LEN, REPETITIONS, ROW_LEN, Shape, point};
use super::table::Table;
use super::transcript::{Purpose, Transcript};
use crate::ProofCheck;
use crate::backend::Kernels;
use crate::material::PublicParts;
use crate::small_field::{Fp, dot};

/// Runs the three checks, cheapest first. The key's values must be below q, which reading its file has checked.
pub(crate) fn verify(
    kernels: impl Kernels,
    key: &PublicParts,
    purpose: Purpose<'_>,
    bytes: &[u8],
) -> Result<(), ProofCheck> {
    let shape = Shape::new(&key.spec);
    let proof = Proof::parse(shape, bytes).ok_or(ProofCheck::Encoding)?;

    let mut transcript = Transcript::new(shape, key.fingerprint, purpose);
    let gamma = transcript.degree_challenge(&proof.root);
    let h2 = transcript.ring_challenge(&proof.combinations);
    let beta = transcript.linear_challenge(&proof.padded_carries);
    let alpha = transcript.cubic_challenge(&proof.remainders);
    let indices = transcript.query_challenge(&proof.quotients);
    if proof.siblings.len() != merkle::sibling_count(&indices) {
        return Err(ProofCheck::Encoding);
    }

    let equations = Equations::new(key, &h2);
    let mut sums = proof.remainders.chunks(PACKING).zip(beta.chunks(shape.equations()));
    if !sums.all(|(remainder, beta)| Fp(PACKING as u32) * remainder[0] == equations.target(beta)) {
        return Err(ProofCheck::Sum);
    }

    let powers: Vec<_> = indices.iter().map(|&j| point(j).powers(QUOTIENT_LEN)).collect();
    let at_points = |polynomials: &Table| polynomials.values_at(kernels, &powers);
    let sent = |len, coefficients| Table::from_polynomials(len, coefficients, |x| x);
    let low_powers: Vec<_> = powers.iter().flat_map(|powers| &powers[..PACKING]).copied().collect();
    let known = Known {
        shape,
        gamma: sent(shape.data_rows(), &gamma),
        alpha,
        combinations: at_points(&sent(ROW_LEN, &proof.combinations)),
        offsets: at_points(&sent(PACKING, &proof.padded_carries).interpolate(kernels)),
        weights: equations.weights(kernels, &beta),
        // The matrix of interpolation is symmetric, so it also turns a point's powers into its Lagrange weights.
        lagrange: sent(PACKING, &low_powers).interpolate(kernels).transposed(),
        remainders: at_points(&sent(PACKING, &proof.remainders)),
        quotients: at_points(&sent(QUOTIENT_LEN, &proof.quotients)),
    };

    let mut batch = Leaves::new(QUERIES, shape.rows());
    for (n, opening) in proof.openings.iter().enumerate() {
        batch.set(n, indices[n], &opening.salt, &known.complete_column(kernels, n, &powers[n], &opening.values));
    }
    let mut leaves = vec![[0; 32]; QUERIES];
    batch.hash(kernels, &mut leaves);
    if merkle::root_above(kernels, &indices, leaves, &proof.siblings) != proof.root {
        return Err(ProofCheck::Tree);
    }
    Ok(())
}

/// The challenges, and the public polynomials. From R on, line n of each table is at the n-th opened point.
struct Known {
    shape: Shape,
    /// Γ. Line i holds the factors of row i.
    gamma: Table,
    alpha: Vec<Fp>,
    /// L on Ω, for each repetition.
    weights: [Table; REPETITIONS],
    /// R.
    combinations: Table,
    /// I(δ).
    offsets: Table,
    /// The weights that give a polynomial's value from its values on Ω.
    lagrange: Table,
    /// S.
    remainders: Table,
    /// T.
    quotients: Table,
}

impl Known {
    /// Appends to the opened values those of C0 and G that make the equations of steps 5 and 2 hold at this point.
    /// If the committed column has any others, its leaf will not match.
    fn complete_column(&self, kernels: impl Kernels, n: usize, powers: &[Fp], opened: &[Fp]) -> Vec<Fp> {
        let shape = self.shape;
        let mut w = opened[..shape.ternary_rows()].to_vec();
        w[shape.pads()].iter_mut().zip(&self.offsets[n]).for_each(|(pad, &offset)| *pad += offset);
        let excess: Vec<_> = w.iter().map(|&w| w * w * w - w).collect();
        // No x_j lies in Ω.
        let z_inverse = (powers[PACKING] - Fp::ONE).inverse();

        let (mut column, mut on_omega) = (opened.to_vec(), Table::zeroed(1, PACKING));
        for (r, alpha) in (0..REPETITIONS).zip(self.alpha.chunks(w.len())) {
            // Σᵢ Wᵢ(x)·L_{r,i} has degree below 128, so its values on Ω give its value at x.
            on_omega.set_combination(kernels, 0, &self.weights[r], &w);
            let f = opened[shape.sum_mask(r)] + dot(&self.lagrange[n], &on_omega[0]);
            let mask = self.quotients[n][r] - (f - self.remainders[n][r] + dot(alpha, &excess)) * z_inverse;
            let upper = |piece| powers[piece * MASK_SHIFT] * opened[shape.quotient_mask(piece, r)];
            column.push(mask - upper(1) - upper(2));
        }
        let mut unmasked = Table::zeroed(1, DEGREE_TESTS);
        unmasked.set_combination(kernels, 0, &self.gamma, &column);
        column.extend(self.combinations[n].iter().zip(&unmasked[0]).map(|(&combination, &sum)| combination - sum));
        column
    }
}
