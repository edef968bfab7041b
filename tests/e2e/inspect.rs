//! `inspect`.

use serde_json::json;
use swoosh_core::{UnprovenKey, hazmat};

use crate::harness::{ALICE, BOB, Sandbox};

#[test]
fn describes_a_public_key_with_or_without_a_proof() {
    let sandbox = Sandbox::with_keys();
    sandbox.write("unproven.pub", hazmat::passive_public_key(&BOB.secret).to_pem());
    let mut expected = json!({
        "type": "swoosh-public-key", "id": "bob", "suite": "swoosh-x25519", "sides": "right",
        "fingerprint": BOB.public.fingerprint().to_string(), "proof_bytes": null,
    });
    assert_eq!(sandbox.run("inspect unproven.pub --json").json(), expected);
    expected["proof_bytes"] = UnprovenKey::from_bytes(&sandbox.read("bob.pub")).unwrap().proof().unwrap().len().into();
    assert_eq!(sandbox.run("inspect bob.pub --json").json(), expected);
    assert!(sandbox.run("inspect bob.pub").text().contains("unchecked"));
}

#[test]
fn shows_only_the_public_facts_of_a_secret_key() {
    let text = Sandbox::with_keys().run("inspect alice.key").text();
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let fingerprint = ALICE.public.fingerprint();
    assert_eq!(words, format!("type secret key id alice suite swoosh-x25519 sides left fingerprint {fingerprint}"));
}
