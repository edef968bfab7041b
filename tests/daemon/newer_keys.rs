//! A store in which a newer daemon has put a key of a suite that this one does not know.

use std::fs;

use swoosh_registry::archive::{Kind, Reader, Writer};

use crate::cluster::Cluster;
use crate::daemon::Daemon;
use crate::format_1;
use crate::keys::{alice, bob};
use crate::site::Site;
use crate::workdir::Workdir;

/// Alice's file, with the suite `future-x25519`.
fn newer_file() -> Vec<u8> {
    let mut file = alice(0).file.clone();
    file[suite_position()..][..6].copy_from_slice(b"future");
    file
}

fn suite_position() -> usize {
    alice(0).file.windows(13).position(|bytes| bytes == b"swoosh-x25519").unwrap()
}

#[test]
fn a_newer_key_in_the_embedded_store_is_not_damaged() {
    let mut site = Site::start("");
    for key in [alice(0), bob()] {
        site.enrol(key);
    }
    let fingerprint = alice(0).public.fingerprint();
    let entries = site.entries();
    for folder in ["store/keys", "store/spare/keys"] {
        fs::write(site.daemon.path(format!("{folder}/{fingerprint}")), newer_file()).unwrap();
    }

    // As long as the recorded hash is another, it is damage that happens to look like a suite.
    let workdir = Workdir::new();
    site.http.get("/v1/keys/alice").problem(503);
    assert!(workdir.pkid(&site.daemon, "check", "", 3).contains("of alice is damaged"));
    site.daemon.kill();
    assert!(workdir.pkid(&site.daemon, "check", "", 3).contains("of alice is damaged"));

    format_1::rewrite_store(&site.daemon, &entries);
    site.daemon.restart();
    assert_is_kept_and_served(site);
}

#[test]
fn a_newer_key_in_postgres_is_not_damaged() {
    let Some(cluster) = Cluster::start() else { return };
    let site = Site::from(Daemon::start_on(&cluster.url(), ""));
    site.enrol(alice(0));
    let position = suite_position() + 1;
    cluster.sql(&format!("UPDATE swoosh_files SET bytes = overlay(bytes PLACING 'future' FROM {position})"));
    cluster.sql("UPDATE swoosh_files SET sha256 = sha256(bytes)");
    site.enrol(bob());
    assert_is_kept_and_served(site);
}

fn assert_is_kept_and_served(site: Site) {
    let workdir = Workdir::new();
    let calls_for_upgrade = |said: String| assert!(said.contains("upgrade") && !said.contains("damaged"), "{said}");

    assert!(site.http.get("/v1/keys/alice").is(200).body == newer_file());
    assert!(String::from_utf8_lossy(&site.http.get("/v1/suites").is(200).body).contains(r#""future-x25519":1"#));
    calls_for_upgrade(workdir.swoosh(&site.daemon, bob(), "derive --peer-id alice", 3));
    calls_for_upgrade(site.revoke("alice", None, alice(0).revocation()).problem(503));
    // The file is not lost, so no stranger may send one.
    site.put("alice", None, &alice(0).file).problem(401);

    calls_for_upgrade(workdir.pkid(&site.daemon, "check", "", 3));
    calls_for_upgrade(workdir.pkid(&site.daemon, "backup", "-o whole.backup", 0));
    let mut backup = fs::read(workdir.path("whole.backup")).unwrap();
    let mut archive = Reader::new(&backup[..]).unwrap();
    let newer = newer_file();
    assert!(std::iter::from_fn(|| archive.record().unwrap()).any(|(_, bytes)| *bytes == newer));

    let target = Daemon::stopped();
    calls_for_upgrade(workdir.pkid(&target, "restore", "--new-log whole.backup", 3));
    assert!(!target.directory().exists());
    *backup.last_mut().unwrap() ^= 1;
    fs::write(workdir.path("flipped.backup"), backup).unwrap();
    assert!(workdir.pkid(&target, "restore", "--new-log flipped.backup", 3).contains("damaged"));

    site.revoke("alice", Some(&site.daemon.admin_token()), &[]).is(200);
}

#[test]
fn an_archive_with_a_newer_entry_calls_for_an_upgrade() {
    let mut bytes = Vec::new();
    let mut archive = Writer::new(&mut bytes).unwrap();
    archive.add(Kind::Entry, &[2]).unwrap();
    archive.finish().unwrap();
    let workdir = Workdir::new();
    fs::write(workdir.path("newer.backup"), bytes).unwrap();
    let said = workdir.pkid(&Daemon::stopped(), "restore", "--new-log newer.backup", 3);
    assert!(said.contains("entry 0 is of a kind that only a newer release knows, so upgrade"), "{said}");
}
