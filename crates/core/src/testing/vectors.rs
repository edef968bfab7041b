//! Every value of `tests/vectors.json` and `tests/ring-vectors.json`, which come from independent models of the
//! specification. The steps inside a proof are checked in `proof::tests`, and the matrix and the rings beside their code.

use std::fmt::Display;
use std::sync::LazyLock;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{on_each_backend, reference, spec};
use crate::backend::with_kernels;
use crate::lattice::paper::elements::Coefficients;
use crate::lattice::{Half, paper};
use crate::{Entropy, KeySpec, SecretKey, Seed, UnprovenKey, hazmat};

pub(crate) static VECTORS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../tests/vectors.json")).unwrap());

pub(crate) static RING_VECTORS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../tests/ring-vectors.json")).unwrap());

/// The cases under `name` in both files.
pub(crate) fn of_all_suites(name: &str) -> impl Iterator<Item = &'static Value> {
    list(&VECTORS[name]).iter().chain(list(&RING_VECTORS[name]))
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().filter(|list| !list.is_empty()).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub(crate) fn assert_hex(bytes: &[u8], expected: &Value) {
    assert_eq!(base16ct::lower::encode_string(bytes), text(expected));
}

#[track_caller]
pub(crate) fn assert_sha256(bytes: &[u8], expected: &Value) {
    assert_hex(&Sha256::digest(bytes), expected);
}

/// Large numbers stand in the file as strings.
#[track_caller]
pub(crate) fn assert_starts(values: impl IntoIterator<Item = impl Display>, expected: &Value) {
    let expected: Vec<_> = list(expected).iter().map(|value| value.to_string().replace('"', "")).collect();
    assert_eq!(values.into_iter().take(expected.len()).map(|value| value.to_string()).collect::<Vec<_>>(), expected);
}

pub(crate) fn inputs(key: &Value) -> (KeySpec, Seed, Entropy) {
    let bytes = |name| <[u8; 32]>::try_from(base16ct::lower::decode_vec(text(&key[name])).unwrap()).unwrap();
    let sides = key["sides"].as_str().unwrap_or("both").parse().unwrap();
    let spec = spec(text(&key["id"]), text(&key["suite"]).parse().unwrap(), sides);
    (spec, bytes("seed").into(), bytes("entropy").into())
}

pub(crate) fn secret_key(id: &str) -> SecretKey {
    let (spec, seed, _) = inputs(of_all_suites("keys").find(|key| key["id"] == id).unwrap());
    spec.secret_key(&seed)
}

#[test]
fn ntt() {
    on_each_backend(|| {
        let ramp = reference::encode(&(0..256).map(reference::signed).collect::<Vec<_>>());
        let bytes = with_kernels!(|kernels| Coefficients::unpack(kernels, &ramp).into_ntt().pack());
        assert_starts(reference::decode(&bytes), &VECTORS["ring"]["ntt_of_0_to_255_starts"]);
        assert_sha256(&bytes, &VECTORS["ring"]["ntt_of_0_to_255_sha256"]);
    });
}

#[test]
fn keys_proofs_and_signatures() {
    on_each_backend(|| {
        for expected in of_all_suites("keys") {
            let (spec, seed, entropy) = inputs(expected);
            let (secret, public) = spec.generate_with(&seed, &entropy);
            assert_hex(secret.material.noise_key(), &expected["noise_key"]);
            assert_starts(secret.material.witness().iter(), &expected["witness_starts"]);
            for half in Half::ALL {
                let digest = match half {
                    Half::Ring => &expected["ring_sha256"],
                    _ => &expected["halves_sha256"][half.field_name()],
                };
                match public.0.parts.half(half) {
                    Some(half) => assert_sha256(&half.bytes, digest),
                    None => assert!(digest.is_null()),
                }
            }
            assert_hex(public.fingerprint().as_bytes(), &expected["fingerprint"]);
            assert_sha256(&secret.to_cbor(), &expected["secret_file_sha256"]);
            assert_eq!(public.0.proof().unwrap().len(), expected["proof_bytes"]);
            assert_sha256(public.0.proof().unwrap(), &expected["proof_sha256"]);
            assert_sha256(&public.to_cbor(), &expected["public_file_sha256"]);

            let message = text(&expected["message"]).as_bytes();
            let signature = secret.sign_with(message, &entropy);
            assert_sha256(&signature, &expected["signature_sha256"]);

            let verified = UnprovenKey::from_bytes(&public.to_cbor()).unwrap().verify().unwrap();
            assert_eq!(verified.verify_signature(message, &signature), Ok(()));
        }
    });
}

#[test]
fn pairs() {
    on_each_backend(|| {
        for expected in of_all_suites("pairs") {
            let mut keys = [0, 1].map(|i| secret_key(text(&expected["ids"][i])));
            if let Some(plays_left) = expected["plays_left"].as_str() {
                keys.sort_by_key(|key| key.id().as_str() != plays_left);
                let pair = keys.each_ref().map(|key| *key.fingerprint().as_bytes());
                let offset = with_kernels!(|kernels| paper::offset(kernels, &pair).pack());
                assert_sha256(&offset, &expected["offset_sha256"]);
            }

            for (own, peer) in [(&keys[0], &keys[1]), (&keys[1], &keys[0])] {
                let shared = own.derive(&hazmat::dangerously_skip_proof(hazmat::passive_public_key(peer))).unwrap();
                assert_hex(hazmat::raw_k(&shared), &expected["k"]);
                for output in list(&expected["outputs"]) {
                    let length = output["length"].as_u64().unwrap() as usize;
                    let key = shared.key(text(&output["context"]).as_bytes(), length).unwrap();
                    assert_hex(key.as_bytes(), &output["output"]);
                }
            }
        }
    });
}

/// The invalid files are large and not part of the repository. `proof::dishonest` makes a key with each of their faults.
#[test]
fn invalid_files_where_present() {
    use std::io::Write;

    use crate::{Error, KeyFile, Malformed, Refusal};

    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/vectors");
    if !folder.exists() {
        return writeln!(std::io::stderr(), "SKIPPED: no shared/vectors beside the repository").unwrap();
    }
    on_each_backend(|| {
        let paper = list(&VECTORS["invalid"]).iter().map(|case| (folder.clone(), case));
        let ring = list(&RING_VECTORS["invalid"]).iter().map(|case| (folder.join("ring"), case));
        for (folder, case) in paper.chain(ring) {
            let error = match KeyFile::from_bytes(&std::fs::read(folder.join(text(&case["file"]))).unwrap()) {
                Ok(KeyFile::Public(key)) => key.verify().expect_err(text(&case["file"])),
                other => other.unwrap_err(),
            };
            if let Some(expected) = case["caught_only_by"].as_str() {
                let check = match error {
                    Error::Refused(Refusal::Proof(check)) => format!("{check:?}").to_lowercase(),
                    Error::Malformed(Malformed::ValueOutOfRange) => "encoding".into(),
                    other => panic!("{case}: {other}"),
                };
                assert_eq!(check, expected, "{case}");
            }
        }
    });
}
