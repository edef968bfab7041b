//! `keygen` and `pubkey`.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::{ALICE, Outcome, Sandbox, as_people_save};

const SAMPLE_SEED: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f\n";
const SAMPLE_FINGERPRINT: &str = "673c27305f6dd9ef8b9d1a7460904f24b25418029337229627ef1ef37195856d\n";

#[test]
fn writes_a_proven_pair_and_prints_its_fingerprint() {
    let sandbox = Sandbox::empty();
    let fingerprint = sandbox.shell("umask 022; swoosh keygen Alice@Example.org").text();
    assert_eq!(sandbox.names(), ["alice@example.org.key", "alice@example.org.pub"]);
    assert_eq!((sandbox.mode("alice@example.org.key"), sandbox.mode("alice@example.org.pub")), (0o600, 0o644));
    let expected = json!({
        "type": "swoosh-secret-key", "id": "alice@example.org", "suite": "swoosh-x25519", "sides": "both",
        "fingerprint": fingerprint.trim_end(),
    });
    assert_eq!(sandbox.run("inspect --json alice@example.org.key").json(), expected);
    assert!(sandbox.run("verify alice@example.org.pub").text().ends_with(&fingerprint));
}

#[test]
fn the_public_key_goes_beside_the_secret_one() {
    let sandbox = Sandbox::empty();
    let first = sandbox.run("keygen a --sides left --armor -o x.key").text();
    let second = sandbox.run("keygen a --sides left -o y.v2").text();
    assert_ne!(first, second, "the seed is random");
    assert_eq!(sandbox.names(), ["x.key", "x.pub", "y.v2", "y.v2.pub"]);
    assert!(sandbox.read("x.key").starts_with(b"-----BEGIN SWOOSH SECRET KEY-----\n"));
    assert!(sandbox.read("x.pub").starts_with(b"-----BEGIN SWOOSH PUBLIC KEY-----\n"));
    sandbox.refuses("keygen a -o z.pub", 2, "named like a public key");
    symlink("z.key", sandbox.path("z.pub")).unwrap();
    sandbox.refuses("keygen a -o z.key --force", 2, "two outputs");
}

#[test]
fn a_stream_gets_the_secret_key_and_nothing_else() {
    let sandbox = Sandbox::empty();
    for stream in ["-", "/dev/stdout"] {
        let key = sandbox.shell(&format!("swoosh keygen a --sides left -o {stream} | swoosh inspect --json -")).json();
        assert_eq!(key["type"], "swoosh-secret-key");
    }
    assert!(sandbox.names().is_empty());
}

#[test]
fn writes_neither_file_if_either_exists() {
    for existing in ["alice.key", "alice.pub"] {
        let sandbox = Sandbox::empty();
        sandbox.write(existing, "anything");
        sandbox.refuses("keygen alice", 2, &format!("{existing} already exists"));
        let fingerprint = sandbox.run("keygen alice --sides left --force").text();
        assert!(sandbox.run("verify alice.pub").text().ends_with(&fingerprint));
        assert_eq!(sandbox.mode("alice.key"), 0o600);
    }
}

/// Runs `interfere` after `keygen` has checked and staged both outputs, while it waits for its seed.
fn keygen_interrupted(sandbox: &Sandbox, options: &str, interfere: impl FnOnce()) -> Outcome {
    let staged = sandbox.names().len() + 2;
    let mut command = sandbox.command(&format!("keygen alice --sides left --seed-file - {options}"));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let start = Instant::now();
    while sandbox.names().len() < staged {
        assert!(start.elapsed() < Duration::from_secs(60), "keygen staged no files");
        std::thread::sleep(Duration::from_millis(5));
    }
    interfere();
    child.stdin.take().unwrap().write_all(SAMPLE_SEED.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_key_that_appears_meanwhile_is_kept_and_the_public_key_withdrawn() {
    let sandbox = Sandbox::empty();
    keygen_interrupted(&sandbox, "", || sandbox.write("alice.key", "theirs")).fails(1, "alice.key");
    assert_eq!(sandbox.names(), ["alice.key"]);
    assert_eq!(sandbox.read("alice.key"), b"theirs");
}

#[test]
fn a_forced_run_that_fails_restores_the_old_public_key() {
    let sandbox = Sandbox::empty();
    sandbox.write("alice.pub", "old");
    keygen_interrupted(&sandbox, "--force", || fs::create_dir(sandbox.path("alice.key")).unwrap())
        .fails(1, "alice.key");
    assert_eq!(sandbox.names(), ["alice.key", "alice.pub"]);
    assert_eq!(sandbox.read("alice.pub"), b"old");
}

#[test]
fn a_seed_gives_one_key_however_it_was_saved() {
    let sandbox = Sandbox::empty();
    let keygen = "keygen sample --sides left --seed-file seed --force";
    sandbox.write("seed", SAMPLE_SEED);
    let expected = sandbox.run(keygen).text();
    for seed in as_people_save(&SAMPLE_SEED.to_uppercase()) {
        sandbox.write("seed", seed);
        assert_eq!(sandbox.run(keygen).text(), expected);
    }
}

#[test]
fn a_bad_seed_is_refused_and_not_quoted() {
    let sandbox = Sandbox::empty();
    let digits = SAMPLE_SEED.trim_end();
    let past_the_limit = format!("{digits}{}00", " ".repeat(5000));
    for seed in ["", &digits[..62], &digits[..63], &format!("{digits}00"), &digits.replace('f', "g"), &past_the_limit] {
        sandbox.write("seed", seed);
        assert!(!sandbox.refuses("keygen a --seed-file seed", 3, "64 hex digits").stderr.contains(&digits[..12]));
    }
    assert!(!sandbox.refuses(&format!("keygen a --seed-file {digits}"), 2, "a secret").stderr.contains(digits));
    sandbox.refuses("keygen a --seed-file /dev/zero", 3, "64 hex digits");
    sandbox.refuses("keygen a --seed-file seed -o seed --force", 2, "also an input");
}

#[test]
fn the_stored_samples_are_still_read_and_written() {
    let sandbox = Sandbox::empty();
    sandbox.write("seed", SAMPLE_SEED);
    for (name, option) in [("secret-key-v1.cbor", ""), ("secret-key-v1.pem", "--armor")] {
        let sample = crate::harness::sample(name);
        sandbox.write(name, &sample);
        assert!(
            sandbox
                .shell(&format!("swoosh pubkey --key {name} | swoosh verify -"))
                .text()
                .ends_with(SAMPLE_FINGERPRINT)
        );
        assert_eq!(sandbox.run(&format!("keygen sample --seed-file seed -o - {option}")).succeeds().stdout, sample);
    }
}

#[test]
fn pubkey_proves_afresh_under_the_same_fingerprint() {
    let sandbox = Sandbox::with_keys();
    let first = sandbox.run("pubkey --key alice.key --armor").text();
    assert!(first.starts_with("-----BEGIN SWOOSH PUBLIC KEY-----\n"));
    sandbox.run("pubkey --key alice.key --armor -o again.pub").succeeds();
    assert!(sandbox.read("again.pub") != first.as_bytes(), "the entropy is random");
    assert!(sandbox.run("verify again.pub").text().contains(&ALICE.public.fingerprint().to_string()));
}
