//! More honest clients behind one address than may be connected at once.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use swoosh_registry::Client;

use crate::http::{PATIENCE, Tls};
use crate::site::Site;

/// No time limit, so that a slow machine does not make an honest client look stalled.
const PATIENT: &str = "[limits]
displace_after = '1h'
handshake_timeout = '1h'
header_timeout = '1h'
idle_timeout = '1h'
";

/// Asks for `/healthz`, and returns whether the connection stays open.
fn ask(stream: &mut BufReader<Tls>) -> bool {
    stream.get_mut().write_all(b"GET /healthz HTTP/1.1\r\nhost: registry\r\n\r\n").unwrap();
    let head: Vec<_> = stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    assert_eq!(head[0], "HTTP/1.1 200 OK");
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    stream.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
    !head.iter().any(|line| line == "connection: close")
}

#[test]
fn every_client_of_a_crowd_gets_a_signed_head() {
    const CLIENTS: usize = 250;
    let site = Site::start(PATIENT);
    let registry = site.daemon.registry();
    let start = Barrier::new(CLIENTS);
    thread::scope(|scope| {
        for _ in 0..CLIENTS {
            scope.spawn(|| {
                let client = Client::ephemeral(registry.clone(), None);
                start.wait();
                client.unwrap().directory(Duration::ZERO).unwrap();
            });
        }
    });
    assert!(site.http.get("/metrics").text().contains("connections_cut_total 0\n"));
}

#[test]
fn busy_connections_take_turns_and_none_is_cut() {
    const CLIENTS: usize = 140;
    let site = Site::start(PATIENT);
    let served = AtomicUsize::new(0);
    let started = Instant::now();
    // Nobody leaves before all have been served, so those past the limit get in only by turns.
    let keep_asking = || {
        let mut stream = BufReader::new(site.http.tls());
        let mut is_open = ask(&mut stream);
        served.fetch_add(1, Ordering::Relaxed);
        while served.load(Ordering::Relaxed) < CLIENTS {
            assert!(started.elapsed() < PATIENCE, "some never got a turn");
            if !is_open {
                stream = BufReader::new(site.http.tls());
            }
            is_open = ask(&mut stream);
            thread::sleep(Duration::from_millis(200));
        }
    };
    thread::scope(|scope| {
        for _ in 0..CLIENTS {
            scope.spawn(keep_asking);
        }
    });
}
