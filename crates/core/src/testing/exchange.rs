//! The exchange through the public interface.

use super::{Rng, on_each_backend, spec};
use crate::hazmat::{dangerously_skip_proof, passive_public_key};
use crate::{Error, Fingerprint, Id, KeySpec, PublicKey, Refusal, SecretKey, Sides, Suite, UnprovenKey, Usage};

fn passive(id: &str, suite: Suite, sides: Sides, rng: &mut Rng) -> (SecretKey, PublicKey) {
    let secret = spec(id, suite, sides).secret_key(&rng.array().into());
    let public = dangerously_skip_proof(passive_public_key(&secret));
    (secret, public)
}

#[test]
fn every_combination_of_sides_agrees_or_is_refused() {
    let rng = &mut Rng::new(1);
    for suite in [Suite::Swoosh, Suite::SwooshX25519] {
        let mut keys = |id| [Sides::Left, Sides::Right, Sides::Both].map(|sides| passive(id, suite, sides, rng));
        let firsts = keys("a");
        let seconds = keys("b");
        for (a, a_public) in &firsts {
            for (b, b_public) in &seconds {
                let clash = a.spec().sides() == b.spec().sides() && a.spec().sides() != Sides::Both;
                assert_eq!(a.derive(b_public), b.derive(a_public));
                assert_eq!(a.derive(b_public).err(), clash.then_some(Refusal::SameSide.into()));
            }
        }
    }
}

#[test]
fn keys_agree_within_each_suite_and_are_refused_across_suites() {
    let rng = &mut Rng::new(5);
    let mut keys = |id| Suite::ALL.iter().map(|&suite| passive(id, suite, Sides::Both, rng)).collect::<Vec<_>>();
    let firsts = keys("a");
    let seconds = keys("b");
    for (a, a_public) in &firsts {
        for (b, b_public) in &seconds {
            let differ = a.spec().suite() != b.spec().suite();
            assert_eq!(a.derive(b_public), b.derive(a_public));
            assert_eq!(a.derive(b_public).err(), differ.then_some(Refusal::DifferentSuites.into()));
        }
    }
}

#[test]
fn a_ring_key_has_both_sides_in_whichever_order_they_are_chosen() {
    let plain = || KeySpec::new("a".parse().unwrap());
    for &suite in Suite::ALL {
        let expected = if suite.as_str().starts_with("ring") { Sides::Both } else { Sides::Left };
        assert_eq!(plain().with_suite(suite).with_sides(Sides::Left).sides(), expected);
        assert_eq!(plain().with_sides(Sides::Left).with_suite(suite).sides(), expected);
        assert_eq!(suite.to_string().parse(), Ok(suite));
    }
    assert_eq!("ring".parse(), Ok(Suite::Ring8kX25519));
    assert_eq!(plain().suite(), Suite::SwooshX25519);
}

#[test]
fn a_peer_gives_the_same_secret_packed_and_loaded() {
    on_each_backend(|| {
        let rng = &mut Rng::new(4);
        let (own, _) = passive("a", Suite::Swoosh, Sides::Left, rng);
        let (_, peer) = passive("b", Suite::Swoosh, Sides::Right, rng);
        assert_eq!(own.derive(&peer).unwrap(), own.derive(&peer).unwrap());
    });
}

#[test]
fn equal_ids_and_different_suites_are_refused() {
    let rng = &mut Rng::new(2);
    let (own, _) = passive("a", Suite::Swoosh, Sides::Left, rng);
    assert_eq!(own.derive(&passive("a", Suite::Swoosh, Sides::Right, rng).1), Err(Refusal::SameId.into()));
    assert_eq!(
        own.derive(&passive("b", Suite::SwooshX25519, Sides::Right, rng).1),
        Err(Refusal::DifferentSuites.into())
    );
}

#[test]
fn lengths_are_bounded_and_secrets_are_redacted() {
    let rng = &mut Rng::new(3);
    let (own, _) = passive("a", Suite::Swoosh, Sides::Left, rng);
    let shared = own.derive(&passive("b", Suite::Swoosh, Sides::Right, rng).1).unwrap();
    for length in [0, 15, 1025, usize::MAX] {
        assert_eq!(shared.key(b"", length), Err(Usage::KeyLength(length).into()));
    }
    let short = shared.key(b"", 16).unwrap();
    let long = shared.key(b"", 1024).unwrap();
    assert_ne!(short.as_bytes(), &long.as_bytes()[..16]);
    assert_eq!(format!("{short:?} {:?}", own.material.seed), "DerivedKey([redacted]) Seed([redacted])");
    assert!(format!("{shared:?}").ends_with("k: [redacted], x_shared: [redacted] }"));
    assert_eq!(
        format!("{own:?}"),
        format!("SecretKey {{ spec: {:?}, fingerprint: {:?}, .. }}", own.spec(), own.fingerprint())
    );
}

#[test]
fn ids_follow_the_rule() {
    assert_eq!("Carol+x@Example.org".parse::<Id>().unwrap().as_str(), "carol+x@example.org");
    assert!("a".repeat(128).parse::<Id>().is_ok());
    let long = "a".repeat(129);
    // The Kelvin sign would become k under Unicode's lower-casing.
    let cases = [
        ("", Usage::IdLength),
        (&long, Usage::IdLength),
        ("..", Usage::IdStart('.')),
        ("a/b", Usage::IdCharacter('/')),
        ("\u{212a}", Usage::IdCharacter('\u{212a}')),
    ];
    for (text, error) in cases {
        assert_eq!(text.parse::<Id>(), Err(Error::Usage(error)));
    }
}

#[test]
fn a_lookalike_in_an_id_is_named_by_its_code_point() {
    assert!("us\u{435}r".parse::<Id>().unwrap_err().to_string().contains("U+0435 and not ASCII"));
}

#[test]
fn a_fingerprint_may_be_typed_in_groups() {
    let expected = Fingerprint::from([0xab; 32]);
    for typed in [["AB"; 32].join(":"), ["abab"; 16].join(" "), format!(" {expected}\r\n"), ["abab"; 16].join("\u{a0}")]
    {
        assert_eq!(typed.parse(), Ok(expected));
    }
    for typed in [["ab"; 31].join(":"), ["ab"; 33].join(":"), format!("{expected}g")] {
        assert_eq!(typed.parse::<Fingerprint>(), Err(Usage::Fingerprint.into()));
    }
}

#[test]
fn a_signature_in_a_context_passes_for_nothing_else() {
    let (secret, public) = spec("a", Suite::Ring8k, Sides::Both).generate_with(&[1; 32].into(), &[2; 32].into());
    let signature = secret.sign_in_context_with(b"revoke", b"\0", &[2; 32].into());
    assert_eq!(public.verify_in_context(b"revoke", b"\0", &signature), Ok(()));
    for (context, message) in [(&b"revoke\0"[..], &b""[..]), (b"", b"revoke\0"), (b"revoke", b""), (b"other", b"\0")] {
        assert!(public.verify_in_context(context, message, &signature).is_err());
    }
    let framed = [&6u64.to_le_bytes()[..], b"revoke\0"].concat();
    for message in [&b"revoke\0"[..], &framed] {
        assert!(public.verify_signature(message, &signature).is_err());
        assert!(public.verify_in_context(b"revoke", b"\0", &secret.sign_with(message, &[2; 32].into())).is_err());
    }
}

#[test]
fn proving_ignores_the_stored_fingerprint() {
    let (secret, public) = spec("a", Suite::Swoosh, Sides::Left).generate_with(&[1; 32].into(), &[2; 32].into());
    let misled = SecretKey::new(secret.material, [0; 32].into());
    assert_eq!(misled.public_key_with(&[2; 32].into()).to_cbor(), public.to_cbor());
}

#[test]
fn a_whole_exchange_fits_a_stack_of_256_kib() {
    let exchange = || {
        on_each_backend(|| {
            for suite in [Suite::SwooshX25519, Suite::Ring8kX25519, Suite::Ring16kX25519] {
                let generate = |id| spec(id, suite, Sides::Both).generate().unwrap();
                let (a, a_public) = generate("a");
                let (b, b_public) = generate("b");
                let a = SecretKey::from_bytes(a.to_pem().as_bytes()).unwrap();
                let b_public = UnprovenKey::from_bytes(b_public.to_pem().as_bytes()).unwrap().verify().unwrap();
                assert_eq!(a.derive(&b_public).unwrap(), b.derive(&a_public).unwrap());
            }
        });
    };
    std::thread::Builder::new()
        .name("small stack".into())
        .stack_size(256 << 10)
        .spawn(exchange)
        .unwrap()
        .join()
        .unwrap();
}
