//! Clients that take too long.
//!
//! Each test shortens at most one time limit and lengthens the rest. So a connection that ends was ended by that limit,
//! and a slow machine cannot run into another.

use std::io::Write;
use std::time::Duration;

use swoosh_registry::Token;

use crate::http::{await_close, read_status};
use crate::keys::{alice, bob, member};
use crate::site::{Site, wait_until};

fn only(short: &str) -> String {
    let setting = |name| format!("limits.{name}_timeout = '{}'\n", if name == short { "300ms" } else { "1h" });
    ["handshake", "header", "body", "idle", "write"].map(setting).concat() + "limits.displace_after = '100ms'\n"
}

/// Sends a byte at a time, too often for any limit on the pause between two, until the daemon hangs up.
#[track_caller]
fn trickle(stream: &mut impl Write) {
    wait_until(Duration::from_millis(50), || stream.write_all(b"a").and_then(|()| stream.flush()).is_err());
}

/// The start of a TLS record of 16,000 bytes that holds a ClientHello.
const HELLO_BEGUN: &[u8] = b"\x16\x03\x01\x3e\x80\x01\x00\x3e\x7c\x03\x03";
const LARGE_BODY: &str = "content-length: 1000000\r\nexpect: 100-continue";
const HEADERS_BEGUN: &[u8] = b"GET /healthz HTTP/1.1\r\nhost: registry\r\nx-slow: ";

#[test]
fn a_stalled_handshake_is_cut_off() {
    let site = Site::start(&only("handshake"));
    await_close(&site.http.tcp());
    let mut slow = site.http.tcp();
    slow.write_all(HELLO_BEGUN).unwrap();
    trickle(&mut slow);
}

#[test]
fn slow_headers_are_cut_off() {
    let site = Site::start(&only("header"));
    let mut slow = site.http.tls();
    slow.write_all(HEADERS_BEGUN).unwrap();
    trickle(&mut slow);
}

#[test]
fn a_slow_body_is_cut_off_and_spends_no_invite() {
    let mut site = Site::start("");
    let token = site.invite("alice");
    site.reconfigure(&only("body"));
    let mut stalled = site.http.begin_put("alice", &token, 100_000);
    assert_eq!(read_status(&mut stalled), Some(408));
    trickle(&mut site.http.begin_put("alice", &token, 100_000));

    site.reconfigure(&only("none"));
    site.register(alice(0), &token).is(201);
}

#[test]
fn an_idle_connection_is_closed() {
    let site = Site::start(&only("idle"));
    let mut idle = site.http.tls();
    idle.write_all(b"GET /healthz HTTP/1.1\r\nhost: registry\r\n\r\n").unwrap();
    await_close(&idle.sock);
}

#[test]
fn a_client_that_never_reads_is_cut_off() {
    let mut site = Site::start("");
    site.enrol(alice(0));
    site.reconfigure(&only("write"));
    // The answers come to 270 MB, far more than sockets hold or than the daemon may.
    let requests = "GET /v1/keys/alice HTTP/1.1\r\nhost: registry\r\n\r\n".repeat(1000);
    let mut deaf = site.http.tls();
    deaf.write_all(requests.as_bytes()).unwrap();
    trickle(&mut deaf);
    site.stayed_small();
}

#[test]
fn stalled_connections_make_way_for_an_honest_client() {
    let site = Site::start(&(only("none") + "limits.max_connections = 32\nlimits.max_connections_per_address = 16"));
    let for_alice = site.invite("alice");
    let for_bob = site.invite("bob");

    let handshakes: Vec<_> = (0..100).map(|_| site.http.tcp()).collect();
    site.register(alice(0), &for_alice).is(201);
    await_close(&handshakes[0]);

    let mut headers = Vec::new();
    for _ in 0..50 {
        let mut stream = site.http.tls();
        stream.write_all(HEADERS_BEGUN).unwrap();
        headers.push(stream);
    }
    site.register(bob(), &for_bob).is(201);
    site.serves(alice(0));
    await_close(&headers[0].sock);
    site.stayed_small();
}

#[test]
fn stalled_bodies_make_way_for_an_honest_client() {
    let site = Site::start(&(only("none") + "limits.max_bodies = 8\nlimits.max_connections_per_address = 32"));
    site.enrol(alice(0));
    let for_bob = site.invite("bob");
    let for_member = site.invite(member(0).id());

    // Anybody may start a rotation, since its signature is in the body.
    let head = "POST /v1/keys/alice/rotate HTTP/1.1\r\nhost: registry\r\ncontent-length: 1000000\r\n\r\n{";
    let mut stalled = Vec::new();
    for _ in 0..50 {
        let mut stream = site.http.tls();
        stream.write_all(head.as_bytes()).unwrap();
        stalled.push(stream);
    }
    site.register(bob(), &for_bob).is(201);
    site.serves(alice(0));

    stalled.extend((0..50).map(|_| site.http.begin_put("carol", &Token::random().unwrap(), 1_000_000)));
    site.register(member(0), &for_member).is(201);
    site.stayed_small();
}

#[test]
fn stalled_uploads_hold_up_no_revocation() {
    let site = Site::start(&only("none"));
    for key in [alice(0), bob(), member(0), member(1)] {
        site.enrol(key);
    }
    let invites = [site.invite("carol"), site.invite("dave")];

    // The daemon asks for a body once it has given it a share of memory. These take all that one address can have.
    let mut stalled = Vec::new();
    for _ in 0..8 {
        for (id, token) in ["carol", "dave"].into_iter().zip(&invites) {
            let mut stream = site.http.begin(&format!("PUT /v1/keys/{id}"), token, LARGE_BODY);
            assert_eq!(read_status(&mut stream), Some(100));
            stalled.push(stream);
        }
    }
    for (number, id) in ["alice", "bob"].into_iter().cycle().take(16).enumerate() {
        let mut stream = site.http.tls();
        write!(stream, "POST /v1/keys/{id}/rotate HTTP/1.1\r\nhost: registry\r\n{LARGE_BODY}\r\n\r\n").unwrap();
        if number < 8 {
            assert_eq!(read_status(&mut stream), Some(100));
        }
        stalled.push(stream);
    }

    site.revoke("alice", None, alice(0).revocation()).is(200);
    site.revoke(member(0).id(), None, member(0).revocation()).is(200);
    site.revoke(member(1).id(), Some(&site.daemon.admin_token()), b"").is(200);
}
