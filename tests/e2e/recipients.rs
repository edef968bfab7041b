//! Encrypted files for several recipients, between key files: lists, embedded keys, and finding the sender.

use std::sync::LazyLock;

use serde_json::{Value, json};
use swoosh_core::{Sides, Suite};

use crate::harness::{BOB, Party, Sandbox, as_people_save, sample};

const TEXT: &str = "noon\n";

static TEAM: LazyLock<[Party; 4]> =
    LazyLock::new(|| ["ann", "ben", "cy", "dee"].map(|id| Party::new(id, Suite::Ring8kX25519, Sides::Both)));

/// Holds the team's keys, and `plain`.
fn team() -> Sandbox {
    let sandbox = Sandbox::empty();
    for party in &*TEAM {
        sandbox.add(party);
    }
    sandbox.write("plain", TEXT);
    sandbox
}

fn fingerprint(id: &str) -> String {
    TEAM.iter().find(|party| party.public.id().as_str() == id).unwrap().public.fingerprint().to_string()
}

impl Sandbox {
    /// Makes `sealed`, from Ann.
    #[track_caller]
    fn seal(&self, options: &str) {
        assert_eq!(self.run(&format!("encrypt --key ann.key {options} -o sealed plain")).succeeds().stderr, "");
    }

    /// Returns the ids of those who can decrypt `sealed`.
    fn readers(&self) -> Vec<&'static str> {
        let can_read =
            |id: &&str| self.run(&format!("decrypt --key {id}.key --peer ann.pub sealed")).stdout == TEXT.as_bytes();
        ["ann", "ben", "cy", "dee"].into_iter().filter(can_read).collect()
    }

    /// Decrypts `sealed`, and returns its standard error and its status file.
    #[track_caller]
    fn unseal(&self, options: &str) -> (String, Value) {
        let outcome = self.run(&format!("decrypt {options} --status-file status sealed")).succeeds();
        assert_eq!(outcome.stdout, TEXT.as_bytes());
        (outcome.stderr, serde_json::from_slice(&self.read("status")).unwrap())
    }
}

#[test]
fn any_mix_of_recipients_can_read_and_nobody_else() {
    let sandbox = team();
    sandbox.write("list", "./cy.pub\n");
    sandbox.write("with-sender", "./cy.pub\n./ann.pub\n");
    let cases: [(_, u8, &[_]); _] = [
        ("--peer ben.pub", 1, &["ben"]),
        ("--peer ben.pub --peer ./ben.pub", 1, &["ben"]),
        ("--recipients list", 1, &["cy"]),
        ("--self", 2, &["ann"]),
        ("--peer ben.pub --peer ann.pub", 2, &["ann", "ben"]),
        ("--peer ben.pub --recipients list --self", 2, &["ann", "ben", "cy"]),
        ("--recipients with-sender --recipients list", 2, &["ann", "cy"]),
        ("--recipients with-sender --write-only", 2, &["cy"]),
        ("--peer dee.pub --embed-key", 2, &["dee"]),
    ];
    for (options, version, readers) in cases {
        sandbox.seal(options);
        assert_eq!((sandbox.read("sealed")[12], &*sandbox.readers()), (version, readers), "{options}");
    }
}

#[test]
fn every_suite_takes_every_option() {
    for suite in Suite::ALL {
        let sandbox = Sandbox::empty();
        let script = format!(
            "for id in a b c; do swoosh keygen $id --suite {suite} > $id.fingerprint; done
             seq 20000 > plain
             swoosh encrypt --key a.key --peer b.pub --peer c.pub --embed-key --write-only --armor plain > sealed
             swoosh decrypt --key c.key --fingerprint $(cat a.fingerprint) sealed | cmp - plain
             swoosh inspect --json sealed"
        );
        assert_eq!(sandbox.shell(&script).json()["recipients"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_list_is_read_as_people_save_it_and_relative_to_itself() {
    let sandbox = team();
    sandbox.write("team/keys/ben b.pub", sandbox.read("ben.pub"));
    let list = format!("# Zoë's list\n\nkeys/ben b.pub  {}  # pinned\n../cy.pub\n", fingerprint("ben").to_uppercase());
    for form in as_people_save(&list).into_iter().chain([list.replace('\n', "\r").into()]) {
        sandbox.write("team/list", form);
        sandbox.seal("--recipients team/list");
        assert_eq!(sandbox.readers(), ["ben", "cy"]);
    }
    for list in ["<(echo ./dee.pub)", "- <<< ./dee.pub", "/dev/stdin <<< ./dee.pub"] {
        sandbox
            .shell(&format!("rm sealed; swoosh encrypt --key ann.key -o sealed plain --recipients {list}"))
            .succeeds();
        assert_eq!(sandbox.readers(), ["dee"]);
    }
}

#[test]
fn a_faulty_list_or_recipient_is_named_and_nothing_is_written() {
    let sandbox = team();
    sandbox.add(&BOB);
    let mut bad_proof = sandbox.read("cy.pub");
    *bad_proof.last_mut().unwrap() ^= 1;
    sandbox.write("bad.pub", bad_proof);
    let many: String = (0..1001).map(|number| format!("./{number}.pub\n")).collect();
    let cases = [
        (String::new(), 3, "list: the list names no recipient"),
        ("# nobody\r\n \n".into(), 3, "list: the list names no recipient"),
        ("./ben.pub\n./bad.pub".into(), 3, "list, line 2: ./bad.pub: the key's proof does not verify"),
        ("./bob.pub\n./ben.pub".into(), 3, "list, line 1: ann.key and ./bob.pub: the two keys have different suites"),
        ("./ben.pub\n./gone.pub".into(), 1, "list, line 2: cannot read ./gone.pub"),
        (format!("./ben.pub\n./ben.pub {}", fingerprint("cy")), 3, "line 2: ./ben.pub: the key's fingerprint is"),
        (format!("./ben.pub {}", &fingerprint("ben")[1..]), 3, "line 1: what follows the path is not a fingerprint"),
        ("ben.pub".into(), 2, "put ./ before it"),
        (TEAM[1].public.to_pem(), 3, "public key, where a list of recipients belongs"),
        (many, 2, "1001 recipients are named"),
        ("#".repeat(2 << 20), 3, "at most 1 MiB"),
    ];
    for (list, status, cause) in cases {
        sandbox.write("list", list);
        for output in ["-", "sealed"] {
            sandbox.refuses(&format!("encrypt --key ann.key --recipients list -o {output} plain"), status, cause);
        }
    }
    let both =
        sandbox.refuses("encrypt --key ann.key --peer bad.pub --peer ben.pub --peer gone plain", 3, "2 of 3 failed");
    assert!(both.stderr.contains("bad.pub") && both.stderr.contains("cannot read gone"), "{}", both.stderr);
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let sandbox = team();
    sandbox.write("list", "./ben.pub\n");
    sandbox.write("only-ann", "./ann.pub\n");
    let pin = format!("--fingerprint {}", fingerprint("ben"));
    let cases = [
        ("plain", 2, "no recipient is named"),
        ("--self --write-only plain", 2, "cannot be used with"),
        ("--peer ann.pub --peer ben.pub --write-only plain", 2, "ann.pub: the sender cannot be a recipient"),
        ("--recipients only-ann --write-only plain", 2, "the only recipient is you"),
        ("--peer ann.pub --write-only plain", 2, "the sender cannot be a recipient"),
        ("--peer ann.pub plain", 3, "use --self"),
        (&format!("--peer ben.pub --peer cy.pub {pin} plain"), 2, "--fingerprint pins one peer"),
        (&format!("--recipients list {pin} plain"), 2, "--fingerprint pins one peer"),
        ("--peer ben.pub --max-stale 1h plain", 2, "--peer-id"),
        ("--recipients -", 2, "one input only"),
        ("--recipients list -o list plain", 2, "also an input"),
        ("--recipients list --force -o ben.pub plain", 2, "also an input"),
    ];
    for (options, status, cause) in cases {
        sandbox.refuses(&format!("encrypt --key ann.key {options}"), status, cause);
    }
    sandbox.seal("--self");
    sandbox.refuses("decrypt --key ann.key --any-member --any-sender sealed", 2, "cannot be used with");
    for outputs in ["--status-file -", "-o out --status-file ./out"] {
        sandbox.refuses(&format!("decrypt --key ann.key {outputs} sealed"), 2, "both the plaintext and the status");
    }
    sandbox.refuses("decrypt --key ann.key --status-file sealed sealed", 2, "also an input");
    sandbox.refuses("decrypt --key ann.key --status-file ben.key sealed", 2, "holds a key");
}

#[test]
fn the_sender_is_found_among_several_peers_and_named() {
    let sandbox = team();
    for recipients in ["--peer ben.pub", "--peer ben.pub --peer cy.pub"] {
        sandbox.seal(recipients);
        let (stderr, status) = sandbox.unseal("--key dee.key --key ben.key --peer cy.pub --peer ann.pub");
        assert_eq!(stderr, format!("swoosh: sealed is from ann, with the key {}\n", fingerprint("ann")));
        let expected = json!({
            "id": "ann", "fingerprint": fingerprint("ann"), "source": "peer", "state": null, "recipient": fingerprint("ben"),
        });
        assert_eq!(status, expected);
        assert_eq!(sandbox.unseal("--key ben.key --peer ann.pub"), (String::new(), expected));

        let decrypt = "decrypt --key ben.key --status-file new-status sealed";
        sandbox.refuses(decrypt, 2, "no option says whom to accept");
        sandbox.refuses(&format!("{decrypt} --peer cy.pub --peer dee.pub"), 3, "not one of the peers that you name");
        sandbox.refuses(&format!("{decrypt} --peer ann.pub --peer gone"), 1, "cannot read gone");
        sandbox.refuses(&format!("{decrypt} --any-sender"), 3, "has no embedded key");
        let pinned = format!("{decrypt} --peer ann.pub --peer cy.pub --fingerprint {}", fingerprint("cy"));
        sandbox.refuses(&pinned, 3, "fingerprint is");
    }
    sandbox.refuses("decrypt --key dee.key --peer ann.pub sealed", 3, "encrypted for 2 other keys");
}

#[test]
fn an_embedded_key_is_accepted_only_when_asked_for() {
    let sandbox = team();
    sandbox.seal("--peer ben.pub --embed-key --write-only");
    let (stderr, status) = sandbox.unseal(&format!("--key ben.key --fingerprint {}", fingerprint("ann")));
    assert_eq!(stderr, format!("swoosh: sealed is from the key {}, which calls itself ann\n", fingerprint("ann")));
    assert_eq!(status["source"], "embedded");
    assert!(sandbox.unseal("--key ben.key --any-sender").0.contains("warning: nothing shows who made"));

    let decrypt = "decrypt --key ben.key --status-file new-status sealed";
    sandbox.refuses(decrypt, 2, "--fingerprint");
    sandbox.refuses(&format!("{decrypt} --fingerprint {}", fingerprint("cy")), 3, "fingerprint is");
    sandbox.refuses(&format!("{decrypt} --any-sender --fingerprint {}", fingerprint("cy")), 3, "fingerprint is");
    let others = format!("{decrypt} --peer cy.pub --peer dee.pub --fingerprint {}", fingerprint("ann"));
    sandbox.refuses(&others, 3, "not one of the peers");
    sandbox.refuses("decrypt --key ann.key --any-sender sealed", 3, "you wrote it with --write-only");

    // Each key takes about 216 KB, and ends with its proof.
    let file = sandbox.read("sealed");
    for (offset, cause) in [(200_000, "its embedded key is refused"), (420_000, "its ephemeral key is refused")] {
        let mut altered = file.clone();
        altered[offset] ^= 1;
        sandbox.write("sealed", altered);
        for accept in ["--any-sender", "--peer ann.pub"] {
            sandbox.refuses(&format!("{decrypt} {accept}"), 3, cause);
        }
    }
}

#[test]
fn an_own_file_needs_no_option_and_never_passes_for_a_peers() {
    let sandbox = team();
    sandbox.seal("--peer ben.pub --self");
    for keys in ["--key ann.key", "--key ben.key --key ann.key"] {
        let (stderr, status) = sandbox.unseal(keys);
        assert!(stderr.contains("from your own key"), "{stderr}");
        assert_eq!((&status["id"], &status["source"]), (&json!("ann"), &json!("own")));
    }
    sandbox.unseal("--key ann.key --peer ben.pub --peer ann.pub");
    sandbox.refuses("decrypt --key ann.key --peer ben.pub sealed", 3, "which is your own");
    sandbox.refuses("decrypt --key ann.key --peer ben.pub --peer cy.pub sealed", 3, "which is your own");
    sandbox.refuses(&format!("decrypt --key ann.key --fingerprint {} sealed", fingerprint("ben")), 3, "fingerprint is");

    let mut reflected = sandbox.read("sealed");
    reflected[13..45].copy_from_slice(TEAM[1].public.fingerprint().as_bytes());
    sandbox.write("sealed", reflected);
    sandbox.refuses("decrypt --key ann.key --peer ben.pub sealed", 3, "not authentic");
}

#[test]
fn a_file_that_fails_late_leaves_no_output_and_no_status() {
    let sandbox = team();
    sandbox.write("plain", vec![b'a'; 2 << 20]);
    sandbox.seal("--peer ben.pub --self");
    let file = sandbox.read("sealed");
    sandbox.write("sealed", &file[..file.len() - (65_536 + 3 * 16)]);
    let outcome = sandbox.refuses("decrypt --key ann.key -o opened --status-file status sealed", 3, "not authentic");
    assert!(!outcome.stderr.contains("your own key"), "{}", outcome.stderr);
}

#[test]
fn inspect_lists_the_recipients() {
    let sandbox = team();
    sandbox.seal("--peer ben.pub --peer cy.pub --embed-key");
    let mut recipients = [fingerprint("ben"), fingerprint("cy")];
    recipients.sort();
    let expected = json!({
        "type": "swoosh-encrypted-file", "version": 2, "sender": fingerprint("ann"), "recipient": null,
        "recipients": recipients.iter().map(|key| json!({ "fingerprint": key, "id": null })).collect::<Vec<_>>(),
        "embedded_key": true, "write_only": false,
    });
    assert_eq!(sandbox.run("inspect --json sealed").json(), expected);
    let text = sandbox.run("inspect sealed").text();
    assert!(text.ends_with(&format!("recipient    {}\nrecipient    {}\n", recipients[0], recipients[1])), "{text}");

    sandbox.seal("--peer ben.pub --write-only");
    let description = sandbox.run("inspect --json sealed").json();
    assert_eq!((&description["recipient"], &description["write_only"]), (&json!(fingerprint("ben")), &json!(true)));
}

#[test]
fn the_samples_of_version_2_stay_readable() {
    const SENDER: &str = "28b5b41371fa258fb9271ea95ca91825a7a277f184ee3e18c79104fdc1585557";
    let sandbox = Sandbox::empty();
    sandbox.write("key", sample("ring-8k-sealed-key-v1.pem"));
    sandbox.write("word", "sample");
    for (name, accept) in
        [("encrypted-v2.swoosh", format!("--fingerprint {SENDER}")), ("encrypted-v2.pem", String::new())]
    {
        sandbox.write(name, sample(name));
        let text = sandbox.run(&format!("decrypt --key key --passphrase-file word {accept} {name}")).text();
        assert_eq!(text, "This file has format version 2.\n");
    }
}
