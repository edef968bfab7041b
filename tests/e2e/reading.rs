//! Files as they arrive: changed by the tools on their way, joined to others, or of the wrong kind.

use base64ct::{Base64, Encoding};

use crate::harness::{ALICE, BOB, Sandbox, sample};

/// Makes a sandbox with Alice's and Bob's keys as text, and a text message from Alice to Bob.
fn with_text_files() -> Sandbox {
    let sandbox = Sandbox::with_keys();
    sandbox.write("bob.pem", BOB.public.to_pem());
    sandbox.write("alice.pem", ALICE.secret.to_pem().as_bytes());
    sandbox.write("plain", "hello\n");
    sandbox.run("encrypt --key alice.key --peer bob.pub --armor -o message.pem plain").succeeds();
    sandbox
}

/// Each text file, and the command that reads it from `changed`.
const READERS: [(&str, &str); 3] = [
    ("bob.pem", "derive --key alice.key --peer changed"),
    ("alice.pem", "derive --key changed --peer bob.pub"),
    ("message.pem", "decrypt --key bob.key --peer alice.pub changed"),
];

fn text_of(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

#[test]
fn keys_and_encrypted_files_are_read_alike() {
    let sandbox = with_text_files();
    let changes: [fn(&str) -> String; _] = [
        |text| text.lines().map(|line| format!("> > {line}\r\n")).collect(),
        |text| text.replace(' ', "\u{a0}").replace('\n', "\n\u{a0}\u{a0}"),
        |text| format!("Here:\n```\n{}```\nBye", text.replace(' ', "\n")),
    ];
    for (name, command) in READERS {
        sandbox.write("changed", sandbox.read(name));
        let expected = sandbox.run(command).text();
        for change in changes {
            sandbox.write("changed", change(&text_of(&sandbox, name)));
            assert_eq!(sandbox.run(command).text(), expected, "{name}");
        }
    }
}

#[test]
fn keys_and_encrypted_files_are_refused_alike() {
    let sandbox = with_text_files();
    type Change = fn(&str) -> String;
    let changes: [(Change, &str); _] = [
        (|text| format!("[\n\"{}\"]", text.replace('\n', "\\n")), "the character \\ is out of place"),
        (|text| text.replacen('\n', "\n\u{200b}", 1), "line 2, column 1: the character U+200B is out of place"),
        (|text| format!("data:\n  key: {}", Base64::encode_string(text.as_bytes())), "line 2 looks like base64"),
    ];
    for (name, command) in READERS {
        for (change, cause) in changes {
            sandbox.write("changed", change(&text_of(&sandbox, name)));
            sandbox.refuses(command, 3, cause);
        }
    }
}

#[test]
fn a_binary_file_that_was_handled_as_text_is_called_that() {
    let sandbox = Sandbox::with_keys();
    sandbox.write("plain", vec![0; 20_000]);
    sandbox.run("encrypt --key alice.key --peer bob.pub -o message plain").succeeds();
    type Conversion = fn(&[u8]) -> Vec<u8>;
    let conversions: [Conversion; _] = [
        |bytes| [0xff, 0xfe].into_iter().chain(bytes.iter().flat_map(|&byte| [byte, 0])).collect(),
        |bytes| bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]),
        |bytes| String::from_utf8_lossy(bytes).into_owned().into_bytes(),
    ];
    for convert in conversions {
        for (name, command) in [("bob.pub", "verify changed"), ("message", READERS[2].1)] {
            sandbox.write("changed", convert(&sandbox.read(name)));
            sandbox.refuses(command, 3, "handled as text");
        }
    }
}

#[test]
fn blocks_that_are_passed_over_are_named() {
    let sandbox = with_text_files();
    for (name, command) in READERS {
        let text = text_of(&sandbox, name);
        sandbox.write("changed", format!("Two things:\n{text}{}", ALICE.public.to_pem()));
        let warning = sandbox.run(command).succeeds().stderr;
        assert!(warning.contains("warning: changed: ") && warning.contains("passed over"), "{warning}");
    }
    sandbox.write("team", BOB.public.to_pem() + &ALICE.public.to_pem());
    let line = BOB.public.to_pem().lines().count() + 1;
    for command in ["encrypt --key alice.key --peer team -o out plain", "inspect team"] {
        let warning = sandbox.run(command).succeeds().stderr;
        assert!(warning.contains(&format!("passed over the SWOOSH PUBLIC KEY on line {line}")), "{warning}");
    }
}

#[test]
fn verify_checks_every_public_key_in_a_file() {
    let sandbox = with_text_files();
    let line = BOB.public.to_pem().lines().count() + 1;
    sandbox.write("team", BOB.public.to_pem() + &ALICE.public.to_pem());
    let verdicts = sandbox.run("verify team").text();
    assert!(verdicts.starts_with("team: ok, id bob") && verdicts.contains(&format!("team, line {line}: ok, id alice")));

    sandbox.write("broken", BOB.public.to_pem() + &ALICE.public.to_pem().replacen('\n', "\n*", 1));
    sandbox.run("verify broken").fails(3, &format!("line {}, column 1: the character *", line + 1));

    sandbox.write("pair", BOB.public.to_pem() + &BOB.secret.to_pem());
    let warning = sandbox.run("verify pair").succeeds().stderr;
    assert!(warning.contains(&format!("passed over the SWOOSH SECRET KEY on line {line}")), "{warning}");
}

#[test]
fn a_fingerprint_may_be_typed_in_groups() {
    let sandbox = Sandbox::with_keys();
    let pairs: Vec<_> = BOB.public.fingerprint().as_bytes().iter().map(|byte| format!("{byte:02X}")).collect();
    sandbox.run(&format!("derive --key alice.key --peer bob.pub --fingerprint {}", pairs.join(":"))).succeeds();
}

#[test]
fn a_file_under_the_wrong_pem_label_is_named_by_its_content() {
    let sandbox = Sandbox::with_keys();
    let kem_key = String::from_utf8(sample("kem-public-key-v1.pem")).unwrap();
    sandbox.write("relabelled", kem_key.replace("SWOOSH KEM PUBLIC KEY", "SWOOSH PUBLIC KEY"));
    for command in ["inspect", "verify", "derive --key alice.key --peer"] {
        sandbox.refuses(&format!("{command} relabelled"), 3, "this is a KEM public key, where a Swoosh key belongs");
    }
}
