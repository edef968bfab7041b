//! A start that is killed, and an operator's command that is interrupted.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::cluster::Cluster;
use crate::daemon::{Daemon, PKID};
use crate::format_1;
use crate::keys::{alice, bob};
use crate::site::{Site, files_under, wait_until};
use crate::tools::{have, permitted};
use crate::workdir::Workdir;

const SIGTERM: i32 = 15;
/// The calls that change the disk. A leading slash makes a pattern, for those whose name depends on the CPU.
const STEPS: [&str; 9] =
    ["/^mkdir", "/^rename", "/^unlink", "write", "pwrite64", "ftruncate", "fsync", "sync_file_range", "flock"];

#[test]
#[ignore = "it starts the daemon some hundred times; .ci/run runs it"]
fn a_kill_at_any_step_of_a_start_loses_nothing() {
    const WHAT: &str = "kills during start-up";
    if !have(&["strace"], WHAT) || !permitted(Command::new("strace").args(["-D", "-o", "/dev/null", "true"]), WHAT) {
        return;
    }
    for situation in ["as usual", "migrating", "mending the journal", "mending sled"] {
        let mut site = Site::start("suites = ['swoosh-x25519']");
        site.enrol(alice(0));
        site.enrol(bob());
        site.revoke("alice", None, alice(0).revocation()).is(200);
        let entries = site.entries();
        site.daemon.kill();
        match situation {
            "migrating" => format_1::rewrite_store(&site.daemon, &entries),
            "mending the journal" => fs::write(site.daemon.path("store/journal"), "damaged").unwrap(),
            "mending sled" => fs::write(site.daemon.path("store/sled/conf"), "damaged beyond repair").unwrap(),
            _ => {}
        }
        let scratch = TempDir::new().unwrap();
        copy_directory(&site.daemon.path("store"), &scratch.path().join("store"));

        let mut kills = 0;
        // strace counts for each thread. Followed, sled's threads meet each number first and hide the main thread's.
        for (step, threads) in STEPS.into_iter().flat_map(|step| [(step, "-q"), (step, "-f")]) {
            for number in 1.. {
                fs::remove_dir_all(site.daemon.path("store")).unwrap();
                copy_directory(&scratch.path().join("store"), &site.daemon.path("store"));
                let mut strace = Command::new("strace");
                strace.env("TMPDIR", scratch.path()).args(["-D", "-o", "/dev/null", threads]);
                strace.args([format!("-etrace={step}"), format!("-einject={step}:signal=KILL:when={number}")]);
                if !is_killed_before_listening(strace, &site.daemon) {
                    break;
                }
                kills += 1;
                site.daemon.restart();
                assert_eq!(site.entries(), entries, "{situation}, {step} number {number}");
                site.serves(bob());
                site.daemon.kill();
            }
        }
        println!("{situation}: {kills} kills");
        assert!(kills >= 10, "{situation}: the kills missed");
    }
}

/// Starts the daemon through `wrapper`, and ends it if it gets as far as listening.
fn is_killed_before_listening(mut wrapper: Command, daemon: &Daemon) -> bool {
    wrapper.args([PKID, "serve", "--listen", daemon.address(), "--dir"]).arg(daemon.directory());
    let mut process = wrapper.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
    let has_listened = lines.any(|line| line.unwrap().contains("listening on"));
    process.kill().unwrap();
    assert_eq!(process.wait().unwrap().signal(), Some(9), "it failed by itself");
    !has_listened
}

fn copy_directory(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").args([from, to]).status().unwrap().success());
}

fn terminate(mut process: Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", process.id())]).status().unwrap().success());
    // `wait` would close it.
    let _open_input = process.stdin.take();
    assert_eq!(process.wait().unwrap().signal(), Some(SIGTERM));
}

#[test]
fn an_interrupted_backup_leaves_no_file() {
    let workdir = Workdir::new();
    let site = Site::start("");
    // A setting that is a pipe is filled once, for the check. The backup then begins its file, and waits for ever for more.
    let setting = site.daemon.path("admin.hash");
    let hash = fs::read(&setting).unwrap();
    fs::remove_file(&setting).unwrap();
    assert!(Command::new("mkfifo").arg(&setting).status().unwrap().success());
    let backup = site.daemon.command("backup").arg("-o").arg(workdir.path("registry.backup")).spawn().unwrap();
    fs::write(&setting, hash).unwrap();
    wait_until(Duration::from_millis(5), || files_under(&workdir.path("")).len() == 1);
    terminate(backup);
    assert_eq!(files_under(&workdir.path("")).len(), 0);
}

#[test]
fn an_interrupted_restore_can_be_run_again() {
    let workdir = Workdir::new();
    let site = Site::start("");
    site.enrol(bob());
    workdir.pkid(&site.daemon, "backup", "-o registry.backup", 0);
    let backup = fs::read(workdir.path("registry.backup")).unwrap();

    let cluster = Cluster::start();
    let database = cluster.as_ref().map(|cluster| format!("--database {}", cluster.url()));
    for store in [Some(String::new()), database].into_iter().flatten() {
        let mut target = Daemon::stopped();
        let mut command = target.command("restore");
        command.args(store.split_whitespace()).args(["--new-log", "-"]);
        let mut restore = command.stdin(Stdio::piped()).spawn().unwrap();
        restore.stdin.as_mut().unwrap().write_all(&backup[..backup.len() - 1]).unwrap();
        let has_begun_its_store = || target.path("store").exists() || target.path("database.url").exists();
        wait_until(Duration::from_millis(5), has_begun_its_store);
        terminate(restore);
        assert!(!target.directory().exists());

        let (restored, _) = workdir.restore(&mut target, &format!("{store} --new-log registry.backup"));
        restored.serves(bob());
    }
}
