//! The protocol in memory. Its prekeys on disk are in `store`.

mod store;

use std::sync::LazyLock;

use swoosh_base::Wiped;
use swoosh_core::{Entropy, KeySpec, PublicKey, SecretKey, Seed, Sides};

use crate::frodokex::{Receiver, Sender};
use crate::hash::hash;
use crate::protocol::Coins;
use crate::{CheckedHello, Error, Hello, Identity, Offer, Prekey, SessionKey};

struct Person {
    identity: Identity<'static>,
    public: PublicKey,
}

fn person(id: &str, seed: u8) -> Person {
    let spec = KeySpec::new(id.parse().unwrap()).with_sides(Sides::Left);
    let (secret, public) = spec.generate_with(&Seed::from([seed; 32]), &Entropy::from([0; 32]));
    Person { identity: Identity::new(Box::<SecretKey>::leak(Box::new(secret))), public }
}

static ALICE: LazyLock<Person> = LazyLock::new(|| person("alice", 1));
static BOB: LazyLock<Person> = LazyLock::new(|| person("bob", 2));
static CAROL: LazyLock<Person> = LazyLock::new(|| person("carol", 3));
/// Has a key that says `alice`.
static IMPOSTOR: LazyLock<Person> = LazyLock::new(|| person("alice", 4));

fn coins(seed: u32) -> Coins {
    let bytes = hash::<96>("test", &[&seed.to_le_bytes()]);
    Coins { split: Wiped::copy_of(&bytes[..32]), kem: Wiped::copy_of(&bytes[32..]) }
}

/// An offer by Bob, and as many copies of its prekey as a test wants.
fn offer() -> (Offer, impl Fn() -> Prekey) {
    let (offer, prekey) = BOB.identity.offer_with(coins(0)).unwrap();
    (offer, move || Prekey { owner: prekey.owner, public: prekey.public.clone(), coins: coins(0) })
}

fn start(sender: &Person, offer: &Offer) -> (CheckedHello, SessionKey) {
    let (hello, key) = sender.identity.start(&BOB.public, offer).unwrap();
    (Hello::from_bytes(hello.to_pem().as_bytes()).unwrap().check(&sender.public).unwrap(), key)
}

#[test]
fn thousands_of_seeded_sessions_agree() {
    let mut seen = std::collections::HashSet::new();
    for round in 0..1000 {
        let (offer, prekey) = BOB.identity.offer_with(coins(3 * round)).unwrap();
        let send = |(sender, seed): (&Person, u32)| {
            let (hello, key) = sender.identity.send(&offer, coins(3 * round + seed)).unwrap();
            assert!(seen.insert(key.as_bytes().to_vec()));
            // The certificates are the same in every round, and other tests verify them.
            (CheckedHello { hello, is_signed: true }, Some(key))
        };
        let (batch, sent): (Vec<_>, Vec<_>) = [(&*ALICE, 1), (&*CAROL, 2)].map(send).into_iter().unzip();
        assert_eq!(prekey.accept(&BOB.identity, &batch).unwrap(), sent);
    }
}

#[test]
fn a_session_runs_on_a_small_stack_and_prekeys_are_fresh() {
    let session = || {
        let (offer, prekey) = BOB.identity.offer().unwrap();
        assert_ne!(offer.id(), BOB.identity.offer().unwrap().0.id());
        let (hello, key) = start(&ALICE, &Offer::from_bytes(&offer.to_cbor()).unwrap());
        assert_eq!(format!("{key:?}"), "SessionKey([redacted])");
        assert_ne!(start(&ALICE, &offer).1, key);
        assert_eq!(prekey.accept(&BOB.identity, &[hello]).unwrap(), [Some(key)]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(session).unwrap().join().unwrap();
}

#[test]
fn a_forged_sender_gets_no_key() {
    let (offer, prekey) = offer();
    let (genuine, _) = start(&ALICE, &offer);
    let (forged, _) = IMPOSTOR.identity.start(&BOB.public, &offer).unwrap();
    assert!(matches!(forged.clone().check(&ALICE.public), Err(Error::OtherAuthor { .. })));

    // The impostor's prekey under ever more of Alice's identity. That voids the one hello.
    let (carol, carols_key) = start(&CAROL, &offer);
    let mut renamed = forged.clone();
    renamed.sender.party.fingerprint = ALICE.public.fingerprint();
    let mut recertified = forged.clone();
    recertified.sender.party = genuine.hello.sender.party.clone();
    recertified.sender.certificate = genuine.hello.sender.certificate.clone();
    for hello in [renamed, recertified] {
        let keys = prekey().accept(&BOB.identity, &[hello.check(&ALICE.public).unwrap(), carol.clone()]).unwrap();
        assert_eq!([keys[0].as_ref(), keys[1].as_ref()], [None, Some(&carols_key)]);
    }

    // Alice's whole signed prekey, with the impostor's ciphertexts. Only the tag tells.
    let stolen = Hello { sender: genuine.hello.sender, ..forged }.check(&ALICE.public).unwrap();
    assert!(stolen.is_signed);
    assert!(matches!(prekey().accept(&BOB.identity, &[stolen, carol]), Err(Error::Rejected)));
}

#[test]
fn identity_keys_need_the_certificate_of_the_key_that_they_name() {
    // ML-DSA keys of the impostor's own, which sign a prekey in Alice's name correctly.
    let mut impostor = Identity::new(IMPOSTOR.identity.key);
    let certificate = impostor.offer().unwrap().0.0.certificate;
    impostor.key = ALICE.identity.key;
    let (offer, _) = impostor.offer().unwrap();
    assert_eq!(offer.0.certificate, certificate);
    assert!(matches!(BOB.identity.start(&ALICE.public, &offer), Err(Error::ForgedOffer)));
}

#[test]
fn an_altered_tag_or_hint_voids_the_whole_batch() {
    let (offer, prekey) = offer();
    let batch = [start(&ALICE, &offer).0, start(&CAROL, &offer).0];
    for (which, byte) in [(0, 0), (0, 71), (1, 7), (1, 8)] {
        let mut batch = batch.clone();
        batch[which].hello.ciphertexts.split[byte] ^= 1;
        assert!(matches!(prekey().accept(&BOB.identity, &batch), Err(Error::Rejected)));
    }
}

#[test]
fn an_altered_kem_ciphertext_gives_another_key_and_no_error() {
    let (offer, prekey) = offer();
    let (hello, key) = start(&ALICE, &offer);
    let mut altered = [hello.clone(), hello];
    altered[0].hello.ciphertexts.long_term[0] ^= 1;
    altered[1].hello.ciphertexts.ephemeral[0] ^= 1;
    for hello in altered {
        assert_ne!(prekey().accept(&BOB.identity, &[hello]).unwrap()[0].as_ref().unwrap(), &key);
    }
}

#[test]
fn a_replay_is_refused_in_its_batch_and_under_a_later_offer() {
    let (offer, prekey) = offer();
    let (hello, _) = start(&ALICE, &offer);
    for second in [hello.clone(), start(&ALICE, &offer).0, start(&IMPOSTOR, &offer).0] {
        assert!(matches!(prekey().accept(&BOB.identity, &[hello.clone(), second]), Err(Error::DuplicateSender(_))));
    }

    let later = || BOB.identity.offer_with(coins(1)).unwrap().1;
    let mut replay = [hello];
    assert!(matches!(later().accept(&BOB.identity, &replay), Err(Error::OtherOffer)));
    replay[0].hello.offer = later().offer();
    assert!(matches!(later().accept(&BOB.identity, &replay), Err(Error::Rejected)));
}

#[test]
fn no_altered_offer_is_answered() {
    let (offer, _) = offer();
    let file = offer.to_cbor();
    for position in (0..200).chain((200..file.len()).step_by(701)).chain([file.len() - 1]) {
        let mut altered = file.clone();
        altered[position] ^= 1;
        let answer = Offer::from_bytes(&altered).and_then(|offer| ALICE.identity.start(&BOB.public, &offer));
        assert!(answer.is_err(), "{position}");
        assert!(Offer::from_bytes(&file[..position]).is_err(), "{position}");
    }
    assert!(matches!(ALICE.identity.start(&CAROL.public, &offer), Err(Error::OtherAuthor { .. })));
    assert!(matches!(BOB.identity.start(&BOB.public, &offer), Err(Error::SameId)));
}

#[test]
fn a_receivers_prekey_cannot_stand_for_a_senders() {
    let (offer, _) = offer();
    let (mut hello, _) = ALICE.identity.start(&BOB.public, &offer).unwrap();
    hello.sender = ALICE.identity.offer().unwrap().0.0;
    hello.sender.prekey.kem = None;
    assert!(!hello.check(&ALICE.public).unwrap().is_signed);
}

/// Deniability: whatever Bob could show to a judge, he could have made alone.
#[test]
fn the_receiver_can_simulate_a_transcript_without_the_senders_secrets() {
    let (offer, prekey) = offer();
    // Alice never answered this offer. Bob has seen a prekey of hers, whose secret is gone.
    let sender = || Sender::new(b"for somebody else");
    let seen = ALICE.identity.sign(sender().public_key().clone(), None).unwrap();

    let receiver = Receiver::new(&prekey().coins.split);
    for coins in (1..=20).map(coins) {
        let split = receiver.simulate(&offer.0.prekey.split, &seen.prekey.split, &coins.split);
        // A judge who has her secret finds the hints where noise could have put hers. Unrelated ones differ in 32 places.
        let (real, _) = sender().encapsulate(&offer.0.prekey.split, b"other coins");
        assert!(real[..8].iter().zip(split.0).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>() < 12);

        let (hello, key) = Hello::complete(seen.clone(), &offer, split, &coins);
        let hello = Hello::from_bytes(&hello.to_cbor()).unwrap().check(&ALICE.public).unwrap();
        assert_eq!(prekey().accept(&BOB.identity, &[hello]).unwrap(), [Some(key)]);
    }
}
