//! Slips of the hand that must not give a secret away.

use std::fs;

use base64ct::{Base64, Base64UrlUnpadded, Encoding};

use crate::harness::{ALICE, Outcome, Run, SWOOSH, Sandbox, hex_line};
use crate::passphrase::sealed_sandbox;

const PKID: &str = env!("CARGO_BIN_EXE_swoosh-pkid");

/// Secrets in encodings that the programs know nothing about.
fn encoded_secrets() -> Vec<String> {
    let random = ALICE.public.fingerprint();
    let random = random.as_bytes();
    vec![
        Base64::encode_string(ALICE.secret.to_pem().as_bytes()),
        format!("./{}", Base64UrlUnpadded::encode_string(random)),
        Base64::encode_string(&random[..16]),
        hex_line(&random[..16]),
        random.iter().map(|byte| format!("{byte:03}/")).collect::<String>() + "x.key",
        "correct horse battery staple".into(),
        "mysql://u:hunter2@h".into(),
    ]
}

#[track_caller]
fn assert_is_hidden(secret: &str, outcome: &Outcome) {
    let printed = format!("{}{}", String::from_utf8_lossy(&outcome.stdout), outcome.stderr);
    assert_ne!(outcome.status, Some(0), "{printed}");
    assert!(printed.contains("not shown"), "{printed}");
    for part in secret.as_bytes().windows(7) {
        assert!(!printed.contains(str::from_utf8(part).unwrap()), "{printed}");
    }
}

#[test]
fn a_secret_in_place_of_a_name_is_not_printed_in_any_encoding() {
    let sandbox = Sandbox::with_keys();
    // `@` stands for the secret.
    let commands = [
        (SWOOSH, "pubkey --key @", "after --key"),
        (SWOOSH, "pubkey --key=@", "after --key"),
        (SWOOSH, "pubkey --key alice.key -o missing/@", "after -o"),
        (SWOOSH, "derive --key alice.key --json --peer @", "after --peer"),
        (SWOOSH, "register --key alice.key --invite @", "after --invite"),
        (SWOOSH, "keygen carol --seed-file @", "after --seed-file"),
        (SWOOSH, "inspect @", "argument 2"),
        (SWOOSH, "@", "subcommand"),
        (SWOOSH, "inspect alice.pub @", "unexpected"),
        (SWOOSH, "fetch bob --timeout 1@", "--timeout"),
        (SWOOSH, "kem keygen -o x --scheme @", "--scheme"),
        (PKID, "check --dir @", "after --dir"),
        (PKID, "restore --dir new --new-log @", "after --new-log"),
        (PKID, "serve --dir new --log-level @", "--log-level"),
    ];
    for secret in encoded_secrets() {
        for (program, arguments, place) in commands {
            let mut command = sandbox.program(program);
            command.args(arguments.split(' ').map(|word| word.replace('@', &secret)));
            let outcome = command.outcome();
            assert_is_hidden(&secret, &outcome);
            assert!(outcome.stderr.contains(place), "{arguments}: {}", outcome.stderr);
        }
        for (arguments, variable) in [("pubkey", "SWOOSH_KEY_FILE"), ("list", "SWOOSH_REGISTRY")] {
            let outcome = sandbox.command(arguments).env(variable, &secret).outcome();
            assert_is_hidden(&secret, &outcome.fails(1, variable));
        }
    }
    let secret = &encoded_secrets()[2];
    assert_is_hidden(secret, &sandbox.run(&format!("verify --{secret}")));
}

#[test]
fn what_is_safe_in_a_name_is_shown() {
    const LONG: &str = "A directory whose name is longer than a seed";
    let sandbox = Sandbox::empty();
    fs::create_dir(sandbox.path(LONG)).unwrap();
    let inspect = |name: &str| sandbox.command("inspect").arg(name).outcome();
    inspect(&format!("{LONG}/alice.smith@example.org.pub")).fails(1, &format!("{LONG}/alice.smith@example.org.pub"));
    inspect(&format!("{LONG}/{LONG}")).fails(1, &format!("{LONG}/[the name in argument 2, not shown"));
    inspect("https://localhost/bob.pub").fails(1, "this is a URL");
    sandbox.refuses("keygen a --new-passphrase-file x", 2, "--new-passphrase-file");
    sandbox.refuses(&format!("fetch a --fingerprint {}", "5".repeat(63)), 2, "64 hex digits");
    sandbox.run(&format!("kem keygen --scheme timer -o {}.key", "k".repeat(40))).fails(0, &"k".repeat(40));
}

#[test]
fn two_inputs_that_are_one_file_are_refused() {
    let sandbox = sealed_sandbox();
    fs::hard_link(sandbox.path("bob.key"), sandbox.path("hard")).unwrap();
    let before = sandbox.snapshot();
    for arguments in [
        "encrypt --key /dev/stdin --peer alice.pub -o out < bob.key",
        "encrypt --key bob.key --peer alice.pub -o out < bob.key",
        "encrypt --key bob.key --peer alice.pub -o out hard",
        "encrypt --key alice.key --passphrase-file /dev/fd/0 --peer bob.pub -o out < word",
        "derive --key /dev/stdin --peer - < bob.key",
        "passwd --key bob.key --new-passphrase-file hard",
    ] {
        sandbox.shell(&format!("swoosh {arguments}")).fails(2, "are one file");
        assert!(before == sandbox.snapshot(), "{arguments}");
    }
    sandbox.run("verify bob.pub ./bob.pub").succeeds();
    sandbox.run("derive --key bob.key --json --peer alice.pub alice.pub").succeeds();
}

#[test]
fn sealing_under_a_file_of_several_lines_warns() {
    let sandbox = Sandbox::empty();
    for (content, warns) in [("-----BEGIN PRIVATE KEY-----\nAAAA\n", true), ("one line\r\n\r\n", false)] {
        sandbox.write("word", content);
        let sealed = sandbox.run("keygen a --suite ring --force --passphrase-file word").succeeds();
        assert_eq!(sealed.stderr.contains("only the first line"), warns, "{}", sealed.stderr);
    }
}
