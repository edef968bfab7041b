//! The known answers for version 2, which another implementation made.

use base16ct::lower::{decode_vec, encode_string as hex};
use serde_json::Value;
use swoosh_base::Wiped;
use swoosh_core::{PublicKey, SecretKey};

use super::{plaintext, spec};
use crate::header::Version;
use crate::keys::{FileSecret, Pairing, sha256};
use crate::{Decryptor, Encryptor, Form};

/// The entropy of the proofs in the key files that the vectors embed: the bytes 0xe0 to 0xff.
fn entropy() -> [u8; 32] {
    std::array::from_fn(|index| 0xe0 + index as u8)
}

fn bytes(digits: &Value) -> [u8; 32] {
    decode_vec(digits.as_str().unwrap()).unwrap().try_into().unwrap()
}

fn key_pair(vectors: &Value, id: &str) -> (SecretKey, PublicKey) {
    let suite = vectors["suite"].as_str().unwrap().parse().unwrap();
    spec(id, suite).generate_with(&bytes(&vectors["seeds"][id]).into(), &entropy().into())
}

#[test]
fn every_file_and_tag_key_is_as_the_vectors_have_it() {
    let vectors: Value = serde_json::from_str(include_str!("../../tests/vectors.json")).unwrap();
    let (sender, sender_public) = key_pair(&vectors, vectors["sender"].as_str().unwrap());
    let secret = FileSecret(Wiped::copy_of(&bytes(&vectors["secret"])));
    let mut files_checked = 0;

    for case in vectors["cases"].as_array().unwrap() {
        let ids = case["recipients"].as_array().unwrap().iter().map(|id| id.as_str().unwrap());
        let mut recipients: Vec<_> = ids.map(|id| key_pair(&vectors, id)).collect();
        let ephemeral = || (!case["ephemeral_key"].is_null()).then(|| key_pair(&vectors, "heidi"));

        for expected in case["files"].as_array().unwrap() {
            let mut encryptor = match ephemeral() {
                Some(key) => Encryptor::with_ephemeral_key(&sender, key),
                None => Encryptor::new(&sender),
            };
            if !case["sender_key"].is_null() {
                encryptor.embed_key(&sender_public).unwrap();
            }
            for (_, public) in &recipients {
                encryptor.add_recipient(public).unwrap();
            }
            let plaintext = plaintext(expected["plaintext_bytes"].as_u64().unwrap() as usize);
            let mut writer = encryptor.start_with(&bytes(&vectors["salt"]), &secret, Vec::new(), Form::Binary).unwrap();
            writer.copy_from(&*plaintext).unwrap();
            let file = writer.finish().unwrap();
            assert_eq!(file.len(), expected["file_bytes"]);
            assert_eq!(hex(&sha256(&file)), expected["file_sha256"]);

            let Version::Two(details) = Decryptor::new(&*file).unwrap().header().version.clone() else { panic!() };
            assert_eq!(hex(&details.hash), case["header_sha256"]);

            recipients.sort_by_key(|(key, _)| key.fingerprint());
            for (slot, (recipient, _)) in recipients.iter().enumerate() {
                let pairing = match recipient.derive(&sender_public) {
                    Ok(with_sender) => {
                        let with_ephemeral_key = ephemeral().map(|(_, public)| recipient.derive(&public).unwrap());
                        Pairing::Peer { with_sender, with_ephemeral_key }
                    }
                    Err(_) => Pairing::Own(recipient),
                };
                assert_eq!(hex(&pairing.slot_keys(&details.binding).1.0), case["tag_keys"][slot]);

                let mut output = Vec::new();
                let mut reader = Decryptor::new(&*file).unwrap().decrypt(recipient, &sender_public).unwrap();
                reader.copy_to(&mut output).unwrap();
                assert!(output == plaintext);
            }
            files_checked += 1;
        }
    }
    assert_eq!(files_checked, 7);
}
