//! Every command that needs no registry, on keys of the ring suites.

use serde_json::json;
use swoosh_core::{Sides, Suite};

use crate::harness::{Party, Sandbox, sample};

#[test]
fn every_command_takes_ring_8k() {
    every_command_takes(Suite::Ring8k);
}

#[test]
fn every_command_takes_ring_8k_x25519() {
    every_command_takes(Suite::Ring8kX25519);
}

#[test]
fn every_command_takes_ring_16k() {
    every_command_takes(Suite::Ring16k);
}

#[test]
fn every_command_takes_ring_16k_x25519() {
    every_command_takes(Suite::Ring16kX25519);
}

fn every_command_takes(suite: Suite) {
    let sandbox = Sandbox::at_home();
    let erin = Party::new("erin", suite, Sides::Both);
    let frank = Party::new("frank", suite, Sides::Both);
    sandbox.add(&erin);
    sandbox.add(&frank);

    is_described_and_proved_again(&sandbox, &erin);
    for keys in ["--key erin.key --peer frank.pub", "--key frank.key --peer erin.pub"] {
        assert_eq!(sandbox.run(&format!("derive {keys}")).text(), erin.line_with(&frank));
    }
    sandbox.refuses("derive --key erin.key --peer erin.pub", 3, "the same id");

    sandbox.write("letter", "Meet at noon.");
    sandbox.run("encrypt --key erin.key --peer frank.pub -o sealed letter").succeeds();
    assert_eq!(sandbox.run("decrypt --key frank.key --peer erin.pub sealed").text(), "Meet at noon.");

    sandbox.run("session offer --key frank.key -o offer").succeeds();
    let key = sandbox.run("session start --key erin.key --peer frank.pub --offer offer -o hello").text();
    assert_eq!(sandbox.run("session accept --key frank.key --peer erin.pub hello").text(), format!("erin {key}"));
}

fn is_described_and_proved_again(sandbox: &Sandbox, erin: &Party) {
    let fingerprint = erin.public.fingerprint().to_string();
    let expected = json!({
        "type": "swoosh-secret-key", "id": "erin", "suite": erin.secret.spec().suite(), "sides": "both",
        "fingerprint": fingerprint,
    });
    assert_eq!(sandbox.run("inspect --json erin.key").json(), expected);
    let described = sandbox.run("inspect --json erin.pub").json();
    for field in ["id", "suite", "sides", "fingerprint"] {
        assert_eq!(described[field], expected[field]);
    }
    let verdict = sandbox.shell("swoosh pubkey --key erin.key --armor | swoosh verify -").text();
    assert!(verdict.contains(&fingerprint), "{verdict}");

    // The middle of the file is in the ring element, and its end in the proof.
    let file = erin.public.to_cbor();
    for place in [file.len() / 2, file.len() - 1] {
        let mut altered = file.clone();
        altered[place] ^= 1;
        sandbox.write("altered.pub", altered);
        sandbox.refuses("verify altered.pub", 3, "altered.pub");
    }
}

#[test]
fn a_ring_key_is_sealed_resealed_and_opened() {
    let sandbox = Sandbox::empty();
    sandbox.add(&Party::new("frank", Suite::Ring8kX25519, Sides::Both));
    sandbox.write("first", "first");
    sandbox.write("second", "second");
    sandbox.run("keygen erin --suite ring --passphrase-file first").succeeds();
    let described = sandbox.run("inspect --json erin.key").json();
    assert_eq!([&described["type"], &described["suite"]], ["swoosh-sealed-key", "ring-8k-x25519"]);

    let expected = sandbox.run("derive --key frank.key --peer erin.pub").text();
    let derive = "derive --key erin.key --peer frank.pub";
    sandbox.run("passwd --key erin.key --passphrase-file first --new-passphrase-file second").succeeds();
    sandbox.refuses(&format!("{derive} --passphrase-file first"), 3, "passphrase is wrong");
    assert_eq!(sandbox.run(&format!("{derive} --passphrase-file second")).text(), expected);
    sandbox.run("passwd --key erin.key --passphrase-file second --remove").succeeds();
    assert_eq!(sandbox.run(derive).text(), expected);
}

#[test]
fn the_stored_samples_are_still_read() {
    let sandbox = Sandbox::empty();
    sandbox.write("sample.key", sample("ring-8k-sealed-key-v1.pem"));
    sandbox.write("sender.pub", sample("ring-8k-public-key-v1.cbor"));
    sandbox.write("letter", sample("ring-8k-encrypted-v1.pem"));
    sandbox.write("word", "sample");
    let decrypt = "decrypt --key sample.key --passphrase-file word --peer sender.pub letter";
    assert_eq!(sandbox.run(decrypt).text(), "Meet at noon.\n");

    // The file holds a fingerprint, and `pubkey` computes it again from the seed.
    sandbox.write("large.key", sample("ring-16k-secret-key-v1.pem"));
    let stored = sandbox.run("inspect --json large.key").json();
    let verdict = sandbox.shell("swoosh pubkey --key large.key | swoosh verify -").text();
    assert!(verdict.contains(stored["fingerprint"].as_str().unwrap()), "{verdict}");
}
