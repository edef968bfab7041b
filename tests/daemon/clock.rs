//! A daemon whose clock is wrong for a while.

use std::fs;
use std::process::Command;
use std::time::{Duration, SystemTime};

use swoosh_registry::log::KeyState::{Current, Revoked};

use crate::daemon::Daemon;
use crate::http::Http;
use crate::keys::{alice, bob};
use crate::site::{Site, wait_until};
use crate::succession::{rotate_from, states};
use crate::tls::handshake;
use crate::tools::{have, pkid_at};

/// A registry that was set up with its clock moved by `offset`, and in which Alice registered then.
fn site_with_alice_at(offset: &str) -> Option<Site> {
    if !have(&["faketime"], "a wrong clock") {
        return None;
    }
    let mut daemon = Daemon::stopped();
    daemon.restart_through(pkid_at(offset));
    let site = Site::from(daemon);
    site.enrol(alice(0));
    Some(site)
}

/// Restarts the daemon with its clock moved by `offset`, under a certificate that a right clock accepts.
fn move_clock(site: &mut Site, offset: &str) {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(site.daemon.path("own.pem"), own.cert.pem()).unwrap();
    fs::write(site.daemon.path("own.key"), own.signing_key.serialize_pem()).unwrap();
    site.daemon.configure("certificate = { chain = 'own.pem', key = 'own.key', ca = 'own.pem' }");
    site.daemon.restart_through(pkid_at(offset));
    site.http = Http::new(&site.daemon.registry());
}

fn revoke_first_key(site: &Site) {
    site.revoke("alice", None, alice(0).revocation()).is(200);
}

#[test]
fn the_certificate_follows_a_clock_that_is_corrected() {
    if !have(&["faketime"], "a wrong clock") {
        return;
    }
    for wrong in ["-3650d", "+3650d"] {
        let scratch = tempfile::tempdir().unwrap();
        let offset = scratch.path().join("offset");
        fs::write(&offset, wrong).unwrap();
        let mut command = pkid_at("+0");
        command.env_remove("FAKETIME").env("FAKETIME_TIMESTAMP_FILE", &offset).env("FAKETIME_NO_CACHE", "1");
        let mut daemon = Daemon::stopped();
        daemon.restart_through(command);
        let site = Site::from(daemon);
        assert!(handshake(&site).is_err());

        fs::write(&offset, "+0d").unwrap();
        wait_until(Duration::from_millis(50), || handshake(&site).is_ok());
        // Unlike rustls, curl also looks at the dates of the CA.
        if have(&["curl"], "the dates of the CA") {
            let mut curl = Command::new("curl");
            curl.args(["--noproxy", "*", "--cacert"]).arg(site.daemon.path("ca.pem")).arg(site.daemon.url());
            assert!(curl.output().unwrap().status.success());
        }
    }
}

#[test]
fn a_rotation_logged_with_the_clock_behind_is_within_the_seven_days() {
    let Some(mut site) = site_with_alice_at("+0") else { return };
    move_clock(&mut site, "-30d");
    assert!(site.daemon.log().contains("the clock has gone back"));
    rotate_from(&site, 0);
    rotate_from(&site, 1);

    // The log alone shows it, as after a restore or on another daemon.
    site.daemon.kill();
    fs::remove_file(site.daemon.path("clock.toml")).unwrap();
    site.daemon.restart();
    revoke_first_key(&site);
    assert_eq!(states(&site), [Revoked; 3]);
}

#[test]
fn a_clock_that_goes_back_is_noticed_in_a_quiet_log() {
    let Some(mut site) = site_with_alice_at("-60d") else { return };
    site.daemon.restart();
    move_clock(&mut site, "-30d");
    rotate_from(&site, 0);
    site.daemon.restart();
    revoke_first_key(&site);
    assert_eq!(states(&site), [Revoked; 2]);
}

#[test]
fn a_revocation_logged_with_the_clock_ahead_is_completed_by_sending_it_again() {
    let Some(mut site) = site_with_alice_at("+0") else { return };
    rotate_from(&site, 0);
    move_clock(&mut site, "+365d");
    revoke_first_key(&site);
    assert_eq!(states(&site), [Revoked, Current]);
    site.daemon.restart();
    revoke_first_key(&site);
    assert_eq!(states(&site), [Revoked; 2]);
}

#[test]
fn a_time_in_the_future_spreads_to_no_later_entry() {
    let Some(mut site) = site_with_alice_at("+0") else { return };
    move_clock(&mut site, "+365d");
    site.enrol(bob());
    site.daemon.restart();
    rotate_from(&site, 0);
    assert!(site.entries()[2].time <= SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());

    // Anybody can send the certificate again, and it must not reach further when the false time has come.
    for later in ["+8d", "+366d"] {
        move_clock(&mut site, later);
        revoke_first_key(&site);
        assert_eq!(states(&site), [Revoked, Current]);
    }
}
