//! `derive` with many peers.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{ALICE, BOB, CAROL, NEXT_BOB, Outcome, Party, Sandbox, shared_key, shared_line};
use crate::liar::Liar;
use crate::tools::have;

const DERIVE: &str = "derive --key alice.key";

/// Parses each line of JSON, with the wording of an error left out.
fn lines(outcome: &Outcome) -> Vec<Value> {
    let parse = |line| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        let error = line.as_object_mut().unwrap().remove("error");
        assert_eq!(error.is_some_and(|error| error.is_string()), line.get("key").is_none());
        line
    };
    str::from_utf8(&outcome.stdout).unwrap().lines().map(parse).collect()
}

fn key_of(peer: &Party) -> Value {
    json!({"id": peer.public.id(), "fingerprint": peer.public.fingerprint(), "key": ALICE.line_with(peer).trim_end()})
}

fn with_bad_proof(party: &Party) -> Vec<u8> {
    let mut file = party.public.to_cbor();
    *file.last_mut().unwrap() ^= 1;
    file
}

fn files(sandbox: &Sandbox) -> String {
    sandbox.shell("ls -A psk | xargs").text().trim_end().to_owned()
}

#[test]
fn json_has_a_line_for_each_peer_in_order_and_goes_on_after_failures() {
    let (_liar, sandbox) = Liar::with_members();
    sandbox.add(&CAROL);
    sandbox.write("bad\"proof", with_bad_proof(&BOB));
    let peers = "--peer missing carol.pub --peer-id nobody Bob --peer bad\"proof --peer alice.pub --peer bob.pub";
    let outcome = sandbox.run(&format!("{DERIVE} --json {peers}")).fails(4, "4 of 7 failed");
    let expected = [
        json!({"file": "missing", "status": 1}),
        key_of(&CAROL),
        json!({"id": "nobody", "status": 4}),
        key_of(&BOB),
        json!({"file": "bad\"proof", "status": 3}),
        json!({"file": "alice.pub", "status": 3}),
        key_of(&BOB),
    ];
    assert_eq!(lines(&outcome), expected);

    sandbox.run(&format!("{DERIVE} --json --peer bob.pub -o one")).succeeds();
    assert_eq!(serde_json::from_slice::<Value>(&sandbox.read("one")).unwrap(), key_of(&BOB));
    assert_eq!(sandbox.mode("one"), 0o600);
    sandbox.refuses(&format!("{DERIVE} --json --peer bob.pub carol.pub -o /dev/full"), 1, "cannot write");
}

#[test]
fn all_asks_for_one_head_and_reports_a_revoked_member() {
    let (liar, sandbox) = Liar::with_members();
    liar.register(&CAROL);
    assert_eq!(lines(&sandbox.run(&format!("{DERIVE} --all --json")).succeeds()), [key_of(&BOB), key_of(&CAROL)]);
    assert_eq!(liar.requests().iter().filter(|route| route.starts_with("/v1/checkpoint")).count(), 1);
    sandbox.run(&format!("{DERIVE} --all --out-dir psk")).succeeds();
    assert_eq!(files(&sandbox), "bob.psk carol.psk");

    liar.revoke(&BOB);
    let outcome = sandbox.run(&format!("{DERIVE} --all --json")).fails(5, "revoked");
    assert_eq!(lines(&outcome), [json!({"id": "bob", "status": 5}), key_of(&CAROL)]);
    sandbox.run(&format!("{DERIVE} --all --out-dir psk")).fails(5, "removed psk/bob.psk");
    assert_eq!(files(&sandbox), "carol.psk");

    liar.go_down();
    sandbox.refuses(&format!("{DERIVE} --all --json"), 6, "not available");
    sandbox.refuses(&format!("{DERIVE} --all --out-dir psk"), 6, "not available");
    assert_eq!(files(&sandbox), "carol.psk");
}

#[test]
fn a_directory_gets_private_files_and_keeps_none_of_a_failed_peer() {
    let sandbox = Sandbox::with_keys();
    sandbox.add(&CAROL);
    sandbox.write("forged", with_bad_proof(&BOB));
    sandbox.write("next.pub", NEXT_BOB.public.to_cbor());
    sandbox.write("cut/bob.pub", &BOB.public.to_cbor()[..1000]);
    let derive = |peers: &str| sandbox.run(&format!("{DERIVE} --out-dir psk --peer carol.pub {peers}"));
    for (peers, status, cause) in [
        ("forged", 3, "proof"),
        ("cut/bob.pub", 3, "cut short"),
        ("gone/bob.pub", 1, "cannot read"),
        ("bob.pub next.pub", 2, "the id bob too"),
    ] {
        assert_eq!(derive("bob.pub").text(), "");
        assert_eq!(sandbox.read("psk/bob.psk"), shared_line().as_bytes());
        assert_eq!((sandbox.mode("psk"), sandbox.mode("psk/bob.psk")), (0o700, 0o600));
        fs::remove_file(sandbox.path("psk/carol.psk")).unwrap();
        derive(peers).fails(status, cause);
        assert_eq!(files(&sandbox), "carol.psk");
    }
    derive("bob.pub --format raw --context wg --length 16").succeeds();
    assert_eq!(sandbox.read("psk/bob.psk"), shared_key(b"wg", 16));

    sandbox.write("psk/bob.psk", BOB.secret.to_cbor());
    derive("bob.pub").fails(2, "holds a key");
    derive("forged").fails(3, "proof");
    assert_eq!(sandbox.read("psk/bob.psk"), *BOB.secret.to_cbor());
}

#[test]
fn options_that_do_not_go_together_are_refused() {
    let sandbox = Sandbox::with_keys();
    let pin = format!("--peer bob.pub bob.pub --json --fingerprint {}", BOB.public.fingerprint());
    for (options, cause) in [
        ("--peer bob.pub --peer-id carol", "--json or --out-dir"),
        ("--all", "--json or --out-dir"),
        ("--all --json --peer bob.pub", "cannot be used with"),
        ("--all --json --peer-id bob", "cannot be used with"),
        ("--peer bob.pub --json --out-dir psk", "cannot be used with"),
        ("--peer bob.pub --out-dir psk -o out", "cannot be used with"),
        ("--peer bob.pub --json --format raw", "raw"),
        (&pin, "pins one peer"),
    ] {
        sandbox.refuses(&format!("{DERIVE} {options}"), 2, cause);
    }
}

/// The keys come to 80 MB. Each core holds one at a time, so the number of cores is fixed.
#[test]
fn memory_does_not_grow_with_the_peers() {
    if !have(&["time"], "the peak of memory") {
        return;
    }
    let sandbox = Sandbox::with_keys();
    let peers = "bob.pub ".repeat(300);
    let script = format!("RAYON_NUM_THREADS=2 env time -f %M -o kib swoosh {DERIVE} --json --peer {peers}");
    assert_eq!(lines(&sandbox.shell(&script).succeeds()), vec![key_of(&BOB); 300]);
    let kib: u32 = String::from_utf8(sandbox.read("kib")).unwrap().trim().parse().unwrap();
    assert!(kib < 62_500, "{kib} KiB");
}
