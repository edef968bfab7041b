//! Runs every operation on secrets that valgrind takes for undefined, so that it reports any branch or address that
//! depends on them. `scripts/constant-time.sh` builds and runs it.
//!
//! Usage: `taint BACKEND [leak-branch | leak-index]`. The second word plants a leak at the end of each operation, which
//! also shows that the marks survive that far.

use std::hint::black_box;

use swoosh_core::{Backend, KeySpec, SecretKey, Sides, Suite};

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
    swoosh(use_secret)?;
    println!("ran on {}", Backend::current());
    Ok(())
}

fn swoosh(use_secret: fn(&[u8])) -> Result {
    for (suite, sides) in [(Suite::Swoosh, [Sides::Left, Sides::Right]), (Suite::SwooshX25519, [Sides::Both; 2])] {
        let alice = KeySpec::new("alice".parse()?).with_suite(suite).with_sides(sides[0]);
        let bob = KeySpec::new("bob".parse()?).with_suite(suite).with_sides(sides[1]);

        // The first use of the matrix streams it, and the later ones keep it.
        let alice = alice.secret_key(&secret(1).into());
        let alice = SecretKey::from_bytes(&alice.to_cbor())?;
        let alice_public = alice.public_key_with(&secret(2).into());
        let (bob, bob_public) = bob.generate_with(&secret(3).into(), &secret(4).into());
        // Verifying branches on all that is published, so it shows that nothing there is still marked.
        bob_public.verify_signature(b"message", &bob.sign_with(b"message", &secret(5).into()))?;

        let (at_alice, at_bob) = (alice.derive(&bob_public)?, bob.derive(&alice_public)?);
        assert_eq!(at_alice, at_bob);
        use_secret(at_alice.key(b"context", 32)?.as_bytes());
        use_secret(at_bob.file_key(b"header").as_bytes());
    }
    Ok(())
}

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
