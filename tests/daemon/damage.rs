//! A damaged embedded store, as its operator meets it. The store's own tests try each of its files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::daemon::Daemon;
use crate::format_1;
use crate::keys::{alice, bob, member};
use crate::site::{Site, files_under, wait_until};
use crate::workdir::Workdir;

/// Alice has registered and been revoked, and Bob has registered.
fn site_with_a_revocation() -> Site {
    let site = Site::start("");
    site.enrol(alice(0));
    site.enrol(bob());
    site.revoke("alice", None, alice(0).revocation()).is(200);
    site
}

/// The content of every file of the store.
fn image(daemon: &Daemon) -> BTreeMap<PathBuf, Vec<u8>> {
    files_under(&daemon.path("store")).into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Flips a bit in the middle of what a file of the store holds.
fn flip_a_bit(daemon: &Daemon, name: &str) {
    let path = daemon.path("store").join(name);
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.iter().rposition(|byte| *byte != 0).unwrap() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
}

fn wait_for_the_scrub(daemon: &Daemon) {
    wait_until(Duration::from_millis(10), || daemon.log().contains("compared the files"));
}

#[test]
fn check_names_a_damaged_file_beside_a_running_daemon_and_the_next_start_mends_it() {
    let key = format!("keys/{}", bob().public.fingerprint());
    for name in ["sled/db", "journal", "head", &key, &format!("spare/{key}")] {
        let workdir = Workdir::new();
        let mut site = site_with_a_revocation();
        let entries = site.entries();
        wait_for_the_scrub(&site.daemon);
        flip_a_bit(&site.daemon, name);
        let named = format!("store/{}", name.trim_end_matches("/db"));
        let said = workdir.pkid(&site.daemon, "check", "", 3);
        assert!(said.contains(&named) && said.contains("nothing is lost"), "{said}");

        site.daemon.kill();
        let before = image(&site.daemon);
        workdir.pkid(&site.daemon, "check", "", 3);
        assert!(workdir.pkid(&site.daemon, "backup", "-o whole.backup", 0).contains("backed up 3 entries"));
        assert!(image(&site.daemon) == before, "reading changed a store with a damaged {name}");

        site.daemon.restart();
        wait_for_the_scrub(&site.daemon);
        let log = site.daemon.log();
        assert!(log.lines().any(|line| line.contains("ERROR") && line.contains(&named)), "{log}");
        assert_eq!(site.entries(), entries);
        site.serves(bob());
        workdir.pkid(&site.daemon, "check", "", 0);
    }
}

#[test]
fn a_store_beyond_mending_is_refused_with_status_3_and_left_as_it_is() {
    let workdir = Workdir::new();
    let mut site = site_with_a_revocation();
    site.daemon.kill();
    flip_a_bit(&site.daemon, "journal");
    flip_a_bit(&site.daemon, "sled/db");
    let before = image(&site.daemon);
    for (command, arguments) in [("serve", ""), ("check", ""), ("backup", "-o short.backup")] {
        let said = workdir.pkid(&site.daemon, command, arguments, 3);
        assert!(["store/journal", "store/sled", "`restore`"].iter().all(|part| said.contains(part)), "{said}");
    }
    assert!(image(&site.daemon) == before && !workdir.path("short.backup").exists());
}

#[test]
fn a_store_of_format_1_migrates_unless_it_has_lost_entries() {
    let workdir = Workdir::new();
    let mut site = site_with_a_revocation();
    site.enrol(member(0));
    let entries = site.entries();
    site.daemon.kill();

    format_1::rewrite_store(&site.daemon, &entries[..1]);
    let before = image(&site.daemon);
    assert!(workdir.pkid(&site.daemon, "serve", "", 3).contains("store/sled/db has lost the end of the log"));
    assert!(image(&site.daemon) == before);

    format_1::rewrite_store(&site.daemon, &entries);
    let before = image(&site.daemon);
    workdir.pkid(&site.daemon, "check", "", 0);
    assert!(image(&site.daemon) == before);
    site.daemon.restart();
    wait_for_the_scrub(&site.daemon);
    assert_eq!(site.entries(), entries);
    assert_eq!(files_under(&site.daemon.path("store/spare")).len(), 4);
}

#[test]
fn a_backup_replaces_no_longer_or_different_log_unless_forced() {
    let workdir = Workdir::new();
    let mut site = site_with_a_revocation();
    workdir.pkid(&site.daemon, "backup", "-o early.backup", 0);
    fs::copy(workdir.path("early.backup"), workdir.path("nightly.backup")).unwrap();
    site.enrol(member(0));
    workdir.pkid(&site.daemon, "backup", "-o nightly.backup", 0);
    let good = fs::read(workdir.path("nightly.backup")).unwrap();
    let assert_is_refused = |daemon: &Daemon, status, cause: &str| {
        let said = workdir.pkid(daemon, "backup", "-o nightly.backup", status);
        assert!(said.contains(cause) && said.contains("--force"), "{said}");
        assert!(fs::read(workdir.path("nightly.backup")).unwrap() == good);
    };

    for folder in ["store/keys", "store/spare/keys"] {
        fs::remove_file(site.daemon.path(format!("{folder}/{}", bob().public.fingerprint()))).unwrap();
    }
    assert_is_refused(&site.daemon, 3, "which the store has lost");
    assert_is_refused(&Daemon::start(), 7, "not signed");
    let (older, _) = workdir.restore(&mut site.daemon, "--log early.backup early.backup");
    assert_is_refused(&older.daemon, 7, "has 4 entries, and the store only 3");
    older.enrol(member(1));
    assert_is_refused(&older.daemon, 7, "forked");

    workdir.pkid(&older.daemon, "backup", "-o nightly.backup --force", 0);
    assert!(fs::read(workdir.path("nightly.backup")).unwrap() != good);
}

#[test]
fn a_missing_store_is_never_made_afresh() {
    let workdir = Workdir::new();
    let daemon = Daemon::stopped();
    daemon.admin("init", &["--listen", "127.0.0.1:0"]);
    fs::remove_dir_all(daemon.path("store")).unwrap();
    assert!(workdir.pkid(&daemon, "serve", "", 3).contains("store/ is missing"));
    fs::remove_file(daemon.path("registry.toml")).unwrap();
    assert!(workdir.pkid(&daemon, "serve", "", 3).contains("set-up was interrupted"));
    assert!(!daemon.path("store").exists());
}

#[test]
fn a_damaged_log_key_is_not_backed_up() {
    let workdir = Workdir::new();
    let daemon = Daemon::start();
    fs::write(daemon.path("log.key"), "0".repeat(64)).unwrap();
    assert!(workdir.pkid(&daemon, "backup", "-o useless.backup", 3).contains("log.key"));
}
