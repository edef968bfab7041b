//! Power cuts. The registry lives on a loop-mounted image, whose file has only what has reached the "disk". A copy of it,
//! taken as the daemon dies, has lost the page cache, which `kill -9` alone leaves intact.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use swoosh_registry::log::{Action, Authority, Entry};
use tempfile::TempDir;

use crate::daemon::{Daemon, PKID};
use crate::format_1;
use crate::keys::member;
use crate::site::Site;
use crate::tools::{have, permitted};

const WHAT: &str = "the power cut";
const ROUNDS: usize = 30;
/// Entries that the store starts with.
const PADDING: usize = 400;

#[test]
#[ignore = "it mounts file systems; .ci/run runs it"]
fn nothing_acknowledged_is_lost_in_30_rounds() {
    let Some(mut machine) = Machine::new() else { return };
    for round in 0..ROUNDS {
        let acknowledged = machine.write_and_cut(round, Command::new(PKID));
        assert_eq!(machine.site.entries(), acknowledged, "round {round}");
        for earlier in 0..=round {
            machine.site.serves(member(earlier));
        }
    }
}

#[test]
#[ignore = "it mounts file systems; .ci/run runs it"]
fn without_syncs_the_same_round_loses_writes() {
    let Some(mut machine) = Machine::new().filter(|_| have(&["eatmydata"], WHAT)) else { return };
    let mut without_syncs = Command::new("eatmydata");
    without_syncs.arg(PKID);
    let acknowledged = machine.write_and_cut(0, without_syncs);
    assert!(machine.site.entries().len() < acknowledged.len());
}

struct Machine {
    site: Site,
    images: TempDir,
}

impl Machine {
    fn new() -> Option<Self> {
        let mut daemon = Daemon::stopped();
        let images = TempDir::new().unwrap();
        let image = images.path().join("disk");
        have(&["mkfs.ext4"], WHAT).then_some(())?;
        File::create(&image).unwrap().set_len(64 << 20).unwrap();
        run(Command::new("mkfs.ext4").arg("-q").arg(&image));
        fs::create_dir(daemon.directory()).unwrap();
        permitted(&mut mount(image, &daemon), WHAT).then_some(())?;

        daemon.admin("init", &["--listen", "127.0.0.1:0"]);
        daemon.configure("limits.min_free_bytes = 0");
        let old_entry = |n: u64| {
            let fingerprint = swoosh_registry::Hash::of(&n.to_le_bytes()).0.into();
            Entry::new(n, Action::Register, format!("old-{n}").parse().unwrap(), fingerprint, Authority::Invite)
        };
        format_1::rewrite_store(&daemon, &(0..PADDING as u64).map(old_entry).collect::<Vec<_>>());
        daemon.restart();
        run(Command::new("sync").arg("--file-system").arg(daemon.directory()));
        Some(Self { site: daemon.into(), images })
    }

    /// Registers a key amid revocations, cuts the power and starts again. Gives the log as it was acknowledged.
    fn write_and_cut(&mut self, round: usize, daemon: Command) -> Vec<Entry> {
        let site = &mut self.site;
        site.daemon.restart_through(daemon);
        for step in 0..5 {
            // The registration takes each of the five places in turn, the last among them.
            if step == round % 5 {
                site.enrol(member(round));
            } else {
                site.revoke(&format!("old-{}", 5 * round + step), Some(&site.daemon.admin_token()), &[]).is(200);
            }
        }
        let acknowledged = site.entries();
        site.daemon.kill();

        let disk = self.images.path().join("disk");
        let copy = self.images.path().join("copy");
        fs::write(&copy, fs::read(&disk).unwrap()).unwrap();
        run(Command::new("umount").arg(site.daemon.directory()));
        fs::rename(copy, &disk).unwrap();
        run(&mut mount(disk, &site.daemon));
        site.daemon.restart();
        acknowledged
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.site.daemon.kill();
        // That also frees the loop device.
        let _ = Command::new("umount").arg(self.site.daemon.directory()).output();
    }
}

/// The journal's own timer must not do the daemon's syncing for it.
fn mount(image: PathBuf, daemon: &Daemon) -> Command {
    let mut command = Command::new("mount");
    command.args(["-o", "loop,commit=600"]).args([image, daemon.directory()]);
    command
}

#[track_caller]
fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
