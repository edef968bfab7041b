//! File systems and limits that give a program less than usual.

use crate::daemon::Daemon;
use crate::harness::{DERIVE, Sandbox, shared_line};
use crate::tools::{have, permitted};

/// Bash that sets `bound` to a wrapper under which modes bind. Root gives up the capabilities that override them.
const BOUND_BY_MODES: &str =
    r#"bound=(env); [ "$EUID" != 0 ] || bound=(setpriv --bounding-set -dac_override,-dac_read_search --inh-caps -all)"#;

/// Runs a program for which each system call in `failures` fails as given there.
fn with_failing(failures: &[&str]) -> String {
    let injections: String = failures.iter().map(|failure| format!(" -e inject={failure}")).collect();
    format!("strace -f -o /dev/null{injections}")
}

#[test]
fn files_are_written_without_hard_links_or_a_rename_that_refuses() {
    if !have(&["strace"], "output as on exFAT") {
        return;
    }
    let sandbox = Sandbox::with_keys();
    let exfat = with_failing(&["renameat2:error=EINVAL:when=1", "/^link:error=EPERM"]);
    sandbox.shell(&format!("{exfat} swoosh {DERIVE} -o out")).succeeds();
    assert_eq!(sandbox.read("out"), shared_line().as_bytes());
    assert_eq!(sandbox.names(), ["alice.key", "alice.pub", "bob.key", "bob.pub", "out"]);
}

#[test]
fn a_directory_that_can_only_be_written_takes_files() {
    let sandbox = Sandbox::with_keys();
    let script = format!(
        r#"{BOUND_BY_MODES}; mkdir -m 0300 box; trap 'chmod 0700 box' EXIT
        "${{bound[@]}}" bash -ec 'if ls box; then exit 9; fi
            swoosh {DERIVE} -o box/key
            swoosh {DERIVE} --out-dir box/inner
            swoosh encrypt --key alice.key --peer bob.pub -o box/sealed box/key
            swoosh decrypt --key bob.key --peer alice.pub box/sealed'"#
    );
    assert_eq!(sandbox.shell(&script).text(), shared_line());
}

#[test]
fn a_directory_that_cannot_be_written_is_named_as_the_cause() {
    let script = format!(
        r#"{BOUND_BY_MODES}; mkdir box; touch box/out; chmod 0500 box; trap 'chmod 0700 box' EXIT
        "${{bound[@]}}" swoosh {DERIVE} -o box/out"#
    );
    Sandbox::with_keys().shell(&script).fails(1, "in its directory");
}

#[test]
fn a_mounted_file_is_named_as_the_cause_and_kept() {
    let sandbox = Sandbox::with_keys();
    if !permitted(sandbox.program("unshare").args(["-rm", "true"]), "output to a mounted file") {
        return;
    }
    sandbox.write("host", "older");
    sandbox.write("out", "");
    let before = sandbox.snapshot();
    sandbox
        .shell(&format!("unshare -rm sh -c 'mount --bind host out; swoosh {DERIVE} -o out'"))
        .fails(1, "mount point");
    assert!(before == sandbox.snapshot());
}

/// The failure is injected, because a real limit would not bind root.
#[test]
fn without_threads_a_command_works_or_names_the_limit() {
    if !have(&["strace"], "a limit on processes") {
        return;
    }
    let sandbox = Sandbox::at_home();
    let limited = with_failing(&["/^clone:error=EAGAIN"]);
    assert_eq!(sandbox.shell(&format!("{limited} swoosh verify alice.pub bob.pub")).text().lines().count(), 2);
    sandbox.shell(&format!("{limited} swoosh {DERIVE} -o out")).succeeds();

    let daemon = Daemon::start_with("");
    let list = format!("{limited} swoosh list --json --registry {}", daemon.path("registry.toml").display());
    assert_eq!(sandbox.shell(&list).text(), "[]\n");
    for command in ["init --dir new", "serve --dir new --listen 127.0.0.1:0"] {
        sandbox.shell(&format!("{limited} swoosh-pkid {command}")).fails(1, "limit on processes");
        assert!(!sandbox.path("new").exists());
    }
}
