//! Wrong usage, and what messages do with the user's text.

use crate::harness::{BOB, Run, Sandbox};

#[test]
fn wrong_usage_exits_2_and_names_the_fault() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("", 2, "Usage");
    sandbox.refuses("keygne", 2, "keygen");
    sandbox.refuses("verify", 2, "FILE");
    sandbox.refuses("keygen a/b", 2, "'/'");
    sandbox.refuses(&format!("keygen {}", "a".repeat(129)), 2, "128");
    sandbox.refuses("keygen a --suite rsa", 2, "--suite");
    sandbox.refuses("keygen a --sides top", 2, "--sides");
}

#[test]
fn names_cannot_steer_a_terminal_or_forge_a_line() {
    const NAME: &str = "a\x1b[2J\r\u{202e}\nforged";
    let sandbox = Sandbox::empty();
    let run = |command| sandbox.command(command).arg(NAME).outcome();
    let mut messages = vec![run("inspect").fails(1, "forged").stderr, run("keygen").fails(2, "forged").stderr];
    sandbox.write(NAME, BOB.public.to_cbor());
    messages.push(run("verify").text());
    for message in messages {
        assert!(!message.contains(['\x1b', '\r', '\u{202e}']) && !message.contains("\nforged"), "{message:?}");
    }
}

#[test]
fn json_cannot_steer_a_terminal() {
    const NAME: &str = "é\u{7f}\u{9b}\u{202e}\u{2066}\u{e0001}";
    let outcome = Sandbox::with_keys().command("derive --key alice.key --json --peer").arg(NAME).outcome();
    let line = String::from_utf8(outcome.stdout).unwrap();
    assert!(line.contains(r#""é\u007f\u009b\u202e\u2066\udb40\udc01""#), "{line}");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&line).unwrap()["file"], NAME);
}
