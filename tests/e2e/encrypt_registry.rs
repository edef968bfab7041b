//! Encrypted files between members, as their keys are rotated and revoked.

use serde_json::Value;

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

#[test]
fn a_team_shares_one_list_and_learns_each_sender_from_the_log() {
    let mut daemon = Daemon::start();
    let [ann, ben, cy] = ["ann", "ben", "cy"].map(|id| {
        let sandbox = Sandbox::at_home();
        daemon.write_invites(&sandbox.path(""), &[id]);
        let join =
            format!("swoosh keygen {id} --suite ring -o own.key; swoosh register --key own.key --invite {id}.invite");
        sandbox.shell(&join).succeeds();
        sandbox.write("team", "ann\nBen\ncy\n");
        sandbox.write("plain", "noon\n");
        sandbox
    });
    let encrypt = |sender: &Sandbox, options: &str| {
        let file = sender.run(&format!("encrypt --key own.key {options} plain")).succeeds().stdout;
        for member in [&ann, &ben, &cy] {
            member.write("sealed", &file);
        }
    };
    let decrypt = |reader: &Sandbox, options: &str| {
        let outcome = reader.run(&format!("decrypt --key own.key {options} --status-file status sealed")).succeeds();
        assert_eq!(outcome.stdout, b"noon\n");
        let status: Value = serde_json::from_slice(&reader.read("status")).unwrap();
        assert!(outcome.stderr.contains("sealed is from ann,") && status["id"] == "ann", "{}", outcome.stderr);
        (status["state"].clone(), outcome.stderr)
    };
    const ANY_MEMBER: &str = "decrypt --key own.key --any-member sealed";

    encrypt(&ann, "--recipients team --write-only");
    assert_eq!(decrypt(&ben, "--any-member").0, "current");
    ann.refuses(ANY_MEMBER, 3, "encrypted for 2 other keys");

    encrypt(&ann, "--recipients team");
    assert!(ann.run(ANY_MEMBER).succeeds().stderr.contains("from your own key"));
    for reader in [&ben, &cy] {
        assert_eq!(decrypt(reader, "--any-member").0, "current");
    }
    assert!(decrypt(&ben, "--peer-id cy --peer-id ann --peer-id nobody").1.contains("warning"));
    ben.refuses("decrypt --key own.key --peer-id cy --peer-id ben sealed", 3, "not one of the peers");
    ann.refuses("decrypt --key own.key --peer-id cy --peer-id ben sealed", 3, "which is your own");
    ann.refuses("encrypt --key own.key --recipients team --peer-id nobody plain", 4, "no id nobody");

    // A retired key is still found, until its id is revoked.
    ann.shell("swoosh keygen ann --suite ring -o new.key; swoosh rotate --key own.key --new-key new.key").succeeds();
    assert_eq!(decrypt(&ben, "--any-member").0, "retired");
    daemon.admin("revoke", &["ann"]);
    for options in ["", "--peer-id ann"] {
        ben.refuses(&format!("{ANY_MEMBER} {options}"), 5, "a later key of ann is revoked");
    }
    assert_eq!(decrypt(&ben, "--any-member --allow-revoked").0, "retired");
    assert!(decrypt(&ben, "--peer-id ann --peer-id cy").1.contains("a later key of ann is revoked"));
    ben.refuses("encrypt --key own.key --recipients team plain", 5, "team, line 1");

    // Enrolling again does not bring the old keys back, and the new key needs no confirmation from its own user.
    daemon.write_invites(&ann.path("again"), &["ann", "--replace"]);
    let enrol =
        "swoosh keygen ann --suite ring -o third.key; swoosh register --key third.key --invite again/ann.invite";
    ann.shell(enrol).succeeds();
    ben.refuses(ANY_MEMBER, 5, "a later key of ann is revoked");
    let own_file = "swoosh encrypt --key third.key --self plain | swoosh decrypt --key third.key --any-member";
    assert_eq!(ann.shell(own_file).text(), "noon\n");

    // An embedded key does not make a stranger a member, whatever id it has.
    cy.shell("swoosh keygen ben --suite ring -o stranger.key; swoosh encrypt --key stranger.key --peer own.pub --embed-key plain > forged")
        .succeeds();
    cy.refuses("decrypt --key own.key --any-member forged", 3, "not in the registry's log");

    // The ids come from the local log, so they need no daemon.
    daemon.kill();
    let outcome = cy.run("inspect --json sealed");
    assert_eq!(outcome.stderr, "");
    let description = outcome.json();
    let mut ids: Vec<_> = description["recipients"].as_array().unwrap().iter().map(|key| key["id"].as_str()).collect();
    ids.sort();
    assert_eq!((&*ids, description["sender_id"].as_str()), (&[Some("ann"), Some("ben"), Some("cy")][..], Some("ann")));
    assert!(cy.run("inspect sealed").text().contains("  ben\n"));
    assert_eq!(cy.run("inspect --json forged").json()["sender_id"], Value::Null);
    cy.write("registry.toml", "damaged");
    assert!(cy.run("inspect sealed --registry registry.toml").succeeds().stderr.contains("without their ids"));
}
