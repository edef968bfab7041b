//! A disk that is full, or nearly.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::daemon::PKID;
use crate::format_1;
use crate::keys::{alice, bob};
use crate::site::Site;
use crate::tools::{have, permitted};

const DISK_BYTES: u64 = 16 << 20;

#[test]
fn below_the_floor_writes_are_refused_and_reads_go_on() {
    let mut site = Site::start("");
    site.enrol(alice(0));
    let token = site.invite("bob");

    site.reconfigure(&format!("limits.min_free_bytes = {}", i64::MAX));
    assert!(site.refuses(507, || site.register(bob(), &token)).contains("disk"));
    site.refuses(507, || site.rotate("alice", None, &alice(0).rotation(site.identity(), alice(1))));
    site.serves(alice(0));

    site.reconfigure("limits.min_free_bytes = 0");
    site.register(bob(), &token).is(201);
}

#[test]
fn a_full_disk_is_named_and_writes_resume_when_there_is_room() {
    let Some((site, ballast)) = site_on_a_small_disk(0) else { return };
    site.enrol(alice(0));
    let token = site.invite("bob");

    fill(&ballast, 0);
    assert!(site.register(bob(), &token).problem(507).contains("disk"));
    site.revoke("alice", None, alice(0).revocation()).problem(507);
    site.serves(alice(0));
    assert_eq!(site.entries().len(), 1);

    fs::remove_file(ballast).unwrap();
    site.register(bob(), &token).is(201);
    site.serves(bob());
}

#[test]
fn the_daemon_starts_on_a_full_disk_and_takes_writes_once_there_is_room() {
    for is_released_store in [false, true] {
        let mut site = Site::start("limits.min_free_bytes = 0");
        site.enrol(alice(0));
        let entries = site.entries();
        site.daemon.kill();
        if is_released_store {
            format_1::rewrite_store(&site.daemon, &entries);
        }
        let Some(ballast) = restart_on_a_small_disk(&mut site, DISK_BYTES) else { return };
        assert_eq!(site.entries(), entries);
        site.serves(alice(0));
        site.revoke("alice", Some(&site.daemon.admin_token()), &[]).problem(507);

        fs::remove_file(ballast).unwrap();
        site.enrol(bob());
        site.serves(bob());
    }
}

#[test]
fn a_revocation_may_use_the_reserve() {
    let Some((site, ballast)) = site_on_a_small_disk(8 << 20) else { return };
    site.enrol(alice(0));
    let token = site.invite("bob");

    fill(&ballast, 7 << 20);
    site.register(bob(), &token).problem(507);
    site.revoke("alice", None, alice(0).revocation()).is(200);
    site.http.get("/v1/keys/alice").problem(410);
}

/// A daemon whose store is on a small tmpfs, and the path of a file that can fill it.
fn site_on_a_small_disk(floor: u64) -> Option<(Site, PathBuf)> {
    let mut site = Site::start(&format!("limits.min_free_bytes = {floor}"));
    let ballast = restart_on_a_small_disk(&mut site, 0)?;
    Some((site, ballast))
}

/// Moves the store to a small tmpfs, beside a file of up to `ballast_bytes`, and gives the path of that file.
fn restart_on_a_small_disk(site: &mut Site, ballast_bytes: u64) -> Option<PathBuf> {
    const WHAT: &str = "a real full disk";
    if !cfg!(target_os = "linux") || !have(&["unshare", "mount"], WHAT) {
        return None;
    }
    site.daemon.kill();
    let store = site.daemon.path("store");
    if !permitted(on_tmpfs(&store, 0).arg("true"), WHAT) {
        return None;
    }
    let mut command = on_tmpfs(&store, ballast_bytes);
    command.arg(PKID);
    site.daemon.restart_through(command);
    Some(format!("/proc/{}/root{}/ballast", site.daemon.pid(), store.display()).into())
}

/// Runs its further arguments with a copy of `directory` mounted over it. The mount is private, and ends with them.
fn on_tmpfs(directory: &Path, ballast_bytes: u64) -> Command {
    let script = format!(
        r#"cd "$0" && mount -t tmpfs -o size={DISK_BYTES} tmpfs "$0" && cp -R . "$0" || exit
        head -c {ballast_bytes} /dev/zero >"$0/ballast"
        exec "$@""#
    );
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", &script]).arg(directory);
    command
}

/// Takes all of the disk but `spare` bytes.
fn fill(ballast: &Path, spare: u64) {
    let mut file = File::create(ballast).unwrap();
    assert_eq!(io::copy(&mut io::repeat(1).take(DISK_BYTES), &mut file).unwrap_err().kind(), ErrorKind::StorageFull);
    file.set_len(file.metadata().unwrap().len() - spare).unwrap();
}
