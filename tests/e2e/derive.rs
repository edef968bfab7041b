//! `derive`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use base64ct::{Base64, Encoding};
use swoosh_core::{Backend, Sides, Suite};

use crate::harness::{ALICE, BOB, DERIVE, Party, Run, Sandbox, hex_line, shared_key, shared_line};
use crate::tools::skip;

#[test]
fn both_parties_print_the_same_key_and_nothing_else() {
    let sandbox = Sandbox::with_keys();
    for arguments in [DERIVE, "derive --key bob.key --peer alice.pub"] {
        let outcome = sandbox.run(arguments);
        assert_eq!(outcome.stderr, "");
        assert_eq!(outcome.text(), shared_line());
    }
}

#[test]
fn context_length_and_format_reach_the_key() {
    let sandbox = Sandbox::with_keys();
    let derive = |options| sandbox.run(&format!("{DERIVE} {options}"));
    assert_eq!(derive("--context café --length 16").text(), hex_line(&shared_key("café".as_bytes(), 16)));
    assert_eq!(derive("--format raw --length 1024").succeeds().stdout, shared_key(b"", 1024));
    assert_eq!(derive("--format base64").text(), Base64::encode_string(&shared_key(b"", 32)) + "\n");

    let not_utf8 = b"\xff\xfe";
    let outcome = sandbox.command(DERIVE).arg("--context").arg(OsStr::from_bytes(not_utf8)).outcome();
    assert_eq!(outcome.text(), hex_line(&shared_key(not_utf8, 32)));
    for length in ["15", "1025", "many"] {
        sandbox.refuses(&format!("{DERIVE} --length {length}"), 2, "--length");
    }
}

#[test]
fn a_fingerprint_pins_the_peer() {
    let sandbox = Sandbox::with_keys();
    let alice = ALICE.public.fingerprint().to_string();
    let bob = BOB.public.fingerprint().to_string();
    assert_eq!(sandbox.run(&format!("{DERIVE} --fingerprint {}", bob.to_uppercase())).text(), shared_line());
    sandbox.refuses(&format!("{DERIVE} --fingerprint {alice} -o out"), 3, &bob);
    sandbox.refuses(&format!("{DERIVE} --fingerprint {}", &bob[..32]), 2, "--fingerprint");
}

#[test]
fn keys_that_cannot_be_combined_are_refused() {
    let sandbox = Sandbox::with_keys();
    sandbox.add(&Party::new("plain", Suite::Swoosh, Sides::Right));
    sandbox.add(&Party::new("lefty", Suite::SwooshX25519, Sides::Left));
    sandbox.refuses("derive --key alice.key --peer alice.pub", 3, "other party's public key");
    sandbox.refuses("derive --key alice.key --peer plain.pub", 3, "same --suite");
    sandbox.refuses("derive --key alice.key --peer lefty.pub", 3, "the other side");
}

#[test]
fn the_key_may_come_from_the_environment() {
    let sandbox = Sandbox::with_keys();
    let with = |arguments, key| sandbox.command(arguments).env("SWOOSH_KEY_FILE", key).outcome();
    assert_eq!(with("derive --peer bob.pub", "alice.key").text(), shared_line());
    assert_eq!(with(DERIVE, "missing.key").text(), shared_line());
    sandbox.refuses("derive --peer bob.pub", 2, "--key");
}

#[test]
fn every_backend_gives_the_same_key_or_is_refused() {
    let sandbox = Sandbox::with_keys();
    let with = |backend: &str| sandbox.command(DERIVE).env("SWOOSH_BACKEND", backend).outcome();
    for backend in Backend::ALL {
        let name = backend.to_string();
        if backend.is_available() {
            assert_eq!(with(&name).text(), shared_line());
        } else {
            with(&name).fails(2, "SWOOSH_BACKEND");
            skip(&format!("the program on {name}"), "this CPU lacks it");
        }
    }
    assert_eq!(with("").text(), shared_line());
    with("abacus").fails(2, "SWOOSH_BACKEND");
}

#[test]
fn a_whole_exchange_fits_a_256_kib_stack() {
    let script = "ulimit -s 256; swoosh keygen carol > /dev/null; swoosh keygen dave > /dev/null
        swoosh derive --key carol.key --peer dave.pub; swoosh derive --key dave.key --peer carol.pub
        export XDG_STATE_HOME=$PWD; swoosh session offer --key dave.key -o offer
        swoosh session start --key carol.key --peer dave.pub --offer offer -o hello > /dev/null
        swoosh session accept --key dave.key --peer carol.pub hello > /dev/null";
    for suite in [Suite::SwooshX25519, Suite::Ring8kX25519, Suite::Ring16kX25519] {
        let text = Sandbox::empty().shell(&format!("export SWOOSH_SUITE={suite}; {script}")).text();
        assert!(matches!(text.lines().collect::<Vec<_>>()[..], [carol, dave] if carol == dave), "{suite}: {text}");
    }
}
