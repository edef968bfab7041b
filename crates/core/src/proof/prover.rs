//! The prover. All that it computes from the witness and the coins runs in constant time.
//!
//! Each message is declassified as it is sent: `docs/proof.md`, "Why it reveals nothing", shows that the masks hide it.

use swoosh_base::xof::XofReader;

use super::encoding::{Opening, Proof};
use super::equations::{Equations, carry_digits};
use super::merkle::{Leaves, Salt, Tree};
use super::parameters::{
    DEGREE_TESTS, MASK_SHIFT, PACKING, POINTS, QUERIES, QUOTIENT_LEN, REPETITIONS, ROW_LEN, Shape, point,
};
use super::table::{Evaluations, Table};
use super::transcript::{Purpose, Transcript, draw};
use crate::Entropy;
use crate::backend::Kernels;
use crate::keystream::Ctr;
use crate::material::{KeyMaterial, PublicParts};
use crate::small_field::{Fp, dot};
use swoosh_base::xof::Xof256;
use swoosh_base::{Wiped, declassified, declassify};

pub(super) static COINS: Xof256 = Xof256::new("proof coins");

/// Enough points to determine the cube of a row.
const PRODUCT_POINTS: usize = (QUOTIENT_LEN + PACKING).next_power_of_two();

/// Makes the public key afresh, and proves it.
///
/// It takes no public key or fingerprint from outside: with repeated entropy, proofs for altered halves under one
/// fingerprint would give the witness away.
pub(crate) fn prove(
    kernels: impl Kernels,
    material: &KeyMaterial,
    purpose: Purpose<'_>,
    entropy: &Entropy,
) -> (PublicParts, Vec<u8>) {
    let witness = material.witness();
    let key = material.public_parts(&witness);

    let mut prover = Prover::new(kernels, material, &key, &witness, purpose, entropy);
    let tree = prover.commit();
    prover.pin_degree();
    let equations = prover.fold(&key);
    prover.pad_carries(&carry_digits(prover.shape, &equations.carries(kernels, &witness)));
    let sums = prover.sum(&equations);
    prover.divide(&sums);
    let proof = prover.open(&tree);
    (key, proof)
}

/// The steps of the specification, to be taken in order. Each draws its challenge from the last step's message.
pub(super) struct Prover<K> {
    kernels: K,
    pub(super) shape: Shape,
    /// The coefficients of the rows.
    pub(super) rows: Table,
    salts: Wiped<Salt>,
    pub(super) transcript: Transcript,
    pub(super) proof: Proof,
}

/// What step 4 leaves for step 5.
pub(super) struct Sums {
    /// The values of every W_i at the product points.
    values: Evaluations,
    /// F_r.
    polynomials: Table,
}

impl<K: Kernels> Prover<K> {
    pub(super) fn new(
        kernels: K,
        material: &KeyMaterial,
        key: &PublicParts,
        witness: &[i8],
        purpose: Purpose<'_>,
        entropy: &Entropy,
    ) -> Self {
        let shape = Shape::new(&key.spec);
        let transcript = Transcript::new(shape, key.fingerprint, purpose);
        let coins = COINS.secret(&[&material.spec.header(), &material.seed.0, &entropy.0, &transcript.hash], 32);
        let rows = draw_rows(kernels, shape, witness, &mut Ctr::new(&coins, 2, 0));
        let mut salts = Wiped::<Salt>::zeroed(POINTS);
        Ctr::new(&coins, 3, 0).read(salts.as_flattened_mut());
        Self { kernels, shape, rows, salts, transcript, proof: Proof::default() }
    }

    /// Step 1. One coset at a time, in cache: the 20 MB of values are never held, and `open` computes its 25 again.
    pub(super) fn commit(&mut self) -> Tree {
        let mut values = Evaluations::new(PACKING, self.shape.rows());
        let mut batch = Leaves::new(PACKING, self.shape.rows());
        let mut leaves = vec![[0; 32]; POINTS];
        for (leaves, first) in leaves.chunks_mut(PACKING).zip((0..).step_by(PACKING)) {
            self.rows.evaluate(self.kernels, point(first), &mut values);
            for c in 0..PACKING {
                batch.set(c, first + c, &self.salts[first + c], &values[c]);
            }
            batch.hash(self.kernels, leaves);
        }
        // The salts hide the columns.
        declassify(&mut leaves);
        let tree = Tree::new(self.kernels, leaves);
        self.proof.root = tree.root();
        tree
    }

    /// Step 2: R.
    pub(super) fn pin_degree(&mut self) {
        let data_rows = self.shape.data_rows();
        let gamma = Table::from_polynomials(data_rows, &self.transcript.degree_challenge(&self.proof.root), |x| x);
        let mut combinations = Table::zeroed(ROW_LEN, DEGREE_TESTS);
        for k in 0..ROW_LEN {
            let (data, masks) = self.rows[k].split_at(data_rows);
            combinations.set_combination(self.kernels, k, &gamma, data);
            combinations[k].iter_mut().zip(masks).for_each(|(sum, &mask)| *sum += mask);
        }
        // G_n hides R_n.
        self.proof.combinations = (0..DEGREE_TESTS).flat_map(|n| combinations.polynomial(n)).collect();
        declassify(&mut self.proof.combinations);
    }

    /// Step 3, its public half.
    pub(super) fn fold(&mut self, key: &PublicParts) -> Equations {
        Equations::new(key, &self.transcript.ring_challenge(&self.proof.combinations))
    }

    /// Step 3: δ, from the digits z.
    pub(super) fn pad_carries(&mut self, z: &[Fp]) {
        let mut values = Evaluations::new(PACKING, self.shape.rows());
        self.rows.evaluate(self.kernels, Fp::ONE, &mut values);
        let pads = self.shape.pads().flat_map(|row| (0..PACKING).map(move |c| (c, row)));
        // Pad_a is a one-time pad on Ω.
        self.proof.padded_carries = z.iter().zip(pads).map(|(&z, (c, row))| z - values[c][row]).collect();
        declassify(&mut self.proof.padded_carries);
    }

    /// Step 4: S.
    pub(super) fn sum(&mut self, equations: &Equations) -> Sums {
        let Self { kernels, shape, .. } = *self;
        let beta = self.transcript.linear_challenge(&self.proof.padded_carries);

        let mut values = Evaluations::new(PRODUCT_POINTS, shape.ternary_rows());
        self.ternary_rows().evaluate(kernels, Fp::ONE, &mut values);
        let mut weight_values = Evaluations::new(PRODUCT_POINTS, shape.ternary_rows());
        let mut sums = Table::zeroed(PRODUCT_POINTS, REPETITIONS);
        for (r, weights) in equations.weights(kernels, &beta).iter().enumerate() {
            weights.transposed().interpolate(kernels).evaluate(kernels, Fp::ONE, &mut weight_values);
            sums.set_polynomial(r, (0..PRODUCT_POINTS).map(|c| dot(&weight_values[c], &values[c])));
        }
        let mut polynomials = sums.interpolate(kernels);

        for r in 0..REPETITIONS {
            for k in 0..ROW_LEN {
                polynomials[k][r] += self.rows[k][shape.sum_mask(r)];
            }
            // Modulo Z, X¹²⁸ = 1. D_r hides all of S_r but its sum, which is public.
            let remainder =
                (0..PACKING).map(|k| (k..PRODUCT_POINTS).step_by(PACKING).map(|k| polynomials[k][r]).sum::<Fp>());
            self.proof.remainders.extend(remainder.map(declassified));
        }
        Sums { values, polynomials }
    }

    /// Step 5: T.
    pub(super) fn divide(&mut self, sums: &Sums) {
        let alpha = self.transcript.cubic_challenge(&self.proof.remainders);
        let width = self.shape.ternary_rows();
        let mut cubics = Table::zeroed(PRODUCT_POINTS, REPETITIONS);
        let mut excess = Wiped::zeroed(width);
        for c in 0..PRODUCT_POINTS {
            excess.iter_mut().zip(&sums.values[c]).for_each(|(excess, &w)| *excess = w * w * w - w);
            cubics[c].iter_mut().zip(alpha.chunks(width)).for_each(|(cubic, alpha)| *cubic = dot(alpha, &excess));
        }
        let cubics = cubics.interpolate(self.kernels);

        let mut quotient = Wiped::<Fp>::zeroed(PRODUCT_POINTS);
        for r in 0..REPETITIONS {
            // Long division by X¹²⁸ − 1. S_r lies below X¹²⁸, where it cancels the remainder and leaves the quotient be.
            for k in (0..QUOTIENT_LEN).rev() {
                quotient[k] = quotient[k + PACKING] + sums.polynomials[k + PACKING][r] + cubics[k + PACKING][r];
            }
            for piece in 0..3 {
                let mask = self.rows.polynomial(self.shape.quotient_mask(piece, r)).take(ROW_LEN);
                quotient[piece * MASK_SHIFT..].iter_mut().zip(mask).for_each(|(sum, mask)| *sum += mask);
            }
            // C_r hides T_r.
            self.proof.quotients.extend(quotient[..QUOTIENT_LEN].iter().copied().map(declassified));
        }
    }

    /// Step 6.
    pub(super) fn open(&mut self, tree: &Tree) -> Vec<u8> {
        let indices = self.transcript.query_challenge(&self.proof.quotients);
        let powers: Vec<_> = indices.iter().map(|&j| point(j).powers(self.rows.lines())).collect();
        let columns = self.rows.values_at(self.kernels, &powers);
        for (n, &j) in indices.iter().enumerate() {
            // Every row has a random coefficient for each opened point, and a salt hides only its own column.
            let mut values = columns[n][..self.shape.opened_rows()].to_vec();
            declassify(&mut values);
            self.proof.openings.push(Opening { salt: declassified(self.salts[j]), values });
        }
        self.proof.siblings = tree.siblings(&indices);
        self.proof.to_bytes()
    }

    /// Every W_i, where W_{m+a} = Pad_a + I(δ_a).
    fn ternary_rows(&self) -> Table {
        let width = self.shape.ternary_rows();
        let offsets = Table::from_polynomials(PACKING, &self.proof.padded_carries, |x| x).interpolate(self.kernels);
        let mut rows = Table::zeroed(ROW_LEN, width);
        for k in 0..ROW_LEN {
            rows[k].copy_from_slice(&self.rows[k][..width]);
        }
        for k in 0..PACKING {
            rows[k][self.shape.pads()].iter_mut().zip(&offsets[k]).for_each(|(pad, &offset)| *pad += offset);
        }
        rows
    }
}

fn draw_rows(kernels: impl Kernels, shape: Shape, witness: &[i8], coins: &mut Ctr) -> Table {
    let packed = Table::from_polynomials(PACKING, witness, |w| Fp::from_signed(w.into())).interpolate(kernels);
    let mut rows = Table::zeroed(ROW_LEN, shape.rows());
    for k in 0..PACKING {
        rows[k][..shape.witness_rows].copy_from_slice(&packed[k]);
    }

    let mut drawn = Wiped::zeroed(ROW_LEN);
    for i in 0..shape.witness_rows {
        // Add Z·B_i.
        draw(coins, &mut drawn[..QUERIES]);
        for (k, &b) in drawn[..QUERIES].iter().enumerate() {
            (rows[k][i], rows[k + PACKING][i]) = (rows[k][i] - b, b);
        }
    }
    for i in shape.witness_rows..shape.rows() {
        draw(coins, &mut drawn);
        rows.set_polynomial(i, drawn.iter().copied());
    }
    for i in (0..REPETITIONS).map(|r| shape.sum_mask(r)) {
        rows[0][i] = Fp::ZERO - rows[PACKING][i];
    }
    rows
}
