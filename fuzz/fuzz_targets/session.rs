//! Offers, hellos and stored prekeys. An altered offer is never answered, and an altered hello never gives the key.

#![no_main]

use std::sync::LazyLock;

use swoosh_core::{KeySpec, PublicKey, SecretKey, Sides};
use swoosh_kwaay::internal::read_prekey;
use swoosh_kwaay::{Hello, Identity, Offer};

/// The files are too long to mutate whole, so the input is a list of edits to one of them.
const OFFER: &[u8] = include_bytes!("../samples/session-offer-v1.cbor");
const HELLO: &[u8] = include_bytes!("../samples/session-hello-v1.cbor");
const PREKEY: &[u8] = include_bytes!("../samples/session-prekey-v1.cbor");

/// Alice and Bob, who made the samples.
static PARTIES: LazyLock<[(SecretKey, PublicKey); 2]> = LazyLock::new(|| {
    [("alice", Sides::Left), ("bob", Sides::Right)].map(|(id, sides)| {
        KeySpec::new(id.parse().unwrap()).with_sides(sides).generate_with(&[7; 32].into(), &[0; 32].into())
    })
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [(alice, alice_public), (bob, bob_public)] = &*PARTIES;
    let Some((which, edits)) = data.split_first() else { return };
    match which % 3 {
        0 => {
            if let Some(offer) = Offer::from_bytes(&edited(OFFER, edits)).ok().filter(|offer| offer.to_cbor() != OFFER)
            {
                assert!(Identity::new(alice).start(bob_public, &offer).is_err());
            }
        }
        1 => {
            if let Some(hello) = Hello::from_bytes(&edited(HELLO, edits)).ok().filter(|hello| hello.to_cbor() != HELLO)
            {
                let open = |hello: Hello| {
                    let batch = [hello.check(alice_public).ok()?];
                    read_prekey(PREKEY).unwrap().accept(&Identity::new(bob), &batch).ok()?.remove(0)
                };
                if let Some(key) = open(hello) {
                    assert_ne!(open(Hello::from_bytes(HELLO).unwrap()).unwrap(), key);
                }
            }
        }
        _ => {
            if let Some(prekey) = read_prekey(&edited(PREKEY, edits)) {
                assert_eq!(prekey.offer(), Offer::from_bytes(OFFER).unwrap().id());
            }
        }
    }
});

/// An edit is a position, counted from either end, a byte, and what to do with it.
fn edited(file: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut file = file.to_vec();
    for &[low, high, byte, action] in edits.as_chunks().0.iter().take(16) {
        let offset = usize::from(u16::from_le_bytes([low, high])) % file.len();
        let position = if action & 1 == 0 { offset } else { file.len() - 1 - offset };
        match action >> 1 {
            0 => file.truncate(position + 1),
            1 => file.insert(position, byte),
            _ => file[position] = byte,
        }
    }
    file
}
