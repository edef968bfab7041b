//! The HTTP API, which `docs/http-api.md` describes.
//!
//! [`router`] finds a request's [`Endpoint`], and [`Api::dispatch`] calls its handler in [`read`] or [`write`](mod@write).

mod admission;
mod error;
mod read;
mod response;
mod router;
mod suite_counts;
mod write;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, HeaderValue};
use rayon::{ThreadPool, ThreadPoolBuilder};
use swoosh_os::printable;
use swoosh_registry::Hash;
use swoosh_registry::log::SigningKey;

use self::admission::AdmissionControl;
use self::error::{ApiError, Result};
use self::response::Response;
use self::router::{Endpoint, Router};
use self::suite_counts::SuiteCounter;
use self::write::Operation;
use crate::clock::ClockMonitor;
use crate::config::Config;
use crate::connection::{ClientAddress, ConnectionState};
use crate::ledger::Ledger;
use crate::metrics::Metrics;

/// The most ids in one request for invites.
pub(crate) const MAX_INVITES: usize = 10_000;
/// The longest that an invite can last.
pub(crate) const MAX_INVITE_TTL: Duration = Duration::from_hours(366 * 24);

type Request = hyper::Request<Incoming>;

/// The state that all requests share.
pub(crate) struct Api {
    pub(crate) config: Config,
    pub(crate) metrics: Metrics,
    router: Router,
    ledger: Ledger,
    clock: ClockMonitor,
    suite_counter: SuiteCounter,
    log_key: SigningKey,
    admin_token_hash: Hash,
    admission: AdmissionControl,
    /// The threads that verify proofs and signatures. They are few, because the allocator keeps a verification's
    /// megabytes of scratch for each thread that has run one.
    verifiers: ThreadPool,
}

impl Api {
    /// Fails only if threads cannot be started.
    pub(crate) fn new(
        config: Config,
        ledger: Ledger,
        clock: ClockMonitor,
        log_key: SigningKey,
        admin_token_hash: Hash,
    ) -> io::Result<Self> {
        let verifiers =
            ThreadPoolBuilder::new().num_threads(config.limits.verifier_threads()).build().map_err(io::Error::other)?;
        // With no thread for blocking work, tokio would keep every request waiting.
        swoosh_os::check_room_for_threads(1)?;
        Ok(Self {
            admission: AdmissionControl::new(&config.limits),
            config,
            metrics: Metrics::new(),
            router: Router::new(),
            ledger,
            clock,
            suite_counter: SuiteCounter::default(),
            log_key,
            admin_token_hash,
            verifiers,
        })
    }

    /// Records whether the clock has gone back. It may block.
    pub(crate) fn observe_clock(&self) {
        let log_size = self.ledger.log().entries().len();
        self.clock.observe(log_size);
    }

    /// Answers one request.
    pub(crate) async fn respond(self: &Arc<Self>, request: Request, connection: &ConnectionState) -> Response {
        let has_body = !request.body().is_end_stream();
        let mut response = match self.dispatch(request, connection).await {
            Ok(response) => response,
            Err(error) => {
                log_error(&error, connection.address);
                error.into()
            }
        };
        if has_body && !response.status().is_success() {
            // The body may be unread, so no request can follow it.
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        self.metrics.responses.get_or_create(&[("status", response.status().as_u16())]).inc();
        response
    }

    /// Parses a request's parameters, and calls the handler of its endpoint.
    async fn dispatch(self: &Arc<Self>, request: Request, connection: &ConnectionState) -> Result<Response> {
        let uri = request.uri().clone();
        let (endpoint, parameters) = self.router.find(request.method(), &uri)?;
        match endpoint {
            Endpoint::Register => self.write(Operation::Register(parameters.path("id")?), request, connection).await,
            Endpoint::Rotate => self.write(Operation::Rotate(parameters.path("id")?), request, connection).await,
            Endpoint::Revoke => self.write(Operation::Revoke(parameters.path("id")?), request, connection).await,
            Endpoint::Invite => self.write(Operation::Invite, request, connection).await,
            Endpoint::CurrentKey => self.current_key(parameters.path("id")?, request.headers()).await,
            Endpoint::KeyByFingerprint => {
                self.key_by_fingerprint(parameters.path("fingerprint")?, request.headers()).await
            }
            Endpoint::Signature => self.signature(parameters.path("hash")?).await,
            Endpoint::Checkpoint => self.checkpoint(parameters.query()?).await,
            Endpoint::Members => self.members(parameters.query()?).await,
            Endpoint::Log => self.log_entries(parameters.query()?).await,
            Endpoint::Suites => self.suites().await,
            Endpoint::Health => self.health().await,
            Endpoint::Metrics => Ok(self.metrics_page().await),
        }
    }

    /// Runs `work` on a thread that may block, to keep the disk and long computations off those that serve connections.
    async fn run_blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let api = self.clone();
        tokio::task::spawn_blocking(move || work(&api)).await.map_err(ApiError::internal)?
    }
}

fn log_error(error: &ApiError, address: ClientAddress) {
    let status = error.status.as_u16();
    if error.status.is_server_error() {
        tracing::error!(%address, status, "{}", printable(&error.detail));
    } else {
        tracing::debug!(%address, status, "{}", printable(&error.detail));
    }
}
