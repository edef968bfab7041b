//! KEM files, and bare keys and ciphertexts of every scheme. Whatever is read must be usable.

#![no_main]

use swoosh_kem::{Ciphertext, KemFile, Kind, PublicKey, Scheme, SecretKey};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match data {
        // No file starts with this byte. The rest is repeated to fill the scheme's keys and ciphertext.
        [0xfc, scheme, rest @ ..] if !rest.is_empty() => {
            if let Some(&scheme) = Scheme::ALL.get(usize::from(*scheme)) {
                use_bare(scheme, rest);
            }
        }
        _ => match KemFile::from_bytes(data) {
            Ok(file) => assert_eq!(to_cbor(&KemFile::from_bytes(&to_cbor(&file)).unwrap()), to_cbor(&file)),
            Err(error) => assert!(!error.to_string().contains(char::is_control)),
        },
    }
});

fn use_bare(scheme: Scheme, pattern: &[u8]) {
    let mut stream = pattern.iter().copied().cycle();
    let [secret, ciphertext, public] = [Kind::SecretKey, Kind::Ciphertext, Kind::PublicKey]
        .map(|kind| stream.by_ref().take(scheme.len_of(kind)).collect::<Vec<_>>());
    let ciphertext = Ciphertext::from_raw(scheme, &ciphertext).unwrap();
    // Few strings are a valid key of ML-KEM or SMAUG-T.
    let secret = SecretKey::from_raw(scheme, &secret).unwrap_or_else(|_| scheme.generate().unwrap().0);
    assert_eq!(secret.decapsulate(&ciphertext).unwrap().as_bytes().len(), scheme.shared_secret_len());
    if let Ok(public) = PublicKey::from_raw(scheme, &public) {
        assert_eq!(public.encapsulate().unwrap().0.as_raw().len(), scheme.len_of(Kind::Ciphertext));
    }
}

fn to_cbor(file: &KemFile) -> Vec<u8> {
    match file {
        KemFile::SecretKey(key) => key.to_cbor().to_vec(),
        KemFile::PublicKey(key) => key.to_cbor(),
        KemFile::Ciphertext(ciphertext) => ciphertext.to_cbor(),
        other => unimplemented!("{other:?}"),
    }
}
