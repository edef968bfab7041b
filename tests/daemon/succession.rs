//! Rotation and revocation.

use std::time::Duration;

use serde_json::Value;
use swoosh_core::UnprovenKey;
use swoosh_registry::log::KeyState::{self, Current, Retired, Revoked};
use swoosh_registry::log::{Action, Authority};
use swoosh_registry::wire::{Rotation, rotation_message};
use swoosh_registry::{Client, Hash, Token};

use crate::daemon::Daemon;
use crate::keys::{alice, bob};
use crate::site::Site;
use crate::tools::{have, pkid_at};

fn site_with_alice() -> Site {
    let site = Site::start("");
    site.enrol(alice(0));
    site
}

/// Rotates from one of Alice's keys to the next, and gives the request.
#[track_caller]
pub(crate) fn rotate_from(site: &Site, number: usize) -> Vec<u8> {
    let rotation = alice(number).rotation(site.identity(), alice(number + 1));
    site.rotate("alice", None, &rotation).is(200);
    rotation
}

/// The state of each key that Alice has had.
pub(crate) fn states(site: &Site) -> Vec<KeyState> {
    site.log().account(alice(0).public.id()).unwrap().keys().iter().map(|key| key.state).collect()
}

/// A rotation with another key file in it, and the same signature.
fn with_key(rotation: &[u8], key: Vec<u8>) -> Vec<u8> {
    let mut rotation: Rotation = serde_json::from_slice(rotation).unwrap();
    rotation.key = key;
    serde_json::to_vec(&rotation).unwrap()
}

#[test]
fn a_rotation_keeps_the_old_key_and_publishes_its_signature() {
    let site = site_with_alice();
    let reader = Client::ephemeral(site.daemon.registry(), None).unwrap();
    let peer = || reader.directory(Duration::ZERO).unwrap().peer(alice(0).public.id(), None).unwrap().fingerprint();
    assert_eq!(peer(), alice(0).public.fingerprint());

    rotate_from(&site, 0);
    site.serves(alice(1));
    assert_eq!(peer(), alice(1).public.fingerprint());
    let old = site.http.get(&format!("/v1/fingerprints/{}", alice(0).public.fingerprint())).is(200).body;
    let old = UnprovenKey::from_bytes(&old).unwrap().verify().unwrap();

    let Authority::Key(hash) = site.entries()[1].authority else { panic!("the key did not order it") };
    let signature = site.http.get(&format!("/v1/signatures/{hash}")).is(200).body;
    assert_eq!(Hash::of(&signature), hash);
    old.verify_signature(&rotation_message(site.identity(), alice(1).public.fingerprint()), &signature).unwrap();
}

#[test]
fn a_rotation_cannot_be_replayed_or_undone() {
    let site = site_with_alice();
    let first = rotate_from(&site, 0);
    site.refuses(409, || site.rotate("alice", None, &first));
    site.refuses(409, || site.rotate("alice", None, &alice(1).rotation(site.identity(), alice(0))));
    rotate_from(&site, 1);
    site.refuses(409, || site.rotate("alice", None, &first));
    site.serves(alice(2));
}

#[test]
fn a_rotation_needs_the_current_key_to_sign_for_this_key_in_this_registry() {
    let site = site_with_alice();
    site.enrol(bob());
    rotate_from(&site, 0);
    let genuine = alice(1).rotation(site.identity(), alice(2));
    for forged in [
        bob().rotation(site.identity(), alice(2)),
        alice(2).rotation(site.identity(), alice(2)),
        alice(0).rotation(site.identity(), alice(2)),
        alice(1).rotation(Hash::of(b"another registry"), alice(2)),
        with_key(&genuine, alice(3).file.clone()),
        serde_json::to_vec(&Rotation::new(alice(2).file.clone(), Vec::new())).unwrap(),
    ] {
        site.refuses(401, || site.rotate("alice", None, &forged));
    }
    site.refuses(422, || site.rotate("alice", None, &with_key(&genuine, alice(2).with_bad_proof())));
    site.refuses(422, || site.rotate("bob", None, &bob().rotation(site.identity(), alice(2))));
    site.rotate("alice", None, &genuine).is(200);
}

#[test]
fn a_revocation_needs_the_signature_of_its_key() {
    let site = site_with_alice();
    site.enrol(bob());
    let json = |bytes| serde_json::from_slice::<Value>(bytes).unwrap();
    let rotation = alice(0).rotation(site.identity(), alice(1));
    for other in [bob().revocation(), alice(1).revocation(), &rotation] {
        let mut forged = json(alice(0).revocation());
        forged["signature"] = json(other)["signature"].take();
        site.refuses(401, || site.revoke("alice", None, forged.to_string().as_bytes()));
    }
    for genuine_but_not_hers in [bob().revocation(), alice(1).revocation()] {
        assert!((400..500).contains(&site.revoke("alice", None, genuine_but_not_hers).status));
    }
    site.serves(alice(0));
    site.serves(bob());

    site.revoke("alice", None, alice(0).revocation()).is(200);
    site.revoke("alice", None, alice(0).revocation()).is(200);
    assert_eq!(site.entries().len(), 3);
    site.http.get("/v1/keys/alice").problem(410);
}

#[test]
fn a_revoked_key_never_comes_back() {
    let mut site = site_with_alice();
    site.revoke("alice", None, alice(0).revocation()).is(200);
    site.daemon.restart();
    site.refuses(409, || site.rotate("alice", None, &alice(0).rotation(site.identity(), alice(1))));

    let token = site.replacing_invite("alice");
    let fresh_proof = alice(0).proved_afresh();
    site.refuses(409, || site.put("alice", Some(&token), &fresh_proof));
    site.register(alice(1), &token).is(201);
    let back = with_key(&alice(1).rotation(site.identity(), alice(0)), fresh_proof);
    site.refuses(409, || site.rotate("alice", None, &back));
    assert_eq!(states(&site), [Revoked, Current]);
}

#[test]
fn the_admin_and_nobody_else_may_act_without_a_signature() {
    let site = site_with_alice();
    let unsigned = serde_json::to_vec(&Rotation::new(alice(1).file.clone(), Vec::new())).unwrap();
    for token in [None, Some(&Token::random().unwrap()), Some(&site.replacing_invite("alice"))] {
        site.refuses(401, || site.rotate("alice", token, &unsigned));
        site.refuses(401, || site.revoke("alice", token, b""));
    }

    let admin = site.daemon.admin_token();
    site.rotate("alice", Some(&admin), &unsigned).is(200);
    site.daemon.admin("revoke", &["alice"]);
    site.revoke("alice", Some(&admin), b"").is(200);
    site.refuses(404, || site.revoke("nobody", Some(&admin), b""));
    let orders: Vec<_> = site.entries()[1..].iter().map(|entry| (entry.action, entry.authority)).collect();
    assert_eq!(orders, [(Action::Rotate, Authority::Admin), (Action::Revoke, Authority::Admin)]);
}

#[test]
fn a_thief_who_rotates_first_is_still_stopped() {
    let site = site_with_alice();
    rotate_from(&site, 0);
    rotate_from(&site, 1);
    site.revoke("alice", None, alice(0).revocation()).is(200);
    assert_eq!(states(&site), [Revoked; 3]);
    site.http.get("/v1/keys/alice").problem(410);
    assert_eq!(site.http.get("/v1/keys").json()["keys"][0]["state"], "revoked");
}

#[test]
fn a_retired_key_reaches_its_successor_for_seven_days() {
    if !have(&["faketime"], "the seven days") {
        return;
    }
    for (then, successor, status) in [("-167h", Revoked, 410), ("-169h", Current, 200)] {
        let mut daemon = Daemon::stopped();
        daemon.restart_through(pkid_at(then));
        let mut site = Site::from(daemon);
        site.enrol(alice(0));
        rotate_from(&site, 0);
        assert_eq!(states(&site), [Retired, Current]);
        site.daemon.restart();
        site.revoke("alice", None, alice(0).revocation()).is(200);
        assert_eq!(states(&site), [Revoked, successor]);
        site.http.get("/v1/keys/alice").is(status);
    }
}
