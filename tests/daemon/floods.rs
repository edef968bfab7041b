//! Clients that send too much, from the same address as an honest one.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use swoosh_registry::Token;

use crate::http::{PATIENCE, Reply, read_status};
use crate::keys::{alice, bob, member};
use crate::site::Site;

const FAILURES_PER_MINUTE: usize = 5;
const THREADS: usize = 8;
const REQUESTS_PER_THREAD: std::ops::Range<usize> = 15..500;

fn strict_site(settings: &str) -> Site {
    let site = Site::start(&format!("{settings}\nlimits.failures_per_minute = {FAILURES_PER_MINUTE}"));
    site.enrol(alice(0));
    site
}

/// Repeats `request` from several threads while an honest client registers and reads. Checks that the daemon answers it
/// with `refusal` no more often than its allowance, and otherwise with 429.
#[track_caller]
fn flood(site: &Site, refusal: u16, request: impl Fn() -> Reply + Sync) {
    let honest = [bob(), member(0), member(1)].map(|key| (key, site.invite(key.id())));
    let started = Instant::now();
    let is_served = AtomicBool::new(false);
    let mut statuses = BTreeMap::new();
    let goes_on = |&sent: &usize| {
        sent < REQUESTS_PER_THREAD.start || !is_served.load(Ordering::Relaxed) && started.elapsed() < PATIENCE
    };
    let run = || (0..REQUESTS_PER_THREAD.end).take_while(&goes_on).map(|_| request().status).collect::<Vec<_>>();
    thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|_| scope.spawn(run)).collect();
        // From here on the address has used up its share.
        let throttled = (0..REQUESTS_PER_THREAD.end).map(|_| request()).find(|reply| reply.status == 429).unwrap();
        throttled.header("retry-after").parse::<u32>().unwrap();
        throttled.problem(429);
        for (key, token) in &honest {
            site.register(key, token).is(201);
            site.serves(key);
            site.head();
        }
        is_served.store(true, Ordering::Relaxed);
        for status in threads.into_iter().flat_map(|thread| thread.join().unwrap()) {
            *statuses.entry(status).or_insert(0) += 1;
        }
    });

    // Requests that were under way when the share ran out are still looked at.
    let allowance = FAILURES_PER_MINUTE * (2 + started.elapsed().as_secs() as usize / 60) + THREADS;
    assert!(statuses.remove(&refusal).unwrap_or(0) <= allowance, "too many were looked at");
    assert!(statuses.keys().eq([&429]), "{statuses:?}");
    assert_eq!(site.entries().len(), 1 + honest.len());
    site.stayed_small();
}

#[test]
fn a_flood_of_bad_tokens_is_throttled() {
    let site = strict_site("");
    flood(&site, 401, || site.register(member(2), &Token::random().unwrap()));
}

#[test]
fn a_flood_of_bad_proofs_under_one_invite_is_throttled() {
    let site = strict_site("");
    let token = site.invite(member(2).id());
    let file = member(2).with_bad_proof();
    flood(&site, 422, || site.put(member(2).id(), Some(&token), &file));
}

#[test]
fn a_flood_of_bad_proofs_at_an_open_registry_is_throttled() {
    let site = strict_site("registration = 'open'");
    let file = member(2).with_bad_proof();
    flood(&site, 422, || site.put(member(2).id(), None, &file));
}

#[test]
fn a_flood_of_bad_signatures_is_throttled() {
    let site = strict_site("");
    let forged = alice(1).rotation(site.identity(), alice(1));
    flood(&site, 401, || site.rotate("alice", None, &forged));
}

#[test]
fn an_oversized_body_is_refused_before_it_is_sent() {
    let site = Site::start("limits.body_timeout = '1h'");
    let token = site.invite("alice");
    assert_eq!(read_status(&mut site.http.begin_put("alice", &token, 1 << 30)), Some(413));
    site.refuses(413, || site.put("alice", Some(&token), &vec![0; (1 << 20) + 1]));
    site.register(alice(0), &token).is(201);
}

#[test]
fn endless_bodies_and_headers_are_cut_off() {
    let site = Site::start("limits.body_timeout = '1h'\nlimits.header_timeout = '1h'");
    let for_alice = site.invite("alice");
    let for_bob = site.invite("bob");
    let chunk = format!("10000\r\n{}\r\n", "a".repeat(0x10000));
    let header = format!("x-padding: {}\r\n", "a".repeat(0x10000));
    // 64 MB is more than the limits and the sockets' buffers together.
    let is_cut_off =
        |stream: &mut dyn Write, piece: &str| (0..1000).any(|_| stream.write_all(piece.as_bytes()).is_err());

    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                let mut stream = site.http.begin("PUT /v1/keys/alice", &for_alice, "transfer-encoding: chunked");
                assert!(is_cut_off(&mut stream, &chunk));
                let mut stream = site.http.tls();
                stream.write_all(b"GET /healthz HTTP/1.1\r\n").unwrap();
                assert!(is_cut_off(&mut stream, &header));
            });
        }
        site.register(bob(), &for_bob).is(201);
    });
    site.stayed_small();
}
