//! Which keys can be registered, and with which credentials.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use swoosh_core::Suite;
use swoosh_registry::Token;
use swoosh_registry::log::{Action, Authority};

use crate::keys::{Key, alice, bob, left};
use crate::site::{FORGIVING, Site, files_under};
use crate::tools::outside_key_files;

/// Where the value of a key file's field starts. Its name is a short CBOR text.
fn field(file: &[u8], name: &str) -> usize {
    let name = [&[0x60 + name.len() as u8], name.as_bytes()].concat();
    file.windows(name.len()).position(|window| window == name).unwrap() + name.len()
}

/// The id in a key file that need not parse.
fn claimed_id(file: &[u8]) -> &str {
    let start = field(file, "id");
    str::from_utf8(&file[start + 1..][..usize::from(file[start] - 0x60)]).unwrap()
}

#[test]
fn a_key_is_registered_once_and_repeating_that_is_harmless() {
    let site = Site::start("");
    let key = alice(0);
    let token = site.invite("alice");
    site.register(key, &token).is(201);
    site.register(key, &token).is(200);
    site.put("alice", Some(&token), &key.proved_afresh()).is(200);

    site.serves(key);
    let [entry] = &site.entries()[..] else { panic!("not one entry") };
    assert_eq!((entry.action, entry.authority), (Action::Register, Authority::Invite));
    assert_eq!(entry.fingerprint, key.public.fingerprint());
}

#[test]
fn a_key_is_stored_encoded_afresh() {
    let site = Site::start("");
    let pasted = alice(0).public.to_pem().replace('\n', "\r\n");
    site.put("alice", Some(&site.invite("alice")), pasted.as_bytes()).is(201);
    site.serves(alice(0));
}

#[test]
fn a_damaged_key_is_refused_and_spends_no_invite() {
    let site = Site::start(FORGIVING);
    let key = alice(0);
    let token = site.invite("alice");
    let edited = |name: &str, offset: usize, bytes: &[u8]| {
        let mut file = key.file.clone();
        file[field(&key.file, name) + offset..][..bytes.len()].copy_from_slice(bytes);
        file
    };
    let mut renamed = bob().file.clone();
    let start = field(&renamed, "id");
    renamed.splice(start..start + 4, *b"\x65alice");

    for file in [
        key.with_bad_proof(),
        edited("left", 100, &[0; 8]),
        edited("left", 100, &[0xff; 64]),
        edited("x25519", 2, &[0; 32]),
        edited("version", 0, &[2]),
        renamed,
        key.file[..key.file.len() - 1].to_vec(),
        [&key.file[..], &[0]].concat(),
        key.secret.to_cbor().to_vec(),
        b"<html>".to_vec(),
        Vec::new(),
    ] {
        site.refuses(422, || site.put("alice", Some(&token), &file));
    }
    site.register(key, &token).is(201);
}

#[test]
fn each_invalid_vector_is_refused_and_spends_no_invite() {
    let Some(directory) = outside_key_files("../shared/vectors/invalid") else { return };
    let paths = files_under(&directory);
    assert!(paths.contains(&directory.join("zero-x25519.pub")));

    let site = Site::start(FORGIVING);
    let mut invites = std::collections::BTreeMap::new();
    for path in paths {
        let file = fs::read(&path).unwrap();
        // Each goes to its own id with a good invite, so that nothing but its fault can be the cause.
        let id = claimed_id(&file);
        let token = invites.entry(id.to_owned()).or_insert_with(|| site.invite(id));
        println!("{}", path.display());
        println!("    {}", site.refuses(422, || site.put(id, Some(token), &file)));
    }
    for (id, token) in invites {
        site.register(&Key::new(left(&id), 0), &token).is(201);
    }
}

#[test]
fn a_key_under_another_id_is_refused() {
    let site = Site::start("");
    let token = site.invite("bob");
    let detail = site.refuses(422, || site.put("bob", Some(&token), &alice(0).file));
    assert!(detail.contains("alice"), "{detail}");
    site.register(bob(), &token).is(201);
}

#[test]
fn only_the_invite_for_an_id_registers_it() {
    let site = Site::start("");
    let for_alice = site.invite("alice");
    let for_bob = site.invite("bob");
    for token in [None, Some(&Token::random().unwrap()), Some(&for_bob)] {
        site.refuses(401, || site.put("alice", token, &alice(0).file));
    }
    site.register(alice(0), &for_alice).is(201);
    site.register(bob(), &for_bob).is(201);
}

#[test]
fn an_invite_expires() {
    let site = Site::start("");
    let token = site.invites(&["alice"], Duration::from_secs(1), false).remove(0);
    sleep(Duration::from_millis(2100));
    site.refuses(401, || site.register(alice(0), &token));
    site.enrol(alice(0));
}

#[test]
fn only_the_admin_invites() {
    let site = Site::start("");
    let request = br#"{"ids": ["mallory"], "ttl_seconds": 60}"#;
    for token in [None, Some(&Token::random().unwrap()), Some(&site.invite("mallory"))] {
        site.refuses(401, || site.http.send("POST", "/v1/invites", token, request));
    }
}

#[test]
fn a_taken_id_changes_hands_only_by_an_invite_that_says_so() {
    let site = Site::start("");
    site.enrol(alice(0));
    let request = br#"{"ids": ["alice"], "ttl_seconds": 60}"#;
    site.refuses(409, || site.http.send("POST", "/v1/invites", Some(&site.daemon.admin_token()), request));

    let token = site.replacing_invite("alice");
    site.register(alice(1), &token).is(201);
    site.serves(alice(1));
    assert_eq!(site.entries()[1].action, Action::Replace);
    site.refuses(401, || site.register(alice(2), &token));
}

#[test]
fn open_registration_gives_away_free_ids_only() {
    let site = Site::start("registration = 'open'");
    site.refuses(422, || site.put("alice", None, &alice(0).with_bad_proof()));
    site.put("alice", None, &alice(0).file).is(201);
    assert_eq!(site.entries()[0].authority, Authority::Open);

    site.refuses(409, || site.put("alice", None, &alice(1).file));
    site.revoke("alice", None, alice(0).revocation()).is(200);
    site.refuses(409, || site.put("alice", None, &alice(1).file));
}

#[test]
fn only_the_allowed_suites_get_in() {
    let mut site = Site::start("suites = ['swoosh-x25519']");
    let plain = Key::new(left("alice").with_suite(Suite::Swoosh), 0);
    let token = site.invite("alice");
    assert!(site.refuses(422, || site.register(&plain, &token)).ends_with("swoosh; it takes swoosh-x25519"));
    site.register(alice(0), &token).is(201);

    let rotation = alice(0).rotation(site.identity(), &plain);
    assert!(site.refuses(422, || site.rotate("alice", None, &rotation)).contains("suite"));
    site.reconfigure("suites = ['swoosh']");
    site.rotate("alice", None, &rotation).is(200);
}
