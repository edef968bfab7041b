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

#[test]
fn knows_the_sample_of_every_format() {
    let sandbox = Sandbox::empty();
    let samples = [
        ("encrypted-v1.pem", "swoosh-encrypted-file"),
        ("exported-v1.log", "swoosh-exported-log"),
        ("invite-v1.toml", "swoosh-invite"),
        ("kem-ciphertext-v1.cbor", "swoosh-kem-ciphertext"),
        ("registry-v1.backup", "swoosh-backup"),
        ("registry-v1.toml", "swoosh-registry"),
        ("revocation-v1.json", "swoosh-revocation"),
        ("session-prekey-v1.cbor", "swoosh-session-prekey"),
        ("state-v1.sqlite", "swoosh-client-state"),
        ("state-v2.sqlite", "swoosh-client-state"),
    ];
    for (name, expected) in samples {
        let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name);
        sandbox.write("file", std::fs::read(path).unwrap());
        assert_eq!(sandbox.run("inspect file --json").json()["type"], expected);
        sandbox.run("verify file").fails(3, "where a Swoosh key belongs");
    }
}

#[test]
fn knows_every_file_of_a_registry_and_shows_no_secret() {
    let sandbox = Sandbox::empty();
    let mut init = std::process::Command::new(env!("CARGO_BIN_EXE_swoosh-pkid"));
    assert!(init.args(["init", "--dir"]).arg(sandbox.path("registry")).output().unwrap().status.success());
    let token = String::from_utf8(sandbox.read("registry/admin.token")).unwrap();
    let listing = sandbox.shell("find registry -type f").text();
    assert!(listing.lines().count() > 10);
    for file in listing.lines() {
        let description = sandbox.run(&format!("inspect {file}")).text();
        assert!(description.starts_with("type ") && !description.contains(token.trim()), "{file}");
    }
    assert_eq!(sandbox.run("inspect registry/pkid.toml --json").json(), json!({"type": "swoosh-pkid-settings"}));
}

#[test]
fn an_invite_in_a_mail_is_not_taken_for_its_certificate() {
    let sandbox = Sandbox::empty();
    let quoted: String = include_str!("../samples/invite-v1.toml").lines().map(|line| format!("> {line}\n")).collect();
    sandbox.write("mail", format!("Get it at https://example.org/?version=latest\n{quoted}"));
    assert_eq!(sandbox.run("inspect mail --json").json()["type"], "swoosh-invite");
}
