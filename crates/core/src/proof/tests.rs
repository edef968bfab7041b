//! The honest prover step by step, and at the extremes.

use std::array::from_fn;

use num_bigint::BigUint;

use super::equations::carry_digits;
use super::parameters::{CARRY_DIGITS, LIMB_BITS, MAX_CARRY, PACKING, POINTS, Shape};
use super::prover::{COINS, Prover};
use super::transcript::{Purpose, Transcript};
use crate::backend::with_kernels;
use crate::key::KeyMaterial;
use crate::small_field::Fp;
use crate::testing::on_each_backend;
use crate::testing::vectors::{VECTORS, assert_hex, assert_starts, inputs, list};

fn numbers(elements: impl IntoIterator<Item = impl std::borrow::Borrow<Fp>>) -> Vec<u32> {
    elements.into_iter().map(|element| element.borrow().0).collect()
}

fn from_limbs(limbs: &[u16; 16]) -> BigUint {
    limbs.iter().rfold(BigUint::ZERO, |value, &limb| (value << LIMB_BITS) + limb)
}

#[test]
fn steps_match_the_vectors() {
    on_each_backend(|| {
        for vector in list(&VECTORS["keys"]) {
            let ((spec, seed, entropy), expected) = (inputs(vector), &vector["proof_steps"]);
            let (shape, material) = (Shape::new(spec.sides()), KeyMaterial::new(spec, seed));
            let (witness, key) = (material.witness(), material.passive_parts());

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
                let u = (0..PACKING).map(|n| from_limbs(&from_fn(|j| equations.u[0].limbs(j).nth(n).unwrap())));
                assert_starts(u, &expected["u_starts"]);
                assert_eq!(from_limbs(&equations.t).to_string(), expected["t"]);
                assert_starts(equations.carries(&witness), &expected["carries"]);
                prover.pad_carries(&carry_digits(equations.carries(&witness)));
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

#[test]
fn every_carry_has_its_ternary_digits() {
    let weights = Fp(3).powers(CARRY_DIGITS);
    for first in (-MAX_CARRY..=MAX_CARRY).step_by(16) {
        let carries = std::array::from_fn(|j| (first + j as i32).min(MAX_CARRY));
        let z = carry_digits(carries);
        assert!(z.iter().all(|&digit| digit * digit * digit == digit));
        for (digits, carry) in z.chunks(CARRY_DIGITS).zip(carries) {
            assert_eq!(crate::small_field::dot(digits, &weights), Fp::from_signed(carry));
        }
    }
}
