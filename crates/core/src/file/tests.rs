//! Key files as other programs encode them, as people save them, and as they get damaged.

use std::sync::LazyLock;

use ciborium::Value;

use super::*;
use crate::lattice::paper::elements::VECTOR_BYTES;
use crate::lattice::ring::primes::PRIMES;
use crate::testing::{Rng, reference, spec};
use crate::{MAX_FILE_LEN, hazmat};

static KEY: LazyLock<SecretKey> =
    LazyLock::new(|| spec("alice", Suite::Swoosh, Sides::Left).secret_key(&[1; 32].into()));
static PUBLIC_FILE: LazyLock<Vec<u8>> = LazyLock::new(|| hazmat::passive_public_key(&KEY).to_cbor());

type Map = Vec<(Value, Value)>;

/// The file encoded again, without its tag, after `edit`.
fn edited(file: &[u8], edit: impl FnOnce(&mut Map)) -> Vec<u8> {
    let mut map = ciborium::from_reader::<Value, _>(file.strip_prefix(b"\xd9\xd9\xf7").unwrap_or(file))
        .unwrap()
        .into_map()
        .unwrap();
    edit(&mut map);
    let mut out = Vec::new();
    ciborium::into_writer(&Value::Map(map), &mut out).unwrap();
    out
}

fn with(file: &[u8], name: &str, value: impl Into<Value>) -> Vec<u8> {
    edited(file, |map| match map.iter_mut().find(|(key, _)| key.as_text() == Some(name)) {
        Some(entry) => entry.1 = value.into(),
        None => map.push((name.into(), value.into())),
    })
}

fn without(file: &[u8], name: &str) -> Vec<u8> {
    edited(file, |map| map.retain(|(key, _)| key.as_text() != Some(name)))
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, cause: Malformed) {
    assert_eq!(KeyFile::from_bytes(file.as_ref()).unwrap_err(), cause.into());
}

#[test]
fn any_well_formed_encoding_is_read() {
    let file = KEY.to_cbor();
    let bare = &file[3..];
    // The map has eight entries, and its first key is the four letters of "type".
    let encodings = [
        bare.to_vec(),
        edited(&file, |map| map.reverse()),
        [&[0xdb, 0, 0, 0, 0, 0, 0, 0xd9, 0xf7], bare].concat(),
        [&[0xb9, 0, 8], &bare[1..]].concat(),
        [&[0xbf], &bare[1..], &[0xff]].concat(),
        [&b"\xa8\x7f\x62ty\x62pe\xff"[..], &bare[6..]].concat(),
    ];
    for encoding in encodings {
        assert_eq!(SecretKey::from_bytes(&encoding).unwrap().to_cbor(), file);
    }
}

#[test]
fn pem_is_read_as_people_save_it() {
    let pem = KEY.to_pem();
    let lines: Vec<_> = pem.lines().collect();
    let utf16 =
        |encode: fn(u16) -> [u8; 2]| format!("\u{feff}{}", *pem).encode_utf16().flat_map(encode).collect::<Vec<_>>();
    let texts = [
        pem.replace('\n', "\r\n"),
        pem.replace('\n', "\r"),
        pem.replace('\n', " "),
        pem.replace('\n', " \t\n\u{a0}   "),
        format!("\u{feff}{}", pem.trim_end()),
        format!("{}\n{}\n{}", lines[0], lines[1..lines.len() - 1].concat(), lines[lines.len() - 1]),
        format!("Привет - here it is:\n```\n{}```\n-- \nA.", *pem),
        format!("{}-----BEGIN CERTIFICATE-----", *pem),
    ];
    let latin1 = [b"\xc9 voil\xe0\n", pem.as_bytes()].concat();
    for file in
        texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1])
    {
        assert_eq!(SecretKey::from_bytes(&file).unwrap(), *KEY);
    }
}

#[test]
fn a_wrong_file_is_named() {
    assert_refused("", Malformed::Empty);
    assert_refused("\u{feff} \r\n", Malformed::Empty);
    assert_refused("hello", Malformed::NotAKey);
    assert_refused("<!DOCTYPE html><title>Sign in</title>", Malformed::WebPage);
    assert_refused("ssh-ed25519 AAAA", Malformed::ForeignKey);
    assert_refused("-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----", Malformed::ForeignKey);
    assert_refused(KEY.to_pem().replace("SECRET", "PUBLIC"), Malformed::Label);
    assert_refused(KEY.to_pem().replace("END SWOOSH SECRET", "END SWOOSH PUBLIC"), Malformed::Label);
    assert_refused(KEY.to_pem().replace("2dn3", "2d?3"), Malformed::OutOfPlace { line: 2, column: 3, character: '?' });
    assert_refused(KEY.to_pem().replace("2dn3", "2d3"), Malformed::Base64);
    assert_refused(vec![0xa0; MAX_FILE_LEN + 1], Malformed::TooLarge);
    assert_eq!(UnprovenKey::from_bytes(&KEY.to_cbor()).unwrap_err(), Malformed::SecretKeyFound.into());
    assert_eq!(SecretKey::from_bytes(&PUBLIC_FILE).unwrap_err(), Malformed::PublicKeyFound.into());
}

#[test]
fn a_file_cut_anywhere_is_called_cut_short() {
    for file in [&KEY.to_cbor()[..], KEY.to_pem().trim_end().as_bytes(), &PUBLIC_FILE[..300]] {
        for len in 1..file.len() {
            assert_refused(&file[..len], Malformed::CutShort);
        }
    }
    assert_refused(&PUBLIC_FILE[..PUBLIC_FILE.len() - 1], Malformed::CutShort);
    assert_refused(&KEY.to_pem()[20..], Malformed::CutShort);
}

#[test]
fn each_fault_in_a_field_is_named() {
    let secret = &KEY.to_cbor()[..];
    let public = &PUBLIC_FILE[..];
    let invalid = |name: &str| Malformed::InvalidField(name.into());
    let nested = || Value::Array(vec![Value::Null]);
    for file in [secret, public] {
        assert_refused(with(file, "type", "other"), Malformed::UnknownType("other".into()));
        assert_refused(with(&with(file, "version", 2), "suite", nested()), Malformed::UnknownVersion(2));
        assert_refused(with(file, "version", "1"), invalid("version"));
        assert_refused(with(file, "suite", "swoosh-2"), Malformed::UnknownSuite("swoosh-2".into()));
        assert_refused(with(file, "id", "Alice"), invalid("id"));
        assert_refused(with(file, "id", Value::Tag(0, Box::new("alice".into()))), invalid("id"));
        assert_refused(with(file, "note", nested()), Malformed::UnknownField("note".into()));
        assert_refused(without(file, "id"), Malformed::MissingField("id"));
        assert_refused(edited(file, |map| map.push(map[3].clone())), Malformed::RepeatedField("id".into()));
        assert_refused(edited(file, |map| map[3].0 = b"id"[..].into()), Malformed::NotAKey);
        assert_refused([file, &[0]].concat(), Malformed::TrailingBytes);
        assert_refused([&file[..3], file].concat(), Malformed::NotAKey);
    }
    assert_refused(with(secret, "seed", &[1u8; 31][..]), invalid("seed"));
    assert_refused(with(secret, "seed", vec![Value::from(1); 32]), invalid("seed"));
    assert_refused(with(secret, "seed", &[0u8; 32][..]), Malformed::Damaged);
    assert_refused(with(secret, "sides", "up"), invalid("sides"));
    assert_refused(with(public, "left", &[0u8; 27][..]), invalid("left"));
    assert_refused(with(public, "proof", "text"), invalid("proof"));
    assert_refused(without(public, "left"), Malformed::MissingField("left or right"));
    assert_refused(with(public, "x25519", &[9u8; 32][..]), Malformed::StrayX25519);
    assert_refused(with(public, "suite", "swoosh-x25519"), Malformed::MissingField("x25519"));
}

#[test]
fn q_is_refused_at_every_position() {
    let q = reference::encode(std::slice::from_ref(&reference::Q));
    let mut file = PUBLIC_FILE.clone();
    for start in (PUBLIC_FILE.len() - VECTOR_BYTES..PUBLIC_FILE.len()).step_by(27) {
        file[start..start + 27].copy_from_slice(&q);
        assert_refused(&file, Malformed::ValueOutOfRange);
        file[start..start + 27].fill(0);
    }
}

#[test]
fn a_ring_key_has_its_own_field_and_both_sides() {
    let invalid = |name: &str| Malformed::InvalidField(name.into());
    for (suite, len, other_degree) in [(Suite::Ring8k, 20 * 8192, "ring-16k"), (Suite::Ring16k, 20 * 16_384, "ring-8k")]
    {
        let key = spec("alice", suite, Sides::Both).secret_key(&[1; 32].into());
        let public = &hazmat::passive_public_key(&key).to_cbor()[..];
        assert!(KeyFile::from_bytes(&with(public, "ring", vec![0u8; len])).is_ok());
        for wrong_len in [0, len - 4, len - 1, len + 1, len + 4] {
            assert_refused(with(public, "ring", vec![0u8; wrong_len]), invalid("ring"));
        }
        assert_refused(with(public, "suite", other_degree), invalid("ring"));
        assert_refused(without(public, "ring"), Malformed::MissingField("ring"));
        for field in ["left", "right"] {
            assert_refused(with(public, field, vec![0u8; VECTOR_BYTES]), Malformed::FieldOfAnotherSuite(field));
        }
        assert_refused(with(&PUBLIC_FILE, "ring", vec![0u8; len]), Malformed::FieldOfAnotherSuite("ring"));
        assert_refused(with(public, "suite", "ring"), Malformed::UnknownSuite("ring".into()));
        assert_refused(with(public, "x25519", &[9u8; 32][..]), Malformed::StrayX25519);

        for secret in [key.to_cbor().to_vec(), key.seal("passphrase").unwrap().to_cbor()] {
            assert_eq!(KeyFile::from_bytes(&secret).err(), None);
            assert_refused(with(&secret, "sides", "left"), invalid("sides"));
            assert_refused(with(&secret, "sides", "right"), invalid("sides"));
        }
    }
}

#[test]
fn each_prime_bounds_its_own_entries_of_a_ring_key() {
    const DEGREE: usize = 8192;
    let key = spec("alice", Suite::Ring8k, Sides::Both).secret_key(&[1; 32].into());
    let original = hazmat::passive_public_key(&key).to_cbor();
    // Both ends, and every lane of the widest vector.
    let positions = (0..17).chain([DEGREE / 2, DEGREE - 1]);
    crate::testing::on_each_backend(|| {
        for (k, i) in (0..PRIMES.len()).flat_map(|k| positions.clone().map(move |i| (k, i))) {
            let start = original.len() - 4 * ((PRIMES.len() - k) * DEGREE - i);
            for entry in [PRIMES[k].q - 1, PRIMES[k].q, 1 << 31, u32::MAX] {
                let mut file = original.clone();
                file[start..start + 4].copy_from_slice(&entry.to_le_bytes());
                let refusal = (entry >= PRIMES[k].q).then_some(Malformed::ValueOutOfRange.into());
                assert_eq!(KeyFile::from_bytes(&file).err(), refusal);
            }
        }
    });
}

#[test]
fn damage_never_gives_another_secret_key() {
    let rng = &mut Rng::new(1);
    for original in [KEY.to_cbor().to_vec(), KEY.to_pem().as_bytes().to_vec()] {
        for _ in 0..20_000 {
            let mut file = original.clone();
            for _ in 0..=rng.below(3) {
                let at = rng.below(file.len() - 1);
                let removed = rng.below(2);
                let inserted = rng.below(3);
                file.splice(at..at + removed, rng.bytes(inserted));
            }
            if let Ok(key) = SecretKey::from_bytes(&file) {
                assert_eq!(key.to_cbor(), KEY.to_cbor());
            }
        }
    }
}

#[test]
fn hostile_files_take_bounded_memory() {
    let filled = |head: &[u8], body: &[u8]| {
        head.iter().chain(body.iter().cycle()).copied().take(MAX_FILE_LEN).collect::<Vec<_>>()
    };
    let files = [
        b"\xa1\x61a\x5b\x7f\xff\xff\xff\xff\xff\xff\xff".to_vec(),
        b"\xbb\xff\xff\xff\xff\xff\xff\xff\xff".to_vec(),
        filled(b"\xa1\x61a\x5b\x7f\xff\xff\xff\xff\xff\xff\xff", &[0]),
        filled(b"\xa1\x61a\x9f", &[0]),
        filled(b"\xa1\x61a", &[0x81]),
        filled(b"\xa1\x61a", &[0xc1]),
        filled(b"\xa1\x61a", &[0x5f]),
        filled(b"\xbf", b"\x61a\x00"),
        filled(b"", &[0xff]),
    ];
    for file in files {
        let usage = allocation_counter::measure(|| assert!(KeyFile::from_bytes(&file).is_err()));
        // The counter sees the old and the new buffer together while one grows. Reading text takes fixed buffers.
        assert!(usage.bytes_max as usize <= file.len() * 3 / 2 + (128 << 10), "{:02x?}: {usage:?}", &file[..8]);
    }
}

#[test]
fn a_sealed_key_opens_with_its_passphrase_only() {
    let sealed = KEY.seal("caf\u{e9}").unwrap();
    assert_eq!((sealed.spec(), sealed.fingerprint()), (KEY.spec(), KEY.fingerprint()));
    assert_ne!(sealed.to_cbor(), KEY.seal("caf\u{e9}").unwrap().to_cbor());
    let open = |file: &[u8], passphrase| match KeyFile::from_bytes(file)? {
        KeyFile::Sealed(key) => key.open(passphrase).map(|key| key.to_cbor()),
        other => panic!("{other:?}"),
    };
    // As another system's keyboard composes it.
    assert_eq!(open(sealed.to_pem().as_bytes(), "cafe\u{301}"), Ok(KEY.to_cbor()));

    let file = sealed.to_cbor();
    let wrong = Err(crate::Refusal::WrongPassphrase.into());
    assert_eq!(open(&file, "cafe"), wrong);
    assert_eq!(open(&with(&file, "id", "bob"), "caf\u{e9}"), wrong);
    assert_eq!(open(&with(&file, "fingerprint", &[0u8; 32][..]), "caf\u{e9}"), wrong);
    for (name, value) in [("memory", (256 << 10) + 1), ("passes", 33), ("lanes", 17), ("lanes", u64::MAX)] {
        assert_refused(with(&file, name, value), Malformed::ExcessiveCost);
    }
    assert_refused(with(&file, "passes", 0), Malformed::InvalidField("memory, passes or lanes".into()));
    assert_eq!(SecretKey::from_bytes(&file).unwrap_err(), Malformed::SealedKeyFound.into());
    assert_eq!(UnprovenKey::from_bytes(&file).unwrap_err(), Malformed::SecretKeyFound.into());
    assert_eq!(KEY.seal("").unwrap_err(), crate::Usage::PassphraseLength.into());
}
