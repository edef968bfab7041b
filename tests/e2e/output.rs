//! The rules for writing.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::unix::fs::{FileTypeExt, symlink};

use crate::harness::{ALICE, DERIVE, Run, Sandbox, shared_line};

#[test]
fn a_derived_key_replaces_an_ordinary_file_and_is_private() {
    let sandbox = Sandbox::with_keys();
    sandbox.write("out", "an older and much longer file ".repeat(9));
    assert_eq!(sandbox.run(&format!("{DERIVE} -o out")).text(), "");
    assert_eq!(sandbox.read("out"), shared_line().as_bytes());
    assert_eq!(sandbox.mode("out"), 0o600);
    assert_eq!(sandbox.names(), ["alice.key", "alice.pub", "bob.key", "bob.pub", "out"]);
}

#[test]
fn a_key_file_is_replaced_only_by_force() {
    let sandbox = Sandbox::with_keys();
    sandbox.write("armored", ALICE.secret.to_pem());
    sandbox.write("damaged", &ALICE.secret.to_cbor()[..120]);
    sandbox.write("foreign", "-----BEGIN OPENSSH PRIVATE KEY-----\n");
    for key in ["bob.key", "alice.pub", "armored", "damaged", "foreign"] {
        sandbox.refuses(&format!("{DERIVE} -o {key}"), 2, "--force");
        sandbox.refuses(&format!("pubkey --key alice.key -o {key}"), 2, "--force");
    }
    sandbox.run(&format!("{DERIVE} -o bob.key --force")).succeeds();
    assert_eq!(sandbox.read("bob.key"), shared_line().as_bytes());
}

#[test]
fn an_input_is_never_an_output_under_any_name() {
    let sandbox = Sandbox::with_keys();
    symlink("alice.key", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("alice.key"), sandbox.path("hard")).unwrap();
    for name in ["alice.key", "./bob.pub", "soft", "hard"] {
        sandbox.refuses(&format!("{DERIVE} --force -o {name}"), 2, "also an input");
    }
    for script in [
        "swoosh pubkey --key - --force -o alice.key < alice.key",
        "swoosh pubkey --key alice.key >> alice.key",
        "swoosh inspect alice.key >> alice.key",
    ] {
        sandbox.shell(script).fails(2, "also an input");
    }
    assert_eq!(sandbox.read("alice.key"), *ALICE.secret.to_cbor());
}

#[test]
fn a_link_is_kept_and_its_target_written() {
    let sandbox = Sandbox::with_keys();
    symlink("target", sandbox.path("link")).unwrap();
    for _dangling_then_not in 0..2 {
        sandbox.run(&format!("{DERIVE} -o link")).succeeds();
        assert!(sandbox.path("link").is_symlink());
        assert_eq!(sandbox.read("target"), shared_line().as_bytes());
    }
}

#[test]
fn a_pipe_or_a_descriptor_is_written_to_and_not_replaced() {
    let sandbox = Sandbox::with_keys();
    assert_eq!(sandbox.shell(&format!("mkfifo pipe; cat pipe & swoosh {DERIVE} -o pipe; wait")).text(), shared_line());
    assert!(fs::metadata(sandbox.path("pipe")).unwrap().file_type().is_fifo());
    let script = format!("swoosh {DERIVE} -o /dev/stdout > log; swoosh {DERIVE} -o /dev/fd/3 3>> log; cat log");
    assert_eq!(sandbox.shell(&script).text(), shared_line().repeat(2));
}

#[test]
fn an_impossible_output_is_a_failure_of_the_system() {
    let sandbox = Sandbox::with_keys();
    for name in ["missing/out", "missing/", ".", "alice.pub/out"] {
        sandbox.refuses(&format!("{DERIVE} -o {name}"), 1, &format!("cannot write to {name}"));
    }
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_file() {
    let sandbox = Sandbox::with_keys();
    let before = sandbox.snapshot();
    for command in ["pubkey --key alice.key -o alice.pub", "keygen alice --sides left"] {
        sandbox.shell(&format!("trap '' XFSZ; ulimit -f 8; swoosh {command} --force")).fails(1, "alice.pub");
        assert!(before == sandbox.snapshot());
    }
}

const PRINTING_COMMANDS: [&str; 5] = [DERIVE, "pubkey --key bob.key", "inspect bob.pub", "verify bob.pub", "--help"];

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let sandbox = Sandbox::with_keys();
    for arguments in PRINTING_COMMANDS {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let outcome = sandbox.command(arguments).stdout(writer).outcome();
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(141), ""), "{arguments}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_loud() {
    let sandbox = Sandbox::with_keys();
    for arguments in PRINTING_COMMANDS {
        let full = File::options().write(true).open("/dev/full").unwrap();
        sandbox.command(arguments).stdout(full).outcome().fails(1, "No space left");
    }
    sandbox.shell(&format!("swoosh {DERIVE} -o /dev/fd/3 3> /dev/full")).fails(1, "No space left");
}

#[test]
#[cfg(target_os = "linux")]
fn binary_never_goes_to_a_terminal() {
    let sandbox = Sandbox::with_keys();
    let on_terminal = |arguments: &str| {
        let terminal = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
        assert!(terminal.is_terminal());
        sandbox.command(arguments).stdout(terminal).outcome()
    };
    on_terminal("pubkey --key alice.key").fails(2, "--armor");
    on_terminal("keygen carol -o /dev/stdout").fails(2, "--armor");
    on_terminal(&format!("{DERIVE} --format raw")).fails(2, "--format hex");
    on_terminal(DERIVE).succeeds();
}
