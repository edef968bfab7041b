//! `examples/wireguard-sync.sh` with the real `wg`, on real interfaces in network namespaces of the tests' own.

mod network;

use base64ct::{Base64, Encoding};
use network::Host;

use crate::daemon::Daemon;
use crate::harness::{ALICE, BOB, CAROL, NEXT_BOB, Party};

/// Alice (10.0.0.1) and Bob (10.0.0.2) are wired together. Carol (10.0.0.3) is a member whose machine is off.
struct Fleet {
    daemon: Daemon,
    alice: Host,
    bob: Host,
}

const CAROL_WG: &str = "Y2Fyb2wgY2Fyb2wgY2Fyb2wgY2Fyb2wgY2Fyb2wgISE=";
const STRANGER_WG: &str = "c3RyYW5nZXIgc3RyYW5nZXIgc3RyYW5nZXIgISEhISE=";

impl Fleet {
    fn start(what: &str) -> Option<Self> {
        let [alice, bob] = Host::wired_pair(what)?;
        let daemon = Daemon::start();
        alice.files.add(&CAROL);
        for (host, id) in [(&bob, "bob"), (&alice, "alice")] {
            daemon.write_invites(&host.files.path(""), &[id]);
            host.files.run(&format!("register --key {id}.key --invite {id}.invite")).succeeds();
        }
        daemon.write_invites(&alice.files.path(""), &["carol"]);
        alice.files.shell("HOME=$PWD/carol swoosh register --key carol.key --invite carol.invite").succeeds();

        let both = format!(
            "alice {} 10.0.0.1/32 192.0.2.1:51820\nbob {} 10.0.0.2/32 192.0.2.2:51820\n",
            alice.public_key(),
            bob.public_key()
        );
        bob.files.write("peers", &both);
        alice.files.write("peers", format!("{both}carol {CAROL_WG} 10.0.0.3/32\n"));
        Some(Self { daemon, alice, bob })
    }

    /// Checks that these are all of Alice's peers, and that each has the key which the library derives.
    #[track_caller]
    fn alice_has(&self, parties: &[&Party]) {
        let line = |party: &&Party| {
            let public_key =
                if party.public.id() == CAROL.public.id() { CAROL_WG.into() } else { self.bob.public_key() };
            let key = ALICE.secret.derive(&party.public).unwrap().key(b"wireguard", 32).unwrap();
            format!("{public_key}\t{}", Base64::encode_string(key.as_bytes()))
        };
        assert_eq!(self.alice.peers(), parties.iter().map(line).collect());
    }
}

#[test]
fn a_tunnel_carries_traffic_until_its_peer_is_revoked() {
    let Some(fleet) = Fleet::start("the WireGuard tunnel") else { return };
    let Fleet { daemon, alice, bob } = &fleet;
    alice.sync("--key alice.key").succeeds();
    bob.sync("--key bob.key").succeeds();
    fleet.alice_has(&[&BOB, &CAROL]);
    assert!(alice.reaches("10.0.0.2"));

    // A run that finds nothing new keeps the session.
    alice.sync("--key alice.key").succeeds();
    assert!(alice.has_session_with(bob));

    // A rotation ends it, and the next one has the new key.
    bob.files.write("next.key", NEXT_BOB.secret.to_cbor());
    bob.files.run("rotate --key bob.key --new-key next.key").succeeds();
    alice.sync("--key alice.key").succeeds();
    fleet.alice_has(&[&NEXT_BOB, &CAROL]);
    assert!(!alice.has_session_with(bob));
    bob.sync("--key next.key").succeeds();
    assert!(alice.reaches("10.0.0.2") && bob.reaches("10.0.0.1"));

    // Bob, as a thief would, keeps his settings after the revocation.
    daemon.admin("revoke", &["bob"]);
    alice.sync("--key alice.key").fails(1, "no key for 'bob'");
    fleet.alice_has(&[&CAROL]);
    assert!(bob.is_cut_off_from("10.0.0.1") && alice.is_cut_off_from("10.0.0.2"));

    // A machine whose own key is revoked leaves the fleet.
    bob.sync("--key next.key").fails(1, "revoked");
    assert!(bob.peers().is_empty());
}

#[test]
fn a_registry_that_is_down_or_lies_leaves_no_peer_without_a_key() {
    let Some(mut fleet) = Fleet::start("WireGuard with a failing registry") else { return };
    fleet.alice.sync("--key alice.key").succeeds();

    fleet.daemon.kill();
    fleet.alice.sync("--key alice.key --max-stale 1h").succeeds();
    fleet.alice_has(&[&BOB, &CAROL]);
    fleet.alice.sync("--key alice.key").fails(1, "no key for 'bob'");
    fleet.alice_has(&[]);

    let directory = fleet.daemon.directory().display().to_string();
    fleet.alice.files.shell(&format!("cp -a '{directory}' before")).succeeds();
    fleet.daemon.restart();
    fleet.daemon.admin("revoke", &["bob"]);
    fleet.alice.sync("--key alice.key").fails(1, "no key for 'bob'");
    fleet.alice_has(&[&CAROL]);

    // The registry goes back to the time before the revocation.
    fleet.daemon.kill();
    fleet.alice.files.shell(&format!("rm -r '{directory}'; mv before '{directory}'")).succeeds();
    fleet.daemon.restart();
    fleet.alice.files.run("sync").fails(7, "");
    fleet.alice.sync("--key alice.key --max-stale 1h").fails(1, "no key for 'carol'");
    fleet.alice_has(&[]);
}

#[test]
fn a_bad_line_costs_only_its_own_peer() {
    let Some(fleet) = Fleet::start("WireGuard with a faulty list") else { return };
    let alice = &fleet.alice;
    let bob = fleet.bob.public_key();
    alice.wg(&format!("set $interface peer {STRANGER_WG} allowed-ips 10.0.0.9/32"));
    let saved = format!("\u{feff}# The fleet\r\n\r\n  Bob\t{bob}  10.0.0.2/32 192.0.2.2:51820 25 # at home\r\n");
    alice.files.write("peers", &saved);
    alice.sync("--key alice.key").succeeds();
    fleet.alice_has(&[&BOB]);

    for (line, cause) in [
        (format!("dave {STRANGER_WG} 10.0.0.4/32"), "no key for 'dave'"),
        (format!("* {STRANGER_WG} 10.0.0.4/32"), "no key for '*'"),
        (format!("carol {CAROL_WG}"), "incomplete"),
        (format!("carol {CAROL_WG} 10.0.0.300/32"), "cannot set up"),
        ("carol cut-off 10.0.0.3/32".into(), "cannot set up"),
    ] {
        alice.files.write("peers", format!("{saved}{line}"));
        alice.sync("--key alice.key").fails(1, cause);
        fleet.alice_has(&[&BOB]);
    }

    alice.sync("--key missing.key").fails(1, "missing.key");
    fleet.alice_has(&[]);
}

#[test]
fn a_replaced_key_is_no_peer_until_it_is_confirmed() {
    let Some(fleet) = Fleet::start("WireGuard with a replaced key") else { return };
    let Fleet { daemon, alice, bob } = &fleet;
    alice.sync("--key alice.key").succeeds();
    bob.files.write("next.key", NEXT_BOB.secret.to_cbor());
    daemon.write_invites(&bob.files.path(""), &["bob", "--replace"]);
    bob.files.run("register --key next.key --invite bob.invite").succeeds();
    alice.sync("--key alice.key").fails(1, "no key for 'bob'");
    fleet.alice_has(&[&CAROL]);

    alice.files.run(&format!("fetch bob --fingerprint {} -o /dev/null", NEXT_BOB.public.fingerprint())).succeeds();
    alice.sync("--key alice.key").succeeds();
    fleet.alice_has(&[&NEXT_BOB, &CAROL]);
}
