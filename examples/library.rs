//! An exchange through the library: `cargo run --example library`.

use swoosh_core::{Error, KeySpec, Suite, UnprovenKey};

fn main() -> Result<(), Error> {
    // Each party makes a key pair once, and publishes the public key's bytes.
    let (alice, alice_public) = KeySpec::new("alice".parse()?).with_suite(Suite::Ring8kX25519).generate()?;
    let (bob, bob_public) = KeySpec::new("bob".parse()?).with_suite(Suite::Ring8kX25519).generate()?;
    let (alice_file, bob_file) = (alice_public.to_cbor(), bob_public.to_cbor());

    // `derive` takes a key only once its proof is verified. Whose key it is, the fingerprint tells.
    let at_alice = alice.derive(&UnprovenKey::from_bytes(&bob_file)?.verify()?)?;
    let at_bob = bob.derive(&UnprovenKey::from_bytes(&alice_file)?.verify()?)?;

    assert_eq!(at_alice.key(b"my application", 32)?, at_bob.key(b"my application", 32)?);
    println!("They agree.");
    Ok(())
}
