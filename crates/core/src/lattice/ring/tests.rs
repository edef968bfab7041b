//! The ring's own values in `tests/ring-vectors.json`, and the parts that no honest exchange reaches.

use std::array::from_fn;
use std::cell::Cell;

use bytemuck::{Zeroable, cast_slice};
use num_bigint::BigUint;
use swoosh_base::xof::XofReader;

use super::primes::NON_RESIDUES;
use super::*;
use crate::backend::Portable;
use crate::testing::vectors::{RING_VECTORS, assert_sha256, assert_starts, list, secret_key};
use crate::testing::{Rng, on_each_backend};
use swoosh_base::xof::Xof128;

fn q() -> BigUint {
    PRIMES.iter().map(|prime| BigUint::from(prime.q)).product()
}

fn written(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The integer below q with these residues, by the Chinese remainder theorem.
fn from_residues(residues: [u32; PRIME_COUNT]) -> BigUint {
    let term = |(residue, prime): (u32, crate::prime::Prime)| {
        let others = q() / prime.q;
        others.modinv(&prime.q.into()).unwrap() * others * residue
    };
    residues.into_iter().zip(PRIMES).map(term).sum::<BigUint>() % q()
}

/// The bit of each of at most 256 values.
fn rounded(values: &[[u32; PRIME_COUNT]]) -> Vec<bool> {
    let mut v = KeyResidues::zeroed();
    for (c, residues) in values.iter().enumerate() {
        for k in 0..PRIME_COUNT {
            v[k][c] = Coefficient(residues[k]);
        }
    }
    let key = with_kernels!(|kernels| rounding::round(kernels, &mut v));
    (0..values.len()).map(|c| key[c / 8] >> (c % 8) & 1 == 1).collect()
}

#[test]
fn the_primes_are_as_defined() {
    let is_prime = |x: &u32| (2..=x.isqrt()).all(|divisor| !x.is_multiple_of(divisor));
    let largest = (1..1 << 15).rev().map(|i| (i << 16) + 1).filter(is_prime).take(PRIME_COUNT);
    assert!(largest.eq(PRIMES.map(|prime| prime.q)));
    for (prime, expected) in PRIMES.into_iter().zip(NON_RESIDUES) {
        assert_eq!((2..).find(|&g| prime.pow(g, prime.q / 2) != 1), Some(expected));
    }
}

/// The process keeps its tables once for all backends, so here each backend makes its own.
#[test]
fn the_transform_and_the_generator_match_the_vectors() {
    on_each_backend(|| {
        for expected in list(&RING_VECTORS["rings"]) {
            let degree = expected["n"].as_u64().unwrap() as usize;
            let mut ramps = Vec::new();
            let mut generator = Vec::new();
            with_kernels!(|kernels| {
                for (k, prime) in PRIMES.into_iter().enumerate() {
                    let mut ramp: Vec<_> = (0..degree as u32).collect();
                    kernels.prime_ntt(prime, &mut ramp, RootTable::new(kernels, k, degree).roots());
                    ramps.extend(ramp);
                    generator.extend_from_slice(cast_slice(&sampling::generator(kernels, k, degree)));
                }
            });
            assert_starts(&ramps, &expected["ntt_of_0_to_n_starts"]);
            assert_sha256(&written(&ramps), &expected["ntt_of_0_to_n_sha256"]);
            assert_starts(&generator, &expected["a_starts"]);
            assert_sha256(&written(&generator), &expected["a_sha256"]);
            assert!(!generator.contains(&0));
        }
    });
}

#[test]
fn offsets_and_products_match_the_vectors() {
    on_each_backend(|| {
        for expected in list(&RING_VECTORS["pairs"]) {
            let [own, peer] = [0, 1].map(|i| secret_key(expected["ids"][i].as_str().unwrap()));
            assert!(own.id() < peer.id());
            let pair = [&own, &peer].map(|key| *key.fingerprint().as_bytes());
            let witness = own.material.witness();
            let ring = Ring::new(witness.len() / 2);
            let b = &peer.material.passive_parts().halves[0].bytes;
            with_kernels!(|kernels| {
                let offset = sampling::offset(kernels, &pair);
                assert_sha256(&written(cast_slice(&offset)), &expected["offset_sha256"]);
                let v = ring.noisy_product(kernels, &ring.entries_of(kernels, &witness[..ring.degree]), b, &pair);
                let values = (0..KEY_BITS).map(|c| from_residues(from_fn(|k| v[0][k][c].0)));
                assert_starts(values, &expected["v_starts_for_the_first_id"]);
            });
        }
    });
}

#[test]
fn rounding_matches_the_vectors() {
    on_each_backend(|| {
        for case in list(&RING_VECTORS["rounding"]) {
            let residues = from_fn(|k| case["residues"][k].as_u64().unwrap() as u32);
            assert_eq!(from_residues(residues).to_string(), case["v"]);
            assert_eq!(rounded(&[residues]), [case["bit"] == 1], "{case}");
        }
    });
}

/// Every power of two and every place of the mixed radix away from both edges, so that a slip in any one digit shows.
#[test]
fn rounding_at_both_edges() {
    let q = q();
    let places = (0..PRIME_COUNT).map(|k| PRIMES[..k].iter().map(|prime| BigUint::from(prime.q)).product());
    let steps: Vec<BigUint> = (0..152).map(|bit| BigUint::from(1u8) << bit).chain(places).collect();
    let rng = &mut Rng::new(1);
    let mut values: Vec<_> = (0..2000).map(|_| BigUint::from_bytes_le(&rng.bytes(24)) % &q).collect();
    for edge in [&q / 4u8, &q * 3u8 / 4u8] {
        values.extend(steps.iter().flat_map(|step| [&edge + step, &edge - step, &edge + 1u8 - step]));
    }
    on_each_backend(|| {
        for values in values.chunks(KEY_BITS) {
            let residues_of = |v: &BigUint| PRIMES.map(|prime| u32::try_from(v % prime.q).unwrap());
            let expected: Vec<_> = values.iter().map(|v| q <= v * 4u8 && v * 4u8 <= &q * 3u8).collect();
            assert_eq!(rounded(&values.iter().map(residues_of).collect::<Vec<_>>()), expected);
        }
    });
}

#[test]
fn drawing_skips_the_prime_and_stops_after_the_last_value() {
    let prime = PRIMES[4];
    on_each_backend(|| {
        for skipped_at in 0..70 {
            let expected: Vec<u32> = (0..70).map(|i| prime.q - 1 - i).collect();
            let mut words: Vec<u32> = expected.iter().map(|value| value | (value % 2) << 31).collect();
            words.splice(skipped_at..skipped_at, [prime.q, u32::MAX]);
            words.push(7);
            let bytes = written(&words);

            let mut out = [0; 70];
            let mut stream = bytes.as_chunks().0;
            with_kernels!(|kernels| {
                assert_eq!(sampling::below(kernels, &mut &stream[..71], prime, &mut out), None);
                assert_eq!(sampling::below(kernels, &mut stream, prime, &mut out), Some(()));
            });
            assert_eq!(out[..], expected);
            assert_eq!(stream, [7u32.to_le_bytes()]);
        }
    });
}

#[test]
fn a_stream_that_runs_out_is_drawn_again_at_greater_length() {
    let xof = Xof128::new("test");
    let mut expected = [0; 400];
    xof.reader(&[&[2]]).read(&mut expected);
    let drawn = Cell::new(false);
    sampling::draw_from_each(Portable, &xof, 2, &[1, 2], 1, |i, stream| {
        drawn.set(i == 1 && stream.get(..100)?.as_flattened() == expected);
        Some(())
    });
    assert!(drawn.get());
}
