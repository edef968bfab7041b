//! HTTPS to one registry: TLS 1.3 under its own CA, no redirects, and a bound on the time and size of every reply.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::wire::Problem;
use crate::{Error, Lie, Registry, Token};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For a whole request, so that a trickle of bytes cannot hold a client for ever.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// A key has half a megabyte, and a page of the longest entries under three.
const MAX_REPLY_LEN: u64 = swoosh_core::MAX_FILE_LEN as u64;

pub(super) struct Transport {
    agent: ureq::Agent,
    url: String,
    pub(super) timeout: Duration,
}

impl Transport {
    pub(super) fn new(registry: &Registry) -> Self {
        // The provider prefers X25519MLKEM768. ureq offers every version for which it has a cipher suite.
        let mut provider = rustls::crypto::aws_lc_rs::default_provider();
        provider.cipher_suites.retain(|suite| suite.tls13().is_some());
        let roots = registry.certificates().map(|der| Certificate::from_der(&der).to_owned());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.root_certs(RootCerts::from(roots)).build())
            .https_only(true)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .user_agent(concat!("swoosh/", env!("CARGO_PKG_VERSION")));
        Self { agent: config.build().into(), url: registry.url().into(), timeout: DEFAULT_TIMEOUT }
    }

    pub(super) fn get(&self, route: &str) -> Result<Vec<u8>, Error> {
        self.send(Method::GET, route, None, ())
    }

    pub(super) fn get_json<T: DeserializeOwned>(&self, route: &str) -> Result<T, Error> {
        parse(&self.get(route)?)
    }

    pub(super) fn post(&self, route: &str, token: Option<&Token>, body: &impl Serialize) -> Result<Vec<u8>, Error> {
        self.send(Method::POST, route, token, serde_json::to_vec(body).expect("every body is plain JSON"))
    }

    /// The body of a successful reply. `route` is made of ids, numbers and hex, none of which needs escaping.
    pub(super) fn send(
        &self,
        method: Method,
        route: &str,
        token: Option<&Token>,
        body: impl ureq::AsSendBody,
    ) -> Result<Vec<u8>, Error> {
        let mut request = Request::builder().method(&method).uri(format!("{}{route}", self.url));
        if method != Method::GET {
            request = request.header(
                header::CONTENT_TYPE,
                if method == Method::PUT { "application/cbor" } else { "application/json" },
            );
        }
        if let Some(token) = token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {}", *token.expose()));
        }
        let request = request.body(body).map_err(|error| self.failure(error.into()))?;
        let request = self.agent.configure_request(request).timeout_global(Some(self.timeout)).build();

        let mut response = self.agent.run(request).map_err(|error| self.failure(error))?;
        let body = response.body_mut().with_config().limit(MAX_REPLY_LEN).read_to_vec();
        let status = response.status();
        if status.is_success() {
            return body.map_err(|error| self.failure(error));
        }
        let detail = match body.ok().and_then(|body| parse::<Problem>(&body).ok()) {
            Some(problem) => problem.detail.chars().take(300).collect(),
            None => status.canonical_reason().unwrap_or("no reason given").to_owned(),
        };
        Err(match status.as_u16() {
            status @ (408 | 429 | 500..) => Error::Unavailable(format!("HTTP {status}: {detail}")),
            status => Error::Refused { status, detail },
        })
    }

    fn failure(&self, error: ureq::Error) -> Error {
        match error {
            ureq::Error::Rustls(cause) => Error::Tls(cause.to_string()),
            ureq::Error::Io(cause) if cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                Error::Tls(cause.to_string())
            }
            ureq::Error::BodyExceedsLimit(_) | ureq::Error::LargeResponseHeader(..) => Lie::Oversized.into(),
            ureq::Error::Protocol(_) => Lie::Garbled.into(),
            ureq::Error::Io(cause) => Error::Unavailable(format!("{}: {cause}", self.url)),
            cause => Error::Unavailable(format!("{}: {cause}", self.url)),
        }
    }
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(body).map_err(|_| Lie::Garbled.into())
}
