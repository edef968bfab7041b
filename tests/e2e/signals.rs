//! What a signal leaves behind.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::harness::{SWOOSH, Sandbox, sample};
use crate::tools::have;

/// Starts a command that stages two files and then waits for its input. `disposition` is an option of `env`.
fn start_with_staged_files(sandbox: &Sandbox, disposition: &str) -> Child {
    let child = Command::new("env")
        .args([disposition, SWOOSH, "kem", "encaps", "--peer", "-", "-o", "sent", "--secret-output", "kept"])
        .current_dir(sandbox.path(""))
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let started = Instant::now();
    while sandbox.names().len() < 2 {
        assert!(started.elapsed() < Duration::from_secs(60), "no files were staged");
        thread::sleep(Duration::from_millis(5));
    }
    child
}

fn send(sandbox: &Sandbox, signal: i32, child: &Child) {
    sandbox.shell(&format!("kill -{signal} {}", child.id())).succeeds();
}

fn give_input(child: &mut Child) {
    // A child that has ended takes no input.
    let _ = child.stdin.take().unwrap().write_all(&sample("kem-public-key-v1.pem"));
}

#[test]
fn a_signal_removes_unfinished_files_and_ends_the_process() {
    for (signal, input_follows) in [(1, false), (2, false), (15, false), (2, true)] {
        let sandbox = Sandbox::empty();
        let mut child = start_with_staged_files(&sandbox, "--default-signal");
        send(&sandbox, signal, &child);
        if input_follows {
            give_input(&mut child);
        }
        // `wait` would close it.
        let _open_input = child.stdin.take();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.names(), [""; 0]);
    }
}

#[test]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let sandbox = Sandbox::empty();
    let mut child = start_with_staged_files(&sandbox, "--ignore-signal=HUP");
    send(&sandbox, 1, &child);
    give_input(&mut child);
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.names(), ["kept", "sent"]);
}

#[test]
fn no_secret_is_left_when_a_signal_comes_between_two_files() {
    if !have(&["strace"], "a signal at each sync") {
        return;
    }
    let pkid = "swoosh-pkid init --dir home/registry";
    let offer = "swoosh session offer --key bob.key -o home/offer";
    for (command, syncs) in [(pkid, [2, 5, 8]), (offer, [1, 4, 6])] {
        for nth in syncs {
            let sandbox = Sandbox::at_home();
            let signalled = format!("strace -o /dev/null -e inject=fsync:signal=TERM:when={nth} {command}");
            let left = sandbox.shell(&format!("{signalled} || echo $?; find home -type f")).text();
            assert_eq!(left, "143\n", "{command}, at sync {nth}");
        }
    }
}
