//! Choosing a suite, and what happens where two suites meet.

use swoosh_core::{Sides, Suite};

use crate::harness::{Outcome, Party, Run, Sandbox};

/// Runs `keygen` with `SWOOSH_SUITE` set to `variable`.
fn keygen(sandbox: &Sandbox, options: &str, variable: &str) -> Outcome {
    sandbox.command(&format!("keygen a --force {options}")).env("SWOOSH_SUITE", variable).outcome()
}

fn lines_of_advice(outcome: &Outcome) -> usize {
    outcome.stderr.lines().filter(|line| line.contains("--suite ring")).count()
}

fn suite_made(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.run("inspect --json a.pub").json()["suite"].clone()
}

#[test]
fn the_option_names_the_suite_and_else_the_environment() {
    let sandbox = Sandbox::empty();
    for (options, variable, suite) in [
        ("--suite ring", "", "ring-8k-x25519"),
        ("", "ring", "ring-8k-x25519"),
        ("--sides both", "ring-8k\r\n", "ring-8k"),
        ("--suite swoosh --sides left", "ring", "swoosh"),
        ("--suite swoosh-x25519 --sides left", "abacus", "swoosh-x25519"),
    ] {
        assert_eq!(lines_of_advice(&keygen(&sandbox, options, variable).succeeds()), 0);
        assert_eq!(suite_made(&sandbox), suite);
    }
}

#[test]
fn without_a_suite_the_default_is_made_with_one_line_of_advice() {
    let sandbox = Sandbox::empty();
    let outcome = keygen(&sandbox, "--sides left", "");
    assert_eq!(lines_of_advice(&outcome), 1, "{}", outcome.stderr);
    assert_eq!(outcome.text().len(), 65, "standard output has the fingerprint alone");
    assert_eq!(suite_made(&sandbox), "swoosh-x25519");
}

#[test]
fn an_unknown_suite_and_a_ring_key_with_one_side_are_wrong_usage() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("keygen a --suite ring-4k", 2, "ring-16k-x25519");
    keygen(&sandbox, "", "ring-4k").fails(2, "SWOOSH_SUITE").fails(2, "ring-16k-x25519");
    for suite in ["ring", "ring-8k", "ring-16k", "ring-16k-x25519"] {
        sandbox.refuses(&format!("keygen a --suite {suite} --sides left"), 2, "always has both sides");
        keygen(&sandbox, "--sides right", suite).fails(2, "always has both sides");
    }
    assert!(sandbox.names().is_empty());
}

/// Makes a sandbox in which Alice and Bob have `swoosh-x25519`, and Rita has `ring-8k-x25519`.
fn mixed_group() -> Sandbox {
    let sandbox = Sandbox::at_home();
    sandbox.add(&Party::new("rita", Suite::Ring8kX25519, Sides::Both));
    sandbox
}

#[test]
fn a_mismatch_names_both_suites_and_a_keygen_that_mends_it() {
    let sandbox = mixed_group();
    let cause = "alice.key and rita.pub: the two keys have different suites, swoosh-x25519 and ring-8k-x25519";
    sandbox.refuses("encrypt --key alice.key --peer rita.pub -o out", 3, cause).fails(3, "swoosh keygen alice");
    let message = sandbox.refuses("derive --key alice.key --peer rita.pub", 3, cause).stderr;

    let commands: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    let [for_alice, for_rita] = commands[..] else { panic!("{message}") };
    sandbox.shell(&format!("{for_alice}; swoosh derive --key new.key --peer rita.pub; rm new.*")).succeeds();
    sandbox.shell(&format!("{for_rita}; swoosh derive --key alice.key --peer new.pub")).succeeds();
}

#[test]
fn among_many_peers_only_the_one_of_another_suite_fails() {
    let outcome = mixed_group().run("derive --key alice.key --peer rita.pub bob.pub --json");
    let outcome = outcome.fails(3, "swoosh keygen alice --suite ring-8k-x25519");
    let lines = serde_json::Deserializer::from_slice(&outcome.stdout).into_iter();
    let lines: Vec<serde_json::Value> = lines.map(Result::unwrap).collect();
    assert!(lines[0]["error"].as_str().unwrap().ends_with("swoosh-x25519 and ring-8k-x25519"), "{lines:?}");
    assert!(lines[1]["key"].is_string(), "{lines:?}");
}

#[test]
fn a_file_that_claims_keys_of_two_suites_is_refused_with_both_names() {
    let sandbox = mixed_group();
    let fingerprint = |file: &str| {
        let described = sandbox.run(&format!("inspect --json {file}")).json();
        base16ct::lower::decode_vec(described["fingerprint"].as_str().unwrap()).unwrap()
    };
    let mut file = sandbox.run("encrypt --key alice.key --peer bob.pub").succeeds().stdout;
    let sender = fingerprint("alice.pub");
    let place = file.windows(sender.len()).position(|window| window == sender).unwrap();
    file[place..][..sender.len()].copy_from_slice(&fingerprint("rita.pub"));
    sandbox.write("altered", file);
    sandbox.refuses("decrypt --key bob.key --peer rita.pub altered", 3, "swoosh-x25519 and ring-8k-x25519");
}

#[test]
fn sessions_and_verify_take_keys_of_different_suites() {
    let sandbox = mixed_group();
    assert_eq!(sandbox.run("verify rita.pub alice.pub bob.pub").text().lines().count(), 3);
    sandbox.run("session offer --key rita.key -o offer").succeeds();
    let key = sandbox.run("session start --key alice.key --peer rita.pub --offer offer -o hello").text();
    assert_eq!(sandbox.run("session accept --key rita.key --peer alice.pub hello").text(), format!("alice {key}"));
}
