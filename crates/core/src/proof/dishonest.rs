//! Provers who cheat, and the check that stops each.

use std::array::from_fn;
use std::sync::LazyLock;

use super::equations::{Equations, carry_digits};
use super::parameters::{PACKING, ROW_LEN, Shape};
use super::prover::Prover;
use super::table::Table;
use super::transcript::{Purpose, Transcript};
use crate::backend::{Kernels, Portable, with_kernels};
use crate::lattice::ring::primes::PRIMES;
use crate::material::{KeyMaterial, PublicParts};
use crate::small_field::{Fp, P};
use crate::testing::reference::{Q, decode, encode};
use crate::testing::{on_each_backend, spec};
use crate::{Error, Malformed, ProofCheck, PublicKey, Refusal, SecretKey, Sides, Suite, UnprovenKey, hazmat};

#[derive(Clone, Copy, PartialEq)]
enum Trick {
    None,
    /// Sends the S that has the right sum.
    PatchSum,
    /// Solves for carries that fit modulo p, and hides each in one "digit".
    WrapCarries,
    /// Commits to a row of degree 153. It is C0, which is never sent, so only the degree test can notice.
    HighDegree,
    /// Makes the last digit of z, which no equation uses, 2.
    UnusedDigit,
}

const RINGS: [Suite; 2] = [Suite::Ring8k, Suite::Ring16k];

fn material(suite: Suite, sides: Sides) -> KeyMaterial {
    KeyMaterial::new(spec("mallory", suite, sides), [9; 32].into())
}

/// Proves `key` from `witness`, whatever they are, and reads the result back from its file.
fn submit(material: &KeyMaterial, key: PublicParts, witness: &[i8], trick: Trick) -> Result<PublicKey, Error> {
    let proof = with_kernels!(|kernels| cheat(kernels, material, &key, witness, trick));
    UnprovenKey::from_bytes(&UnprovenKey::new(key, Some(proof)).to_cbor())?.verify()
}

fn cheat(kernels: impl Kernels, material: &KeyMaterial, key: &PublicParts, witness: &[i8], trick: Trick) -> Vec<u8> {
    let shape = Shape::new(&key.spec);
    let mut prover = Prover::new(kernels, material, key, witness, Purpose::Key, &[3; 32].into());
    if trick == Trick::HighDegree {
        let mut rows = Table::zeroed(ROW_LEN + 1, shape.rows());
        (0..ROW_LEN).for_each(|k| rows[k].copy_from_slice(&prover.rows[k]));
        rows[ROW_LEN][shape.quotient_mask(0, 0)] = Fp::ONE;
        prover.rows = rows;
    }
    let tree = prover.commit();
    prover.pin_degree();
    let equations = prover.fold(key);
    let mut z = match trick {
        Trick::WrapCarries => wrapped_digits(shape, &equations, witness),
        _ => carry_digits(shape, &equations.carries(kernels, witness)).to_vec(),
    };
    if trick == Trick::UnusedDigit {
        z[shape.digits() - 1] = Fp(2);
    }
    prover.pad_carries(&z);
    let beta = Transcript::clone(&prover.transcript).linear_challenge(&prover.proof.padded_carries);
    let sums = prover.sum(&equations);
    if trick == Trick::PatchSum {
        for (remainder, beta) in prover.proof.remainders.chunks_mut(PACKING).zip(beta.chunks(shape.equations())) {
            remainder[0] = equations.target(beta) * Fp(PACKING as u32).inverse();
        }
    }
    prover.divide(&sums);
    if trick == Trick::HighDegree {
        prover.proof.quotients[ROW_LEN] += Fp::ONE;
    }
    prover.open(&tree)
}

/// There are as many carries as equations, so modulo p Gauss's elimination solves for them, whatever the witness.
fn wrapped_digits(shape: Shape, equations: &Equations, witness: &[i8]) -> Vec<Fp> {
    let count = shape.equations();
    let differences = equations.folded.differences(Portable, witness);
    // Each row holds the factors of the carries, and then what they must add up to.
    let mut rows = vec![vec![Fp::ZERO; count + 1]; count];
    for (j, row) in rows.iter_mut().enumerate() {
        for term in equations.lattice.carry_terms(j) {
            row[term.carry] = Fp::from_signed(term.factor);
        }
        row[count] = Fp::from_signed(-differences[j]);
    }
    for j in 0..count {
        let inverse = rows[j][j].inverse();
        let pivot: Vec<_> = rows[j].iter().map(|&value| value * inverse).collect();
        for row in &mut rows {
            *row = row.iter().zip(&pivot).map(|(&value, &above)| value - row[j] * above).collect();
        }
        assert_eq!(pivot[j], Fp::ONE);
        rows[j] = pivot;
    }
    let mut z = vec![Fp::ZERO; shape.digits()];
    for (j, row) in rows.iter().enumerate() {
        z[j * shape.sizes.carry_digits] = row[count];
    }
    z
}

fn bytes_of_halves(key: &PublicParts) -> Vec<Vec<u8>> {
    key.halves.iter().map(|half| half.bytes.clone()).collect()
}

/// The honest ring key, with its first entry modulo q_k changed by `edit`.
fn edited_ring_key(material: &KeyMaterial, k: usize, edit: impl FnOnce(u32) -> u32) -> PublicParts {
    let mut halves = bytes_of_halves(&material.passive_parts());
    let entries = halves[0].as_chunks_mut().0;
    let entry = &mut entries[k * entries.len() / PRIMES.len()];
    *entry = edit(u32::from_le_bytes(*entry)).to_le_bytes();
    PublicParts::new(material.spec.clone(), halves, None)
}

fn failed(check: ProofCheck) -> Option<Error> {
    Some(Refusal::Proof(check).into())
}

#[test]
fn extreme_witnesses_verify() {
    on_each_backend(|| {
        for suite in [Suite::Swoosh, Suite::Ring8k, Suite::Ring16k] {
            let material = material(suite, Sides::Both);
            for value in [1, -1, 0] {
                let witness = vec![value; material.witness().len()];
                assert_eq!(submit(&material, material.public_parts(&witness), &witness, Trick::None).err(), None);
            }
        }
    });
}

#[test]
fn a_coefficient_of_two() {
    for suite in [Suite::Swoosh, Suite::Ring8k, Suite::Ring16k] {
        let material = material(suite, Sides::Both);
        let len = material.witness().len();
        for (position, value) in [(0, 2), (len / 2 - 1, -2), (len - 1, 2)] {
            let mut witness = material.witness();
            witness[position] = value;
            let key = material.public_parts(&witness);
            assert_eq!(submit(&material, key, &witness, Trick::None).err(), failed(ProofCheck::Tree));
        }
    }
}

#[test]
fn a_ring_key_that_is_wrong_modulo_one_prime() {
    for suite in RINGS {
        let material = material(suite, Sides::Both);
        for (k, prime) in PRIMES.into_iter().enumerate() {
            let key = || edited_ring_key(&material, k, |entry| prime.add(entry, 1));
            let verdict = |trick| submit(&material, key(), &material.witness(), trick).err();
            assert_eq!(verdict(Trick::None), failed(ProofCheck::Sum));
            assert_eq!(verdict(Trick::PatchSum), failed(ProofCheck::Tree));
            assert_eq!(verdict(Trick::WrapCarries), failed(ProofCheck::Tree));
        }
    }
}

#[test]
fn a_ring_entry_plus_its_prime() {
    for suite in RINGS {
        let material = material(suite, Sides::Both);
        let key = edited_ring_key(&material, 4, |entry| entry + PRIMES[4].q);
        let verdict = submit(&material, key, &material.witness(), Trick::None);
        assert_eq!(verdict.err(), Some(Malformed::ValueOutOfRange.into()));
    }
}

#[test]
fn a_witness_that_does_not_give_the_key() {
    on_each_backend(|| {
        let material = material(Suite::Swoosh, Sides::Right);
        let mut witness = material.witness();
        witness[100] = i8::from(witness[100] == 0);
        let verdict = |trick| submit(&material, material.passive_parts(), &witness, trick).err();
        assert_eq!(verdict(Trick::None), failed(ProofCheck::Sum));
        assert_eq!(verdict(Trick::PatchSum), failed(ProofCheck::Tree));
        assert_eq!(verdict(Trick::WrapCarries), failed(ProofCheck::Tree));
    });
}

#[test]
fn a_row_of_high_degree_or_an_unused_digit_of_two() {
    for suite in [Suite::Swoosh, Suite::Ring8k, Suite::Ring16k] {
        let material = material(suite, Sides::Left);
        for trick in [Trick::HighDegree, Trick::UnusedDigit] {
            let verdict = submit(&material, material.passive_parts(), &material.witness(), trick);
            assert_eq!(verdict.err(), failed(ProofCheck::Tree));
        }
    }
}

#[test]
fn a_key_value_plus_q() {
    let material = material(Suite::Swoosh, Sides::Left);
    let mut halves = bytes_of_halves(&material.passive_parts());
    let shifted = encode(&[&decode(&halves[0][..27])[0] + &*Q]);
    halves[0][..27].copy_from_slice(&shifted);
    let key = PublicParts::new(material.spec.clone(), halves, None);
    assert_eq!(submit(&material, key, &material.witness(), Trick::None).err(), Some(Malformed::ValueOutOfRange.into()));
}

#[test]
fn an_x25519_value_of_low_order() {
    let material = material(Suite::SwooshX25519, Sides::Left);
    let peer = spec("peer", Suite::SwooshX25519, Sides::Right).secret_key(&[1; 32].into());
    // 0, 1, and 0 with the unused top bit set.
    for point in [[0; 32], from_fn(|i| u8::from(i == 0)), from_fn(|i| u8::from(i == 31) << 7)] {
        let key = || PublicParts::new(material.spec.clone(), bytes_of_halves(&material.passive_parts()), Some(point));
        let refused = Some(Refusal::LowOrderX25519.into());
        assert_eq!(submit(&material, key(), &material.witness(), Trick::None).err(), refused);
        assert_eq!(peer.derive(&hazmat::dangerously_skip_proof(UnprovenKey::new(key(), None))).err(), refused);
    }
}

static HONEST: LazyLock<(SecretKey, PublicKey)> =
    LazyLock::new(|| spec("honest", Suite::Swoosh, Sides::Left).generate_with(&[4; 32].into(), &[5; 32].into()));

fn with_proof(edit: impl FnOnce(&mut Vec<u8>)) -> Option<Error> {
    let mut proof = HONEST.1.0.proof().unwrap().to_vec();
    edit(&mut proof);
    UnprovenKey { proof: Some(proof.into()), ..HONEST.1.0.clone() }.verify().err()
}

#[test]
fn a_proof_of_something_else() {
    let (secret, public) = &*HONEST;
    let proof = public.0.proof().unwrap();
    let renamed = PublicParts::new(spec("other", Suite::Swoosh, Sides::Left), bytes_of_halves(&public.0.parts), None);
    assert!(matches!(UnprovenKey::new(renamed, Some(proof.into())).verify(), Err(Error::Refused(Refusal::Proof(_)))));

    let signature = secret.sign_with(b"", &[5; 32].into());
    assert_eq!(public.verify_signature(b"", &signature), Ok(()));
    assert!(matches!(public.verify_signature(b"\0", &signature), Err(Error::Refused(Refusal::Signature(_)))));
    assert!(matches!(public.verify_signature(b"", proof), Err(Error::Refused(Refusal::Signature(_)))));
    assert!(matches!(with_proof(|proof| *proof = signature), Some(Error::Refused(Refusal::Proof(_)))));
}

/// The length of each part of a proof for one side, up to the siblings.
const PARTS: [usize; 8] = [1, 32, 4 * 32 * 153, 4 * 256, 4 * 5 * 128, 4 * 5 * 329, 32, 4 * 145];

#[test]
fn a_bad_encoding() {
    let first_value = PARTS[..7].iter().sum::<usize>();
    let add_p = |proof: &mut Vec<u8>| {
        let word = proof[first_value..].first_chunk_mut().unwrap();
        *word = (u32::from_le_bytes(*word) + P).to_le_bytes();
    };
    assert_eq!(with_proof(|_| ()), None);
    let edits: [&dyn Fn(&mut _); _] = [
        &|proof: &mut Vec<u8>| proof[0] = 2,
        &|proof| proof.truncate(proof.len() - 32),
        &|proof| proof.truncate(1000),
        &|proof| proof.clear(),
        &|proof| proof.push(0),
        &|proof| proof.extend([0; 32]),
        &add_p,
    ];
    for edit in edits {
        assert_eq!(with_proof(edit), failed(ProofCheck::Encoding));
    }
}

#[test]
fn a_flipped_bit_in_any_part() {
    let mut lengths = [&PARTS[..], &PARTS[6..].repeat(24)].concat();
    lengths.push(HONEST.1.0.proof().unwrap().len() - lengths.iter().sum::<usize>());
    let mut start = 0;
    for len in lengths {
        for position in [start, start + len / 2, start + len - 1] {
            assert!(with_proof(|proof| proof[position] ^= 1).is_some(), "byte {position}");
        }
        start += len;
    }
}
