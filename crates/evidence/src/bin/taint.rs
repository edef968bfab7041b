//! Runs every operation on secrets that valgrind takes for undefined, so that it reports any branch or address that
//! depends on them. `scripts/constant-time.sh` builds and runs it.
//!
//! Usage: `taint BACKEND [leak-branch | leak-index [SCHEME]]`. The second word plants a leak at the end of each
//! operation, which also shows that the marks survive that far.

use std::hint::black_box;

use rand_core::{Infallible, TryCryptoRng, TryRng, utils};
use swoosh_base::Wiped;
use swoosh_core::{Backend, KeySpec, SecretKey, Sides, Suite};
use swoosh_kem::{Ciphertext, Scheme};
use swoosh_kwaay::internal::{Coins, offer_with, start_with};
use swoosh_kwaay::{Hello, Identity};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    arguments.next().ok_or("name a backend")?.parse::<Backend>()?.select()?;
    let use_secret: fn(&[u8]) = match arguments.next().as_deref() {
        None => |secret| _ = black_box(secret),
        Some("leak-branch") => leak_by_branch,
        Some("leak-index") => leak_by_index,
        Some(_) => return Err("the leaks are leak-branch and leak-index".into()),
    };
    match arguments.next().as_deref() {
        Some("swoosh") => swoosh(use_secret)?,
        Some("ring-8k") => ring_8k(use_secret)?,
        Some("ring-16k") => ring_16k(use_secret)?,
        Some("smaug") => smaug(use_secret)?,
        Some("kwaay") => kwaay(use_secret)?,
        Some(_) => return Err("the schemes are swoosh, ring-8k, ring-16k, smaug and kwaay".into()),
        None => [swoosh, ring_8k, ring_16k, smaug, kwaay].iter().try_for_each(|scheme| scheme(use_secret))?,
    }
    println!("ran on {}", Backend::current());
    Ok(())
}

fn swoosh(use_secret: fn(&[u8])) -> Result {
    exchange(Suite::Swoosh, [Sides::Left, Sides::Right], use_secret)?;
    exchange(Suite::SwooshX25519, [Sides::Both; 2], use_secret)
}

/// Runs the ring without X25519, so that a planted leak is caught only if the marks survive the ring's own arithmetic.
fn ring_8k(use_secret: fn(&[u8])) -> Result {
    exchange(Suite::Ring8k, [Sides::Both; 2], use_secret)
}

fn ring_16k(use_secret: fn(&[u8])) -> Result {
    exchange(Suite::Ring16k, [Sides::Both; 2], use_secret)
}

fn exchange(suite: Suite, sides: [Sides; 2], use_secret: fn(&[u8])) -> Result {
    let alice = KeySpec::new("alice".parse()?).with_suite(suite).with_sides(sides[0]);
    let bob = KeySpec::new("bob".parse()?).with_suite(suite).with_sides(sides[1]);

    // The first use of the paper's matrix streams it, and the later ones keep it.
    let alice = alice.secret_key(&secret(1).into());
    let alice = SecretKey::from_bytes(&alice.to_cbor())?;
    let alice_public = alice.public_key_with(&secret(2).into());
    let (bob, bob_public) = bob.generate_with(&secret(3).into(), &secret(4).into());
    // Verifying branches on all that is published, so it shows that nothing there is still marked.
    bob_public.verify_signature(b"message", &bob.sign_with(b"message", &secret(5).into()))?;

    let at_bob = bob.derive(&alice_public)?;
    // The first derivation loads the secret key, and the second may load the peer's.
    for _ in 0..2 {
        let at_alice = alice.derive(&bob_public)?;
        assert_eq!(at_alice, at_bob);
        use_secret(at_alice.key(b"context", 32)?.as_bytes());
    }
    use_secret(at_bob.file_key(b"header").as_bytes());
    Ok(())
}

fn smaug(use_secret: fn(&[u8])) -> Result {
    for name in ["smaug-t128", "smaug-t192", "smaug-t256", "timer"] {
        let scheme: Scheme = name.parse()?;
        // About one polynomial in five takes a spare word, so several keys are needed to reach that path.
        for round in 0..8 {
            let mut rng = SecretRng(8 * round);
            let (key, public) = scheme.generate_with(&mut rng);
            let key = swoosh_kem::SecretKey::from_bytes(&key.to_cbor())?;
            let (ciphertext, sent) = public.encapsulate_with(&mut rng);
            let altered: Vec<_> = ciphertext.as_raw().iter().map(|byte| byte ^ 1).collect();
            let received = key.decapsulate(&ciphertext)?;
            let rejected = key.decapsulate(&Ciphertext::from_raw(scheme, &altered)?)?;
            assert!(received == sent && rejected != sent);
            use_secret(received.as_bytes());
        }
    }
    Ok(())
}

/// Runs a session, and one whose tag is altered.
///
/// Only the secrets of FrodoKEX+ are marked. ML-KEM and ML-DSA come from libraries, which branch on public values that
/// they derive from their seeds, and cannot declare them public.
fn kwaay(use_secret: fn(&[u8])) -> Result {
    let party = |id: &str| id.parse().and_then(|id| KeySpec::new(id).with_sides(Sides::Left).generate());
    let (alice, alice_public) = party("alice")?;
    let (bob, bob_public) = party("bob")?;
    let alice = Identity::new(&alice);
    let bob = Identity::new(&bob);
    let coins = |fill| Coins { split: Wiped::copy_of(&secret(fill)), kem: Wiped::copy_of(&[fill; 64]) };

    for is_altered in [false, true] {
        let (offer, prekey) = offer_with(&bob, coins(1))?;
        let (hello, sent) = start_with(&alice, &bob_public, &offer, coins(2))?;
        let mut file = hello.to_cbor();
        // The tag comes last.
        *file.last_mut().ok_or("an empty hello")? ^= u8::from(is_altered);
        use_secret(sent.as_bytes());
        let keys = prekey.accept(&bob, &[Hello::from_bytes(&file)?.check(&alice_public)?]);
        assert_eq!(keys.ok(), (!is_altered).then(|| vec![Some(sent)]));
    }
    Ok(())
}

/// A generator of marked bytes, with another value for each request.
struct SecretRng(u8);

impl TryRng for SecretRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> std::result::Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> std::result::Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> std::result::Result<(), Infallible> {
        self.0 += 1;
        for chunk in out.chunks_mut(32) {
            chunk.copy_from_slice(&secret(self.0)[..chunk.len()]);
        }
        Ok(())
    }
}

impl TryCryptoRng for SecretRng {}

/// Returns 32 bytes of `fill`, marked as secret.
fn secret(fill: u8) -> [u8; 32] {
    #[allow(unused_mut, reason = "only x86-64 has the marks")]
    let mut bytes = [fill; 32];
    #[cfg(target_arch = "x86_64")]
    swoosh_asm_x86::memcheck::mark_secret(&mut bytes);
    bytes
}

#[inline(never)]
fn leak_by_branch(secret: &[u8]) {
    if secret[0] & 1 == 1 {
        std::thread::yield_now();
    }
}

#[inline(never)]
fn leak_by_index(secret: &[u8]) {
    black_box(black_box(&[0u8; 256])[usize::from(secret[0])]);
}
