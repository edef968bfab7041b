//! Reaching a registry through the proxy that the environment names.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use crate::harness::{Outcome, Run, Sandbox};
use crate::liar::Liar;

/// A port of the loopback address on which nothing listens.
const DEAD: &str = "127.0.0.1:1";

type Handshake = fn(&mut TcpStream) -> io::Result<()>;

/// A proxy that serves one connection, and leads it to `liar` whatever is asked for.
fn proxy_to(liar: &Liar, handshake: Handshake) -> (String, JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let target = liar.registry.url().trim_start_matches("https://").to_owned();
    let thread = thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        handshake(&mut client).unwrap();
        let server = TcpStream::connect(target).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &client));
            // The client may hang up by a reset.
            drop(io::copy(&mut &client, &mut &server));
            drop(server.shutdown(Shutdown::Both));
        });
    });
    (address, thread)
}

fn http_connect(client: &mut TcpStream) -> io::Result<()> {
    let head: Vec<_> = BufReader::new(&*client).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    assert!(head[0].starts_with("CONNECT 127.0.0.1:"));
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")
}

/// Answers a client's SOCKS5 handshake (RFC 1928), with no authentication and an IPv4 address.
fn socks5(client: &mut TcpStream) -> io::Result<()> {
    client.read_exact(&mut [0; 3])?;
    client.write_all(&[5, 0])?;
    client.read_exact(&mut [0; 10])?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])
}

fn list(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Outcome {
    sandbox.command("list").envs(variables.iter().copied()).outcome()
}

#[test]
fn http_and_socks_proxies_carry_the_requests() {
    let (liar, sandbox) = Liar::with_members();
    for (scheme, handshake) in [("http", http_connect as Handshake), ("socks5", socks5)] {
        let (address, proxy) = proxy_to(&liar, handshake);
        // Only the proxy knows where the registry is.
        sandbox.write("far.toml", liar.registry.to_toml().replace(liar.registry.url(), &format!("https://{DEAD}")));
        let variables = [("ALL_PROXY", &*format!("{scheme}://{address}")), ("SWOOSH_REGISTRY", "far.toml")];
        assert_eq!(list(&sandbox, &variables).text().lines().count(), 2);
        proxy.join().unwrap();
    }
}

#[test]
fn the_variables_count_in_curls_order_and_errors_name_the_proxy() {
    let (_liar, sandbox) = Liar::with_members();
    let url = format!("socks5h://user:hunter2@{DEAD}");
    let names = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "HTTP_PROXY", "http_proxy"];
    for (place, name) in names.into_iter().enumerate() {
        let mut variables = names.map(|name| (name, url.as_str()));
        for (_, value) in &mut variables[..place] {
            *value = "";
        }
        let message = list(&sandbox, &variables).fails(6, &format!("SOCKS5h proxy {DEAD} of {name}")).stderr;
        assert!(!message.contains("hunter2"), "{message}");
    }
    for url in ["ftp://user:hunter2@127.0.0.1:1", "http://localhost:1/hunter2@127.0.0.1:1", "hunter2 with blanks"] {
        let message = list(&sandbox, &[("HTTPS_PROXY", url)]).fails(6, "HTTPS_PROXY does not name a proxy").stderr;
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn no_proxy_takes_blanks_ranges_and_a_star() {
    let (_liar, sandbox) = Liar::with_members();
    for exceptions in ["example.org, 127.0.0.1", "127.0.0.0/8", "*"] {
        list(&sandbox, &[("HTTPS_PROXY", DEAD), ("no_proxy", exceptions)]).succeeds();
    }
    list(&sandbox, &[("HTTPS_PROXY", DEAD), ("NO_PROXY", "10.0.0.0/8")]).fails(6, "proxy");
}
