//! The rules for reading.

use std::fs::File;

use crate::harness::{ALICE, BOB, DERIVE, Run, Sandbox, as_people_save, shared_line};

#[test]
fn keys_load_from_standard_input_and_pipes() {
    let sandbox = Sandbox::with_keys();
    for script in [
        "swoosh derive --key - --peer bob.pub < alice.key",
        "cat bob.pub | swoosh derive --key alice.key --peer -",
        "swoosh derive --key <(cat alice.key) --peer <(cat bob.pub)",
    ] {
        assert_eq!(sandbox.shell(script).text(), shared_line(), "{script}");
    }
}

/// Root gives up the capabilities that override modes. The `if` shows that the modes bind.
#[test]
fn keys_load_with_mode_0440_from_a_read_only_directory_and_without_a_home() {
    let sandbox = Sandbox::with_keys();
    sandbox.write("alice.sealed", ALICE.secret.seal("word").unwrap().to_pem());
    let script = r#"mkdir keys; echo word > keys/word; mv alice.* bob.pub keys; chmod 0440 keys/*; chmod 0550 keys
        trap 'chmod 0700 keys' EXIT
        bound=(env); [ "$EUID" != 0 ] || bound=(setpriv --bounding-set -dac_override,-dac_read_search --inh-caps -all)
        "${bound[@]}" bash -ec 'cd keys
            if [ -v HOME ] || touch new || (: >> alice.key); then exit 9; fi
            swoosh derive --key alice.key --peer bob.pub
            swoosh derive --key alice.sealed --passphrase-file word --peer bob.pub'"#;
    assert_eq!(sandbox.shell(script).text(), shared_line().repeat(2));
}

#[test]
fn armored_keys_may_have_any_line_length() {
    let sandbox = Sandbox::empty();
    for width in [1, 40, 76, usize::MAX] {
        for (name, pem) in [("alice.key", &*ALICE.secret.to_pem()), ("bob.pub", &BOB.public.to_pem())] {
            let [begin, body @ .., end] = &pem.lines().collect::<Vec<_>>()[..] else { panic!("not PEM") };
            let body = body.concat().as_bytes().chunks(width).collect::<Vec<_>>().join(&b'\n');
            sandbox.write(name, [begin.as_bytes(), &body, end.as_bytes()].join(&b'\n'));
        }
        assert_eq!(sandbox.run(DERIVE).text(), shared_line(), "{width}");
    }
}

#[test]
fn a_wrong_secret_key_is_refused_for_what_it_is_and_not_quoted() {
    const BODY: &str = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU";
    let sandbox = Sandbox::with_keys();
    let plain = ALICE.secret.to_pem();
    let sealed = ALICE.secret.seal("word").unwrap().to_pem();
    let foreign = format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{BODY}\n-----END OPENSSH PRIVATE KEY-----\n");
    for (text, cause) in [
        ("", "empty"),
        (&plain[..150], "cut short"),
        (&plain[50..], "cut short"),
        (&sealed[..150], "cut short"),
        ("<!DOCTYPE html>\n<html></html>", "web page"),
        (&foreign, "another"),
        (&format!("AGE-SECRET-KEY-1{BODY}"), "key"),
    ] {
        sandbox.write("wrong", text);
        let message = sandbox.refuses("derive --key wrong --peer bob.pub", 3, cause).stderr;
        assert!(text.lines().all(|line| !message.contains(line)), "{message}");
    }
}

#[test]
fn standard_input_serves_one_input_only() {
    let sandbox = Sandbox::with_keys();
    sandbox.refuses("derive --key - --peer -", 2, "one input only");
    sandbox.refuses("verify bob.pub - -", 2, "one input only");
    sandbox.shell("cat alice.key | swoosh derive --key - --peer /dev/stdin").fails(2, "one input only");
}

#[test]
fn armored_keys_give_one_result_however_they_were_saved() {
    let sandbox = Sandbox::empty();
    let in_chat = |pem: &str| as_people_save(&format!("Here it is:\n```\n{pem}```\n"));
    for (secret, public) in in_chat(&ALICE.secret.to_pem()).into_iter().zip(in_chat(&BOB.public.to_pem())) {
        sandbox.write("alice.key", secret);
        sandbox.write("bob.pub", public);
        assert_eq!(sandbox.run(DERIVE).text(), shared_line());
    }
}

#[test]
fn a_wrong_file_is_refused_for_what_it_is() {
    let sandbox = Sandbox::with_keys();
    let cbor = BOB.public.to_cbor();
    let pem = BOB.public.to_pem();
    let mut newer = cbor.clone();
    newer[cbor.windows(7).position(|window| window == b"version").unwrap() + 7] = 2;
    let wrong_files: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (&cbor[..cbor.len() / 2], "cut short"),
        (&pem.as_bytes()[..pem.len() / 2], "cut short"),
        (b"<!DOCTYPE html>\n<html><body>Sign in</body></html>", "web page"),
        (b"-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n", "another"),
        (&newer, "version 2"),
        (&ALICE.secret.to_cbor(), "secret key"),
    ];
    for (bytes, cause) in wrong_files {
        sandbox.write("wrong", bytes);
        sandbox.refuses("derive --key alice.key --peer wrong -o out", 3, cause).fails(3, "swoosh: wrong: ");
    }
    sandbox.refuses("derive --key alice.pub --peer bob.pub", 3, "public key");
}

#[test]
fn an_unreadable_input_is_a_failure_of_the_system() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("inspect missing", 1, "cannot read missing");
    sandbox.refuses("inspect .", 1, "directory");
}

#[test]
fn reading_stops_at_the_limit() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("inspect /dev/zero", 3, "4 MiB");
    File::create(sandbox.path("sparse")).unwrap().set_len(1 << 36).unwrap();
    sandbox.run("inspect sparse").fails(3, "4 MiB");
}

#[test]
fn a_secret_key_in_the_wrong_place_is_not_echoed() {
    let sandbox = Sandbox::with_keys();
    let pem = ALICE.secret.to_pem();
    sandbox.write("secret.pem", &pem);
    for outcome in [
        sandbox.run("verify secret.pem").fails(3, "secret key"),
        sandbox.command("pubkey --key").arg(&*pem).outcome().fails(2, "a secret"),
        sandbox.command("pubkey").env("SWOOSH_KEY_FILE", &*pem).outcome().fails(2, "a secret"),
    ] {
        assert!(pem.lines().all(|line| !outcome.stderr.contains(line)), "{}", outcome.stderr);
    }
}
