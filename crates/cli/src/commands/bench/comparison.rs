//! What `--all` adds: every KEM, and K-Waay. Every input is made here, so a failure is a bug and panics.

use std::collections::BTreeMap;
use std::fmt;
use std::hint::black_box;

use serde::Serialize;
use swoosh_core::{KeySpec, PublicKey, SecretKey, Suite};
use swoosh_kem::Scheme;
use swoosh_kwaay::internal::{Receiver, Sender};
use swoosh_kwaay::{Hello, Identity, Offer};

use super::FastestTimes;
use super::operations::Timed;
use crate::commands::kem::list::SchemeInfo;

/// The sizes and times of every KEM and of K-Waay, beside the sizes of Swoosh keys.
#[derive(Serialize)]
pub(super) struct Comparison {
    /// The size of a default key's file, with its proof.
    swoosh_public_key_bytes: usize,
    /// The same for `ring-8k-x25519`.
    ring_public_key_bytes: usize,
    kems: Vec<Kem>,
    kwaay: Kwaay,
}

/// One KEM's sizes and times.
#[derive(Serialize)]
struct Kem {
    #[serde(flatten)]
    scheme: SchemeInfo,
    microseconds: FastestTimes,
    #[serde(skip)]
    operations: [(&'static str, Timed); 3],
}

/// K-Waay's sizes and times.
#[derive(Serialize)]
struct Kwaay {
    offer_bytes: usize,
    hello_bytes: usize,
    microseconds: FastestTimes,
    #[serde(skip)]
    operations: [(&'static str, Timed); 3],
}

type Party = (SecretKey, PublicKey);

impl Comparison {
    pub(super) fn new() -> Self {
        let party = |id: &str, suite| {
            KeySpec::new(id.parse().expect("a valid id")).with_suite(suite).generate().expect(RANDOMNESS)
        };
        let alice = party("alice", Suite::SwooshX25519);
        let bob = party("bob", Suite::SwooshX25519);
        let (_, ring_key) = party("alice", Suite::Ring8kX25519);
        Self {
            swoosh_public_key_bytes: alice.1.to_cbor().len(),
            ring_public_key_bytes: ring_key.to_cbor().len(),
            kems: Scheme::ALL.iter().copied().map(Kem::new).collect(),
            kwaay: Kwaay::new(alice, bob),
        }
    }

    /// Gives each operation one turn.
    pub(super) fn take_turns(&mut self) {
        let kems = self.kems.iter_mut().map(|kem| (&mut kem.microseconds, &kem.operations));
        for (fastest, operations) in kems.chain([(&mut self.kwaay.microseconds, &self.kwaay.operations)]) {
            for (name, operation) in operations {
                fastest.take_turn(name, operation);
            }
        }
    }

    /// Writes the comparison. `suites` holds the times of each suite, by its name.
    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>, suites: &BTreeMap<&str, FastestTimes>) -> fmt::Result {
        writeln!(f, "\nSide by side, in bytes and µs. A KEM's operations start from its bare bytes.")?;
        writeln!(
            f,
            "{:20} {:>11} {:>11} {:>10} {:>10} {:>10}",
            "", "public key", "ciphertext", "keygen", "encaps", "decaps"
        )?;
        let mut row = |name: &str, public: usize, sent: usize, [keygen, encaps, decaps]: [f64; 3]| {
            writeln!(f, "{name:20} {public:11} {sent:11} {keygen:10.1} {encaps:10.1} {decaps:10.1}")
        };
        for (suite, key_bytes) in
            [(Suite::Ring8kX25519, self.ring_public_key_bytes), (Suite::SwooshX25519, self.swoosh_public_key_bytes)]
        {
            let times = &suites[suite.as_str()].0;
            let derive = times["derive_from_bytes"];
            row(suite.as_str(), key_bytes, 0, [times["prove"], derive, derive])?;
        }
        for Kem { scheme, microseconds, operations } in &self.kems {
            let times = operations.each_ref().map(|(name, _)| microseconds.0[name]);
            row(scheme.name, scheme.public_key_bytes, scheme.ciphertext_bytes, times)?;
        }
        writeln!(f, "For the first two the times are those of prove and derive_from_bytes.")?;

        let Kwaay { offer_bytes, hello_bytes, microseconds, operations } = &self.kwaay;
        writeln!(f, "\nK-Waay, with an offer of {offer_bytes} bytes and a hello of {hello_bytes}:")?;
        for (name, _) in operations {
            writeln!(f, "{name:26} {:10.1} µs", microseconds.0[name])?;
        }
        Ok(())
    }
}

const RANDOMNESS: &str = "the system has randomness";

impl Kem {
    fn new(scheme: Scheme) -> Self {
        let (secret, public) = scheme.generate().expect(RANDOMNESS);
        let (ciphertext, _) = public.encapsulate().expect(RANDOMNESS);
        let operations: [(_, Timed); 3] = [
            ("keygen", Box::new(move || drop(black_box(scheme.generate().expect(RANDOMNESS))))),
            ("encaps", Box::new(move || drop(black_box(public.encapsulate().expect(RANDOMNESS))))),
            ("decaps", Box::new(move || drop(black_box(secret.decapsulate(&ciphertext).expect("one scheme"))))),
        ];
        Self { scheme: scheme.into(), microseconds: FastestTimes::default(), operations }
    }
}

impl Kwaay {
    fn new(alice: Party, bob: Party) -> Self {
        let (offer, hello) = session(&alice, &bob);
        let operations: [(_, Timed); 3] = [
            ("frodokex_receiver_keygen", Box::new(|| drop(black_box(Receiver::new(black_box(&[1; 32])).public_key())))),
            ("frodokex_sender_keygen", Box::new(|| drop(black_box(Sender::new(black_box(&[2; 32])))))),
            ("whole_session", Box::new(move || drop(black_box(session(&alice, &bob))))),
        ];
        let offer_bytes = offer.to_cbor().len();
        let hello_bytes = hello.to_cbor().len();
        Self { offer_bytes, hello_bytes, microseconds: FastestTimes::default(), operations }
    }
}

/// Runs a whole session: offer, start and accept, with both certificates made and verified.
fn session((alice, alice_public): &Party, (bob, bob_public): &Party) -> (Offer, Hello) {
    let bob = Identity::new(bob);
    let (offer, prekey) = bob.offer().expect(RANDOMNESS);
    let (hello, key) = Identity::new(alice).start(bob_public, &offer).expect("an honest offer");
    let batch = [hello.clone().check(alice_public).expect("the sender's key")];
    assert_eq!(prekey.accept(&bob, &batch).expect("an honest hello"), [Some(key)]);
    (offer, hello)
}
