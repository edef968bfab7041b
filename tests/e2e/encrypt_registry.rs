//! Encrypted files between members, as their keys are rotated and revoked.

use crate::daemon::Daemon;
use crate::harness::{ALICE, CAROL, NEXT_ALICE, NEXT_BOB, Sandbox};

const DECRYPT: &str = "decrypt --key next.key --key bob.key --peer-id alice sealed";

#[test]
fn a_file_outlives_both_of_its_keys() {
    let mut daemon = Daemon::start();
    let [alice, bob] = [("alice", &NEXT_ALICE), ("bob", &NEXT_BOB)].map(|(id, next)| {
        let sandbox = Sandbox::at_home();
        daemon.write_invites(&sandbox.path(""), &[id]);
        sandbox.run(&format!("register --key {id}.key --invite {id}.invite")).succeeds();
        sandbox.write("next.key", next.secret.to_cbor());
        sandbox
    });
    alice.write("plain", "noon\n");
    bob.write("sealed", alice.run("encrypt --key alice.key --peer-id bob plain").succeeds().stdout);
    let warnings = |options: &str| {
        let outcome = bob.run(&format!("{DECRYPT} {options}")).succeeds();
        assert_eq!(outcome.stdout, b"noon\n");
        outcome.stderr
    };
    assert_eq!(warnings(""), "");
    bob.refuses("decrypt --key bob.key --peer-id bob sealed", 3, "never been registered for bob");
    bob.refuses("decrypt --key bob.key --peer-id carol sealed", 4, "no id carol");
    bob.refuses(&format!("{DECRYPT} --fingerprint {}", CAROL.public.fingerprint()), 3, "has the fingerprint");

    // Both rotate. Old keys still read, and no longer write.
    alice.run("rotate --key alice.key --new-key next.key").succeeds();
    bob.run("rotate --key bob.key --new-key next.key").succeeds();
    assert!(warnings("").contains("retired"));
    alice.refuses("encrypt --key alice.key --peer-id bob plain", 3, "is not your key");
    let fetch = format!("fetch alice --fingerprint {} --force -o old.pub", ALICE.public.fingerprint());
    assert!(bob.run(&fetch).succeeds().stderr.contains("retired"));
    assert_eq!(bob.run("decrypt --key bob.key --peer old.pub sealed").text(), "noon\n");

    bob.run("revoke --key bob.key").succeeds();
    assert!(warnings("").contains("retired"));
    alice.run("revoke --key alice.key").succeeds();
    bob.refuses(&format!("{DECRYPT} -o opened"), 5, "--allow-revoked");
    bob.refuses(&fetch, 5, "revoked");
    assert!(warnings("--allow-revoked").contains("may not be from alice"));

    daemon.kill();
    bob.refuses(DECRYPT, 6, "--max-stale");
    bob.refuses(&format!("{DECRYPT} --max-stale 1h"), 5, "revoked");
}
