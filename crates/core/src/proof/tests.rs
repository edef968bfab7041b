//! The honest prover step by step, and at the extremes.

use num_bigint::BigUint;
use serde_json::Value;

use super::equations::carry_digits;
use super::parameters::{POINTS, Shape};
use super::prover::{COINS, Prover};
use super::transcript::{Purpose, Transcript};
use crate::backend::{LimbPair, with_kernels};
use crate::lattice::FoldedEquations;
use crate::lattice::paper::fold::LIMB_BITS;
use crate::material::KeyMaterial;
use crate::small_field::{Fp, dot};
use crate::testing::vectors::{assert_hex, assert_starts, inputs, list, of_all_suites};
use crate::testing::{on_each_backend, spec};
use crate::{Sides, Suite};
use swoosh_base::xof::Xof256;

fn numbers(elements: impl IntoIterator<Item = impl std::borrow::Borrow<Fp>>) -> Vec<u32> {
    elements.into_iter().map(|element| element.borrow().0).collect()
}

/// One equation modulo q, in 16 limbs.
fn assert_paper_fold(folded: &FoldedEquations, expected: &Value) {
    let join = |pairs: &[LimbPair]| {
        pairs.as_flattened().iter().rfold(BigUint::ZERO, |value, &limb| (value << LIMB_BITS) + limb.cast_unsigned())
    };
    let u = (0..).map(|i| join(&folded.u.iter().map(|line| line[i]).collect::<Vec<_>>()));
    assert_starts(u, &expected["u_starts"]);
    assert_eq!(join(&folded.t).to_string(), expected["t"]);
}

/// 25 folds, in two limbs each.
fn assert_ring_folds(folded: &FoldedEquations, expected: &Value) {
    let join = |&[low, high]: &LimbPair| i32::from(low) + (i32::from(high) << 16);
    assert_starts(folded.u[0].iter().map(join), &expected["u_starts"]);
    assert_starts(folded.u[24].last_chunk::<4>().unwrap().iter().map(join), &expected["last_u_ends"]);
    assert_eq!(list(&expected["t"]).len(), folded.t.len());
    assert_starts(folded.t.iter().map(join), &expected["t"]);
}

#[test]
fn steps_match_the_vectors() {
    on_each_backend(|| {
        for vector in of_all_suites("keys") {
            let ((spec, seed, entropy), expected) = (inputs(vector), &vector["proof_steps"]);
            let shape = Shape::new(&spec);
            let material = KeyMaterial::new(spec, seed);
            let witness = material.witness();
            let key = material.passive_parts();

            let proof = with_kernels!(|kernels| {
                let mut prover = Prover::new(kernels, &material, &key, &witness, Purpose::Key, &entropy);
                assert_starts(numbers(prover.rows.polynomial(0)), &expected["first_row_starts"]);
                assert_starts(numbers(prover.rows.polynomial(shape.rows() - 1)), &expected["last_row_starts"]);
                let tree = prover.commit();
                // A leaf is its neighbour's first sibling.
                assert_hex(&tree.siblings(&[1])[0], &expected["first_leaf"]);
                assert_hex(&tree.siblings(&[POINTS - 2])[0], &expected["last_leaf"]);
                prover.pin_degree();
                let equations = prover.fold(&key);
                if key.spec.suite().allows_one_side() {
                    assert_paper_fold(&equations.folded, expected);
                } else {
                    assert_ring_folds(&equations.folded, expected);
                }
                let carries = equations.carries(kernels, &witness);
                assert_starts(carries.iter(), &expected["carries"]);
                prover.pad_carries(&carry_digits(shape, &carries));
                let sums = prover.sum(&equations);
                prover.divide(&sums);
                prover.proof
            });
            assert_hex(&proof.root, &expected["root"]);
            assert_starts(numbers(&proof.remainders), &expected["S_starts"]);
            assert_starts(numbers(&proof.quotients), &expected["T_starts"]);

            let mut transcript = Transcript::new(shape, key.fingerprint, Purpose::Key);
            assert_hex(&transcript.hash, &expected["h0"]);
            let coins = COINS.secret(&[&key.spec.header(), &material.seed.0, &entropy.0, &transcript.hash], 32);
            assert_hex(&coins, &expected["coins"]);
            assert_starts(numbers(transcript.degree_challenge(&proof.root)), &expected["gamma_starts"]);
            assert_hex(&transcript.hash, &expected["h1"]);
            transcript.ring_challenge(&proof.combinations);
            assert_hex(&transcript.hash, &expected["h2"]);
            assert_starts(numbers(transcript.linear_challenge(&proof.padded_carries)), &expected["beta_starts"]);
            assert_hex(&transcript.hash, &expected["h3"]);
            assert_starts(numbers(transcript.cubic_challenge(&proof.remainders)), &expected["alpha_starts"]);
            assert_hex(&transcript.hash, &expected["h4"]);
            assert_starts(transcript.query_challenge(&proof.quotients), &expected["indices"]);
            assert_hex(&transcript.hash, &expected["h5"]);
        }
    });
}

/// Stored signatures depend on these bytes.
#[test]
fn a_context_enters_the_statement_after_its_length() {
    let shape = Shape::new(&spec("a", Suite::Ring8k, Sides::Both));
    let purpose = Purpose::SignatureInContext { context: b"use", message: b"text" };
    let expected: [u8; 32] = Xof256::new("proof statement").hash(&[&[7; 32], b"\x02\x03\0\0\0\0\0\0\0usetext"]);
    assert_eq!(Transcript::new(shape, [7; 32].into(), purpose).hash, expected);
}

#[test]
fn every_carry_has_its_ternary_digits() {
    for suite in [Suite::Swoosh, Suite::Ring8k] {
        let shape = Shape::new(&spec("a", suite, Sides::Both));
        let weights = Fp(3).powers(shape.sizes.carry_digits);
        let all: Vec<_> = (-shape.sizes.max_carry()..=shape.sizes.max_carry()).collect();
        for carries in all.chunks(shape.equations()) {
            let z = carry_digits(shape, carries);
            assert!(z.iter().all(|&digit| digit * digit * digit == digit));
            for (digits, &carry) in z.chunks(weights.len()).zip(carries) {
                assert_eq!(dot(digits, &weights), Fp::from_signed(carry));
            }
        }
    }
}
