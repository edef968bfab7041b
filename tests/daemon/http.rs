//! HTTPS without the project's client, which would never send most of what these tests do.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;
use swoosh_registry::{Registry, Token};
use ureq::http::{HeaderMap, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// How long anything may take before a test takes it for a hang. No test asks for more speed than this.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// A client of one daemon.
pub(crate) struct Http {
    pub(crate) address: SocketAddr,
    agent: ureq::Agent,
    tls: Arc<ClientConfig>,
}

impl Http {
    pub(crate) fn new(registry: &Registry) -> Self {
        let ca = CertificateDer::from_pem_slice(registry.ca().as_bytes()).unwrap();
        let provider = Arc::new(default_provider());
        let trust = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider.clone())
            .root_certs(RootCerts::from([Certificate::from_der(&ca).to_owned()]));
        let config = ureq::Agent::config_builder().tls_config(trust.build()).proxy(None);
        // The daemon may close a connection after a refusal, so none is used twice.
        let config = config.max_idle_connections(0).http_status_as_error(false).timeout_global(Some(PATIENCE));

        let mut roots = RootCertStore::empty();
        roots.add(ca).unwrap();
        let tls = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
        Self {
            address: registry.url().strip_prefix("https://").unwrap().parse().unwrap(),
            agent: config.build().into(),
            tls: Arc::new(tls.with_root_certificates(roots).with_no_client_auth()),
        }
    }

    pub(crate) fn get(&self, route: &str) -> Reply {
        self.send("GET", route, None, &[])
    }

    pub(crate) fn send(&self, method: &str, route: &str, token: Option<&Token>, body: &[u8]) -> Reply {
        let mut request = Request::builder().method(method).uri(format!("https://{}{route}", self.address));
        if let Some(token) = token {
            request = request.header("authorization", format!("Bearer {}", *token.expose()));
        }
        let response = match method {
            "GET" | "HEAD" => self.agent.run(request.body(()).unwrap()),
            _ => self.agent.run(request.body(body).unwrap()),
        };
        let (head, mut body) = response.unwrap_or_else(|error| panic!("{method} {route}: {error}")).into_parts();
        Reply { status: head.status.as_u16(), headers: head.headers, body: body.read_to_vec().unwrap() }
    }

    /// A connection on which nothing has been said.
    pub(crate) fn tcp(&self) -> TcpStream {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// A connection that shakes hands when it is first used.
    pub(crate) fn tls(&self) -> Tls {
        StreamOwned::new(ClientConnection::new(self.tls.clone(), self.address.ip().into()).unwrap(), self.tcp())
    }

    /// Sends the head of a registration with `length` bytes to come.
    pub(crate) fn begin_put(&self, id: &str, token: &Token, length: usize) -> Tls {
        self.begin(&format!("PUT /v1/keys/{id}"), token, &format!("content-length: {length}"))
    }

    pub(crate) fn begin(&self, request: &str, token: &Token, headers: &str) -> Tls {
        let mut stream = self.tls();
        let token = token.expose();
        let head =
            format!("{request} HTTP/1.1\r\nhost: registry\r\nauthorization: Bearer {}\r\n{headers}\r\n\r\n", *token);
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }
}

pub(crate) type Tls = StreamOwned<ClientConnection, TcpStream>;

/// The status of the next reply, or `None` if the connection ends first.
pub(crate) fn read_status(stream: &mut Tls) -> Option<u16> {
    let mut line = [0; "HTTP/1.1 200".len()];
    // Reading through the stream would first try to send what is left of a body that the daemon has refused.
    let mut filled = 0;
    while filled < line.len() {
        match stream.conn.reader().read(&mut line[filled..]) {
            Ok(0) => return None,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                stream.conn.read_tls(&mut stream.sock).inspect_err(refuse_timeout).ok()?;
                stream.conn.process_new_packets().unwrap();
            }
            Err(_) => return None,
        }
    }
    Some(str::from_utf8(&line[9..]).unwrap().parse().unwrap())
}

/// Waits until the daemon closes the connection.
pub(crate) fn await_close(mut stream: &TcpStream) {
    if let Err(error) = io::copy(&mut stream, &mut io::sink()) {
        refuse_timeout(&error);
    }
}

fn refuse_timeout(error: &io::Error) {
    let timed_out = matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut);
    assert!(!timed_out, "the daemon neither answered nor hung up");
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) body: Vec<u8>,
    headers: HeaderMap,
}

impl Reply {
    #[track_caller]
    pub(crate) fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", String::from_utf8_lossy(&self.body[..self.body.len().min(500)]));
        self
    }

    /// Checks that this is an RFC 9457 problem with `status`, and gives its detail.
    #[track_caller]
    pub(crate) fn problem(self, status: u16) -> String {
        let reply = self.is(status);
        assert_eq!(reply.header("content-type"), "application/problem+json");
        let problem = reply.json();
        assert_eq!(problem["status"], status);
        assert!(problem["title"].is_string());
        problem["detail"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name} in {:?}", self.headers)).to_str().unwrap()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub(crate) fn text(self) -> String {
        String::from_utf8(self.body).unwrap()
    }
}
