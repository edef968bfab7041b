//! What holds for every scheme: names, files, and bad bytes.

use chacha20::ChaCha20Rng;
use rand_core::{Rng, SeedableRng};
use swoosh_kem::Malformed;
use swoosh_kem::{Ciphertext, Error, KemFile, Kind, PublicKey, Scheme, SecretKey};

fn rng() -> ChaCha20Rng {
    ChaCha20Rng::from_seed([9; 32])
}

fn scheme(name: &str) -> Scheme {
    name.parse().unwrap()
}

#[test]
fn every_scheme_agrees_through_its_files_on_a_small_stack() {
    let exchange = || {
        for &scheme in Scheme::ALL {
            let (secret, public) = scheme.generate().unwrap();
            assert_eq!(SecretKey::from_bytes(secret.to_pem().as_bytes()).unwrap(), secret);
            let (ciphertext, sent) = PublicKey::from_bytes(&public.to_cbor()).unwrap().encapsulate().unwrap();
            let ciphertext = Ciphertext::from_bytes(ciphertext.to_pem().as_bytes()).unwrap();
            assert_eq!(secret.decapsulate(&ciphertext).unwrap(), sent, "{scheme}");
            assert_eq!(sent.as_bytes().len(), scheme.shared_secret_len());
            assert_ne!(public.encapsulate().unwrap().1, sent);
            assert_eq!(format!("{sent:?}"), "SharedSecret([redacted])");
            assert!(format!("{secret:?}").ends_with("bytes: [redacted] }"));
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(exchange).unwrap().join().unwrap();
}

#[test]
fn each_constant_is_the_scheme_of_its_name() {
    macro_rules! named {
        ($($constant:ident)*) => { [$((Scheme::$constant, stringify!($constant))),*] };
    }
    let constants = named!(
        ML_KEM_512 ML_KEM_768 ML_KEM_1024 SMAUG_T128 SMAUG_T192 SMAUG_T256 TIMER
        FRODOKEM_640_AES FRODOKEM_640_SHAKE FRODOKEM_976_AES FRODOKEM_976_SHAKE FRODOKEM_1344_AES FRODOKEM_1344_SHAKE
        SNTRUP653 SNTRUP761 SNTRUP857 SNTRUP953 SNTRUP1013 SNTRUP1277
    );
    for (constant, name) in constants {
        assert_eq!(constant, scheme(name));
    }
    assert_eq!(constants.map(|(constant, _)| constant), Scheme::ALL);
}

#[test]
fn names_are_read_loosely_and_broken_schemes_are_refused_with_the_reason() {
    for name in ["ML-KEM-768", "mlkem768", "ml_kem_768"] {
        assert_eq!(scheme(name).name(), "ml-kem-768");
    }
    for (name, reason) in
        [("SIDH", "2022"), ("sikep434", "2022"), ("Classic-McEliece-348864", "2026/1630"), ("mceliece", "2026/1984")]
    {
        assert!(name.parse::<Scheme>().unwrap_err().to_string().contains(reason), "{name}");
    }
    assert_eq!("ml-kem".parse::<Scheme>(), Err(Error::UnknownScheme("ml-kem".into())));
}

#[test]
fn any_bytes_of_the_right_length_are_used_or_refused_without_a_panic() {
    let mut rng = rng();
    for &scheme in Scheme::ALL {
        let (honest, _) = scheme.generate_with(&mut rng);
        for fill in [Some(0), Some(0xff), None] {
            let [secret, public, ciphertext] = [Kind::SecretKey, Kind::PublicKey, Kind::Ciphertext].map(|kind| {
                let mut bytes = vec![0; scheme.len_of(kind)];
                match fill {
                    Some(byte) => bytes.fill(byte),
                    None => rng.fill_bytes(&mut bytes),
                }
                bytes
            });
            let ciphertext = Ciphertext::from_raw(scheme, &ciphertext).unwrap();
            let mut secrets = vec![honest.decapsulate(&ciphertext).unwrap()];
            secrets.extend(SecretKey::from_raw(scheme, &secret).map(|key| key.decapsulate(&ciphertext).unwrap()));
            secrets.extend(PublicKey::from_raw(scheme, &public).map(|key| key.encapsulate_with(&mut rng).1));
            assert!(secrets.iter().all(|secret| secret.as_bytes().len() == scheme.shared_secret_len()));
        }
    }
}

#[test]
fn ml_kem_keys_get_the_checks_of_the_standard_and_may_be_seeds() {
    let scheme = scheme("ml-kem-768");
    let (secret, _) = scheme.generate_with(&mut rng());
    let mut seed = [0; 64];
    rng().fill_bytes(&mut seed);
    assert_eq!(SecretKey::from_raw(scheme, &seed).unwrap(), secret);

    let mut altered = secret.as_raw().to_vec();
    altered[2400 - 40] ^= 1;
    assert_eq!(SecretKey::from_raw(scheme, &altered), Err(Error::Invalid { scheme, kind: Kind::SecretKey }));
    assert_eq!(PublicKey::from_raw(scheme, &[0xff; 1184]), Err(Error::Invalid { scheme, kind: Kind::PublicKey }));
    assert_eq!(PublicKey::from_raw(scheme, &[0; 64]), Err(Error::Length { scheme, kind: Kind::PublicKey, found: 64 }));
}

#[test]
fn every_damaged_or_shortened_key_file_is_refused() {
    let (secret, public) = scheme("smaug-t128").generate_with(&mut rng());
    for file in [secret.to_cbor().to_vec(), public.to_cbor()] {
        for position in 0..file.len() {
            let mut altered = file.clone();
            altered[position] ^= 1 << (position % 8);
            assert!(KemFile::from_bytes(&altered).is_err(), "{position}");
            assert!(KemFile::from_bytes(&file[..position]).is_err(), "{position}");
        }
        assert_eq!(KemFile::from_bytes(&[&file[..], &[0]].concat()).unwrap_err(), Malformed::TrailingBytes.into());
    }
}

#[test]
fn a_file_of_another_kind_scheme_or_release_is_named() {
    let t128 = scheme("smaug-t128");
    let timer = scheme("timer");
    let (secret, public) = t128.generate_with(&mut rng());
    let other_kind = Error::OtherKind { found: Kind::SecretKey, expected: Kind::PublicKey };
    assert_eq!(PublicKey::from_bytes(&secret.to_cbor()), Err(other_kind));

    let (ciphertext, _) = timer.generate_with(&mut rng()).1.encapsulate_with(&mut rng());
    assert_eq!(secret.decapsulate(&ciphertext), Err(Error::OtherScheme { key: t128, ciphertext: timer }));

    let mut file = public.to_cbor();
    let release = file.windows(5).position(|window| window == b"1.2.0").unwrap();
    file[release..][..5].copy_from_slice(b"1.1.1");
    assert_eq!(PublicKey::from_bytes(&file), Err(Error::OtherRelease { scheme: t128, found: "1.1.1".into() }));
}
