//! `verify`, and the same check inside `derive`.

use swoosh_core::hazmat;

use crate::harness::{BOB, Sandbox};

fn sandbox_with_bad_proofs() -> Sandbox {
    let sandbox = Sandbox::with_keys();
    let mut flipped = BOB.public.to_cbor();
    *flipped.last_mut().unwrap() ^= 1;
    sandbox.write("flipped.pub", flipped);
    sandbox.write("unproven.pub", hazmat::passive_public_key(&BOB.secret).to_cbor());
    sandbox
}

#[test]
fn a_key_without_a_valid_proof_is_never_used() {
    let sandbox = sandbox_with_bad_proofs();
    for file in ["flipped.pub", "unproven.pub"] {
        sandbox.refuses(&format!("verify {file}"), 3, "proof");
        sandbox.refuses(&format!("derive --key alice.key --peer {file} -o out"), 3, "proof");
    }
}

#[test]
fn every_file_is_reported() {
    let outcome = sandbox_with_bad_proofs().run("verify flipped.pub alice.pub missing.pub bob.pub");
    let outcome = outcome.fails(3, "flipped.pub").fails(3, "cannot read missing.pub").fails(3, "2 of 4");
    let stdout = String::from_utf8(outcome.stdout).unwrap();
    let verdicts: Vec<_> = stdout.lines().map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(verdicts, ["alice.pub: ok", "bob.pub: ok"]);
}

#[test]
fn a_missing_file_is_a_failure_of_the_system() {
    Sandbox::with_keys().run("verify bob.pub missing.pub").fails(1, "missing.pub");
}
