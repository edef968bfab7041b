use std::array::from_fn;
use std::io::Write;

use std::path::Path;

use ::shake::{ExtendableOutput, Shake128, Shake256};
use chacha20::ChaCha20Rng;
use kem::{Ciphertext, Decapsulate, Decapsulator, Encapsulate, Generate, KeyExport, TryKeyInit};
use rand_core::{Rng, SeedableRng};
use serde_json::Value;
use sha3::{Digest, Sha3_256};
use swoosh_base::sponge::Sponge;

use super::encryption::decode;
use super::packing::{mask, pack, packed_len, unpack};
use super::product::{add, inner_product, inner_product_over, plain_toeplitz};
use super::sampling::{SECRET_STREAM_LEN, fixed_weight, matrix};
use super::shake::{SHAKE128, SHAKE256, shake_each};
use super::*;

fn rng() -> ChaCha20Rng {
    ChaCha20Rng::from_seed([7; 32])
}

fn random<const N: usize>(rng: &mut ChaCha20Rng) -> [u16; N] {
    from_fn(|_| rng.next_u32() as u16)
}

/// Reads the authors' known answers from beside the checkout, or returns `None` if their test must be skipped.
fn known_answers() -> Option<Value> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    match std::fs::read(shared.join("vectors/smaug-t.json")) {
        Ok(file) => Some(serde_json::from_slice(&file).unwrap()),
        Err(cause) => {
            let reason = format!("../shared/vectors/smaug-t.json cannot be read: {cause}");
            let is_required = std::env::var_os("CI").is_some() && shared.is_dir();
            assert!(!is_required, "CI is set and ../shared exists, but {reason}");
            writeln!(std::io::stderr(), "SKIPPED: the known answers of SMAUG-T: {reason}").unwrap();
            None
        }
    }
}

macro_rules! for_each_set {
    ($test:ident) => {
        [$test::<T128>(), $test::<T192>(), $test::<T256>(), $test::<Timer>()]
    };
}

#[test]
fn the_authors_known_answers_and_the_rejections() {
    fn check<P: ParameterSet>(set: &Value) {
        let bytes = |value: &Value| base16ct::mixed::decode_vec(value.as_str().unwrap()).unwrap();
        let cases = set["cases"].as_array().unwrap();
        let rejections = set["rejection"].as_array().unwrap();
        assert!(!cases.is_empty() && !rejections.is_empty());
        for case in cases {
            let [d, seed] = ["d", "seed"].map(|name| bytes(&case[name]).try_into().unwrap());
            let key = DecapsulationKey::<P>::from_seeds(&d, &seed);
            assert_eq!(key.to_bytes()[..], bytes(&case["sk"]));
            assert_eq!(key.encapsulation_key().to_bytes()[..], bytes(&case["pk"]));

            let public = EncapsulationKey::<P>::new_from_slice(&bytes(&case["pk"])).unwrap();
            let (ciphertext, secret) = public.encapsulate_message(bytes(&case["mu"])[..].try_into().unwrap());
            assert_eq!((ciphertext.to_vec(), secret.to_vec()), (bytes(&case["ct"]), bytes(&case["ss"])));
        }
        let honest = cases.iter().map(|case| (case, case));
        let rejected = rejections.iter().map(|entry| (&cases[entry["case"].as_u64().unwrap() as usize], entry));
        for (case, entry) in honest.chain(rejected) {
            let key = DecapsulationKey::<P>::new_from_slice(&bytes(&case["sk"])).unwrap();
            assert_eq!(key.decapsulate_slice(&bytes(&entry["ct"])).unwrap()[..], bytes(&entry["ss"]));
        }
    }

    let Some(answers) = known_answers() else { return };
    let sets = &answers["sets"];
    check::<T128>(&sets["SMAUG-T128"]);
    check::<T192>(&sets["SMAUG-T192"]);
    check::<T256>(&sets["SMAUG-T256"]);
    check::<Timer>(&sets["TiMER"]);
}

/// The digests come from this code, and stand in for the known answers where those are absent.
#[test]
fn a_seeded_run_has_its_pinned_digest() {
    fn run<P: ParameterSet>() -> String {
        let mut rng = rng();
        let mut digest = Sha3_256::new();
        for _ in 0..300 {
            let (secret, public) = P::generate_keypair_from_rng(&mut rng);
            let (mut ciphertext, sent) = public.encapsulate_with_rng(&mut rng);
            assert_eq!(secret.decapsulate(&ciphertext), sent);
            let position = rng.next_u32() as usize % ciphertext.len();
            ciphertext[position] ^= 1;
            for part in [&secret.to_bytes()[..], &ciphertext, &sent, &secret.decapsulate(&ciphertext)] {
                digest.update(part);
            }
        }
        base16ct::lower::encode_string(&digest.finalize()[..16])
    }
    assert_eq!(
        for_each_set!(run),
        [
            "8bbc7d2683379768c107b36980161c20",
            "58c3e3072356ea2d5e54eed3014f6dd4",
            "d878444ea9184c5c3b08d96386aa83ff",
            "42554b548849a4f34d043909bed8b659"
        ]
    );
}

#[test]
fn every_altered_byte_of_a_ciphertext_changes_the_secret() {
    fn check<P: ParameterSet>() {
        let (secret, public) = P::generate_keypair_from_rng(&mut rng());
        let (ciphertext, sent) = public.encapsulate_with_rng(&mut rng());
        for position in 0..ciphertext.len() {
            let mut altered: Ciphertext<P> = ciphertext.clone();
            altered[position] ^= 1 << (position % 8);
            assert_ne!(secret.decapsulate(&altered), sent, "{position}");
        }
    }
    for_each_set!(check);
}

/// Release 1.1.1 left three quarters of e at zero.
#[test]
fn every_equation_of_a_public_key_has_noise() {
    fn check<P: ParameterSet>() {
        let mut rng = rng();
        let mut noisy = vec![[0; DEGREE]; P::RANK];
        let mut sizes = [0.0; 4];
        for _ in 0..100 {
            let key = DecapsulationKey::<P>::generate_from_rng(&mut rng).to_bytes();
            let (s, rest) = key.split_at(P::RANK * packed_len(2));
            let s: Vec<_> = s.chunks(packed_len(2)).map(|s| unpack(2, s).map(|code| 1u16.wrapping_sub(code))).collect();
            let a = matrix::<P>(rest[32..64].try_into().unwrap());
            for (i, b) in rest[64..].chunks(packed_len(P::LOG_Q)).enumerate() {
                let e = add(&unpack(P::LOG_Q, b), &inner_product(&a[P::RANK * i..], &s));
                for (t, e) in e.into_iter().enumerate() {
                    let size = (e & mask(P::LOG_Q)).min(e.wrapping_neg() & mask(P::LOG_Q));
                    noisy[i][t] += u32::from(size != 0);
                    sizes[usize::from(size)] += 512.0 / (100 * P::RANK * DEGREE) as f64;
                }
            }
        }
        assert!(noisy.as_flattened().iter().all(|count| (40..85).contains(count)), "62.7 of 100 are expected");
        assert!(sizes.iter().zip([191.0, 247.0, 67.0, 7.0]).all(|(a, b)| (a - b).abs() < 4.0), "{sizes:?}");
    }
    for_each_set!(check);
}

#[test]
fn a_secret_key_with_a_wrong_code_or_weight_is_refused() {
    fn check<P: ParameterSet>() {
        let key = DecapsulationKey::<P>::generate_from_rng(&mut rng()).to_bytes();
        for t in 0..P::RANK * DEGREE {
            let old = key[t / 4] >> (2 * (t % 4)) & 3;
            for new in 0..4 {
                let mut altered = key.clone();
                altered[t / 4] ^= (old ^ new) << (2 * (t % 4));
                let keeps_weight = new != 3 && (new == 1) == (old == 1);
                assert_eq!(DecapsulationKey::<P>::new(&altered).is_ok(), keeps_weight);
            }
        }
    }
    for_each_set!(check);
}

#[test]
fn an_attempt_uses_its_spares_in_order_and_ends_with_them() {
    // The word 0 is biased wherever m does not divide 2¹⁶, as for t = 1 to 127. The word 0xffff never is.
    let with_biased_words = |count: usize| {
        let mut stream = [0xff; SECRET_STREAM_LEN];
        stream[2..][..2 * count].fill(0);
        stream
    };
    let expected = fixed_weight(70, &with_biased_words(0)).unwrap();
    assert_eq!(expected, from_fn(|t| u16::from(t < 70)));
    assert_eq!(fixed_weight(70, &with_biased_words(52)), Some(expected));
    assert_eq!(fixed_weight(70, &with_biased_words(53)), None);

    let mut one_biased_spare = with_biased_words(52);
    one_biased_spare[2 * DEGREE..][..2].fill(0);
    assert_eq!(fixed_weight(70, &one_biased_spare), None);
}

#[test]
fn every_value_decodes_as_specified() {
    for value in 0..512 {
        assert_eq!(decode::<T192>(&[value; DEGREE])[0] & 1 == 1, (128..384).contains(&value));
    }
    for (alpha, beta) in (0..256u16).flat_map(|alpha| (0..256u16).map(move |beta| (alpha, beta))) {
        let distance = alpha.abs_diff(128) + beta.abs_diff(128);
        let expected = distance < 128 || (distance == 128 && alpha < 128 && beta < 128);
        assert_eq!(decode::<Timer>(&from_fn(|t| if t < 128 { alpha } else { beta }))[0] & 1 == 1, expected);
    }
}

#[test]
fn packing_is_one_little_endian_stream() {
    for width in 2..=11 {
        let poly = random::<DEGREE>(&mut rng());
        let mut packed = vec![0; packed_len(width)];
        pack(width, &poly, &mut packed);
        assert!(
            (0..DEGREE * width).all(|n| u16::from(packed[n / 8] >> (n % 8) & 1) == poly[n / width] >> (n % width) & 1)
        );
        assert_eq!(unpack(width, &packed), poly.map(|value| value & mask(width)));
    }
}

#[test]
fn products_match_the_schoolbook() {
    let mut rng = rng();
    let single = |position| from_fn(|t| u16::from(t == position));
    let mut polys = vec![[0; DEGREE], [u16::MAX; DEGREE], single(0), single(63), single(128), single(255)];
    polys.extend((0..6).map(|_| random::<DEGREE>(&mut rng)));
    for (a, b) in polys.iter().flat_map(|a| polys.iter().map(move |b| (a, b))) {
        let mut wide = [0i64; 2 * DEGREE];
        for (i, j) in (0..DEGREE).flat_map(|i| (0..DEGREE).map(move |j| (i, j))) {
            wide[i + j] += i64::from(a[i]) * i64::from(b[j]);
        }
        let expected: Poly = from_fn(|t| (wide[t] - wide[t + DEGREE]) as u16);
        assert_eq!(inner_product([a], &[*b]), expected);
        assert_eq!(inner_product_over(plain_toeplitz, [a], &[*b]), expected);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_kernel_matches_its_plain_twin() {
    let Some(avx2) = swoosh_asm_x86::Avx2::detect() else {
        return writeln!(std::io::stderr(), "the Toeplitz kernel DID NOT RUN (this CPU lacks it)").unwrap();
    };
    let mut rng = rng();
    for _ in 0..200 {
        let diagonals = random(&mut rng);
        let vector = random(&mut rng);
        assert_eq!(avx2.toeplitz(&diagonals, &vector), plain_toeplitz(&diagonals, &vector));
    }
}

#[test]
fn batched_shake_matches_the_library() {
    fn check<const RATE: usize>(shake: &Sponge<RATE>, plain: fn(Vec<u8>, &mut [u8])) {
        for (count, len) in [(1, 8), (2, 13), (3, 136), (4, 168), (9, 352), (16, 648)] {
            let suffixes: Vec<_> = (0..count).map(|i| [i, 200]).collect();
            let mut expected = vec![0; suffixes.len() * len];
            for (suffix, out) in suffixes.iter().zip(expected.chunks_mut(len)) {
                plain([&[5; 32][..], suffix].concat(), out);
            }
            assert_eq!(shake_each(shake, &[5; 32], &suffixes, len)[..], expected);
        }
    }
    check(&SHAKE128, Shake128::digest_xof);
    check(&SHAKE256, Shake256::digest_xof);
}
