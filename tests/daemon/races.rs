//! Requests that arrive together and cannot all be granted.

use std::sync::Barrier;
use std::thread;

use swoosh_registry::Token;

use crate::keys::{Key, POOL, alice, left};
use crate::site::{FORGIVING, Site};

/// Sends `count` requests at once, and gives the number of the only one that gets `won`. The rest must get one of `lost`.
#[track_caller]
fn race(count: usize, won: u16, lost: &[u16], request: impl Fn(usize) -> u16 + Sync) -> usize {
    let start = Barrier::new(count);
    let run = |number| {
        start.wait();
        request(number)
    };
    let statuses: Vec<u16> = thread::scope(|scope| {
        let racers: Vec<_> = (0..count).map(|number| scope.spawn(move || run(number))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert_eq!(statuses.iter().filter(|status| lost.contains(status)).count(), count - 1, "{statuses:?}");
    statuses.iter().position(|&status| status == won).unwrap_or_else(|| panic!("nobody won: {statuses:?}"))
}

/// Races different keys for the id `alice`, and checks that the winner's is the only one to be kept.
#[track_caller]
fn race_for_alice(site: &Site, token: Option<&Token>, lost: &[u16]) {
    let keys: Vec<_> = (0..POOL).map(alice).collect();
    let before = site.entries().len();
    let winner = race(POOL, 201, lost, |number| site.put("alice", token, &keys[number].file).status);
    site.serves(keys[winner]);
    assert_eq!((site.entries().len(), site.key_files().len()), (before + 1, before + 1));
}

#[test]
fn of_fifty_keys_for_one_id_one_wins() {
    race_for_alice(&Site::start(&format!("registration = 'open'\n{FORGIVING}")), None, &[409]);
}

#[test]
fn of_fifty_keys_with_one_invite_one_wins() {
    let site = Site::start(FORGIVING);
    race_for_alice(&site, Some(&site.invite("alice")), &[401, 409]);
}

/// An invite with `replace` works on a taken id, so only its being spent can stop the other requests.
#[test]
fn of_fifty_keys_with_one_replacing_invite_one_wins() {
    let site = Site::start(FORGIVING);
    site.enrol(&Key::new(left("alice"), POOL));
    race_for_alice(&site, Some(&site.replacing_invite("alice")), &[401, 409]);
}

#[test]
fn fifty_copies_of_one_registration_make_one_entry() {
    let site = Site::start(FORGIVING);
    let key = alice(0);
    let token = site.invite("alice");
    race(POOL, 201, &[200], |_| site.register(key, &token).status);
    assert_eq!(site.entries().len(), 1);
}

#[test]
fn a_key_has_one_successor() {
    let site = Site::start(FORGIVING);
    site.enrol(alice(0));
    let rotations: Vec<_> = (1..=4).map(|number| alice(0).rotation(site.identity(), alice(number))).collect();
    let winner = race(4, 200, &[401, 409], |number| site.rotate("alice", None, &rotations[number]).status);
    site.serves(alice(winner + 1));
    assert_eq!(site.entries().len(), 2);
}
