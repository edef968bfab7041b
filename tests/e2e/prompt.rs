//! Asking for passphrases, on a real pseudo-terminal that `script` provides.

use crate::harness::{Sandbox, shared_line};
use crate::passphrase::{PASSPHRASE, sealed_sandbox};

/// Runs `command` on a terminal, and types each answer once its prompt shows and echo is off. Returns the screen, which
/// ends with the exit status and the terminal's settings.
fn converse(sandbox: &Sandbox, command: &str, dialogue: &[(&str, &str)]) -> String {
    sandbox.write("session", format!("tty > tty; {command}; echo \"status $?\"; stty -a"));
    let mut answers = String::new();
    for (position, (prompt, keys)) in dialogue.iter().enumerate() {
        let times = dialogue[..=position].iter().filter(|(earlier, _)| earlier == prompt).count();
        answers += &format!("answer '{prompt}' '{keys}' {times}\n");
    }
    let script = format!(
        r#"answer() {{
            until (($(grep -oF "$1" screen | wc -l) >= $3)) && [[ $(stty -aF "$(cat tty)") == *' -echo '* ]]; do
                ((SECONDS < 60)) || exit 9; sleep 0.02
            done
            printf %s "$2"
        }}
        : > screen
        {{ {answers} until grep -q 'status' screen || ((SECONDS > 60)); do sleep 0.02; done; }} |
            timeout 90 script -qec 'sh session' /dev/null > screen
        cat screen; rm screen session tty"#
    );
    let screen = sandbox.shell(&script).text().replace("\r\n", "\n");
    assert!(screen.contains(" echo ") && screen.contains(" icanon "), "the terminal is not restored: {screen}");
    screen
}

#[test]
fn the_terminal_is_asked_without_echo_while_standard_input_carries_data() {
    let command = "cat bob.pub | swoosh derive --key alice.key --peer - > out";
    let sandbox = sealed_sandbox();
    let screen = converse(&sandbox, command, &[("Passphrase for alice.key", &format!("{PASSPHRASE}x\x7f\n"))]);
    assert!(screen.contains("status 0") && !screen.contains("correct"), "{screen}");
    assert_eq!(sandbox.read("out"), shared_line().as_bytes());
    assert!(converse(&sandbox, command, &[("Passphrase", "wrong\n")]).contains("status 3"));
}

#[test]
fn a_new_passphrase_is_asked_twice() {
    let sandbox = sealed_sandbox();
    let keygen = "swoosh keygen carol --sides left --passphrase";
    let before = sandbox.snapshot();
    let screen = converse(&sandbox, keygen, &[("New passphrase", "one\n"), ("again", "two\n")]);
    assert!(screen.contains("differ") && screen.contains("status 2") && before == sandbox.snapshot(), "{screen}");
    assert!(converse(&sandbox, keygen, &[("New passphrase", "one\n"), ("again", "one\n")]).contains("status 0"));
    assert!(converse(&sandbox, keygen, &[]).contains("already exists"));

    let new = format!("{PASSPHRASE}\n");
    let dialogue = [("Passphrase for", "one\n"), ("New passphrase", &new), ("again", &new)];
    assert!(converse(&sandbox, "swoosh passwd --key carol.key", &dialogue).contains("status 0"));
    sandbox.run("derive --key carol.key --passphrase-file word --peer bob.pub").succeeds();
}

#[test]
fn ctrl_c_restores_the_terminal_and_leaves_no_file() {
    let sandbox = sealed_sandbox();
    let before = sandbox.snapshot();
    for command in [
        "keygen carol --passphrase",
        "derive --key alice.key --peer bob.pub -o out",
        "encrypt --key alice.key --peer bob.pub -o out word",
        "pubkey --key alice.key -o out",
        "revoke --key alice.key -o out",
        "passwd --key bob.key",
    ] {
        let screen = converse(&sandbox, &format!("swoosh {command}"), &[("assphrase for", "half\x03")]);
        assert!(screen.contains("status 130") && before == sandbox.snapshot(), "{command}: {screen}");
    }
}

#[test]
fn two_prompts_in_one_pipeline_take_turns() {
    let sandbox = sealed_sandbox();
    sandbox.run("encrypt --key bob.key --peer alice.pub -o in word").succeeds();
    let pipeline =
        "swoosh decrypt --key alice.key --peer bob.pub in | swoosh encrypt --key alice.key --peer bob.pub -o out";
    let answer = format!("{PASSPHRASE}\n");
    let screen = converse(&sandbox, pipeline, &[("Passphrase for", &answer), ("Passphrase for", &answer)]);
    assert!(screen.contains("status 0") && !screen.contains("correct"), "{screen}");
    assert_eq!(sandbox.run("decrypt --key bob.key --peer alice.pub out").succeeds().stdout, sandbox.read("word"));
}

#[test]
fn a_signal_at_a_prompt_restores_the_terminal() {
    let kill = "until stty -a | grep -q ' -echo '; do sleep 0.02; done; kill $!; wait $!";
    let screen = converse(&sealed_sandbox(), &format!("swoosh pubkey --key alice.key -o out & {kill}"), &[]);
    assert!(screen.contains("status 143"), "{screen}");
}
