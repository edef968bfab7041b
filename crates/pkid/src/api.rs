//! The routes.

mod admission;
mod budget;
mod read;
mod reply;
mod write;

use std::io;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, HeaderValue};
use hyper::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use rayon::{ThreadPool, ThreadPoolBuilder};
use swoosh_os::printable;
use swoosh_registry::Hash;
use swoosh_registry::log::SigningKey;

use self::admission::Admission;
use self::reply::{Refusal, Response, Result};
use self::write::Write;
use crate::census::Census;
use crate::clock::Clock;
use crate::config::Config;
use crate::ledger::Ledger;
use crate::metrics::Metrics;
use crate::server::Activity;

/// The most ids in one request for invites.
pub(crate) const MAX_INVITES: usize = 10_000;
pub(crate) const MAX_INVITE_TTL: Duration = Duration::from_hours(366 * 24);

type Request = hyper::Request<Incoming>;

pub(crate) struct Api {
    pub(crate) config: Config,
    pub(crate) metrics: Metrics,
    ledger: Ledger,
    clock: Clock,
    census: Census,
    log_key: SigningKey,
    admin: Hash,
    admission: Admission,
    /// An allocator keeps a verification's megabytes of scratch for the thread that used them, so few threads verify.
    verifiers: ThreadPool,
}

impl Api {
    /// `admin` is the hash of the admin's token.
    pub(crate) fn new(
        config: Config,
        ledger: Ledger,
        clock: Clock,
        log_key: SigningKey,
        admin: Hash,
    ) -> io::Result<Self> {
        let verifiers =
            ThreadPoolBuilder::new().num_threads(config.limits.verifiers()).build().map_err(io::Error::other)?;
        // With no thread for blocking work, tokio would keep every request waiting.
        swoosh_os::check_room_for_threads(1)?;
        let admission = Admission::new(&config.limits);
        Ok(Self {
            config,
            metrics: Metrics::new(),
            ledger,
            clock,
            census: Census::default(),
            log_key,
            admin,
            admission,
            verifiers,
        })
    }

    /// Notes whether the clock has gone back. It may block.
    pub(crate) fn observe_clock(&self) {
        let log_size = self.ledger.log().entries().len();
        self.clock.observe(log_size);
    }

    pub(crate) async fn respond(self: &Arc<Self>, request: Request, activity: &Activity) -> Response {
        let has_body = !request.body().is_end_stream();
        let mut response = self.route(request, activity).await.unwrap_or_else(|refusal| {
            let (address, status) = (activity.address, refusal.status.as_u16());
            if refusal.status.is_server_error() {
                tracing::error!(%address, status, "{}", printable(&refusal.detail));
            } else {
                tracing::debug!(%address, status, "{}", printable(&refusal.detail));
            }
            refusal.into()
        });
        if has_body && !response.status().is_success() {
            // The body may be unread, so no request can follow it.
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        self.metrics.responses.get_or_create(&[("status", response.status().as_u16())]).inc();
        response
    }

    async fn route(self: &Arc<Self>, request: Request, activity: &Activity) -> Result<Response> {
        let uri = request.uri().clone();
        let (path, query): (Vec<_>, _) = (uri.path().split('/').skip(1).take(5).collect(), uri.query().unwrap_or(""));
        let method = if request.method() == Method::HEAD { Method::GET } else { request.method().clone() };
        let allow = |allowed| match allowed {
            "POST" if method == Method::POST => Ok(()),
            "GET, HEAD" | "GET, HEAD, PUT" if method == Method::GET => Ok(()),
            _ => Err(Refusal::method(allowed)),
        };
        let (get, post) = (|| allow("GET, HEAD"), || allow("POST"));

        let write = match path[..] {
            ["v1", "keys", id] if method == Method::PUT => Write::Register(segment(id)?),
            ["v1", "keys", id, "rotate"] => post().and_then(|()| segment(id)).map(Write::Rotate)?,
            ["v1", "keys", id, "revoke"] => post().and_then(|()| segment(id)).map(Write::Revoke)?,
            ["v1", "invites"] => post().map(|()| Write::Invite)?,
            ["v1", "keys", id] => {
                let id = allow("GET, HEAD, PUT").and_then(|()| segment(id))?;
                return self.refreshed().await?.current_key(&id, request.headers()).await;
            }
            ["v1", "fingerprints", hex] => {
                let fingerprint = get().and_then(|()| segment(hex))?;
                return self.refreshed().await?.any_key(fingerprint, request.headers()).await;
            }
            ["v1", "signatures", hex] => {
                let hash = get().and_then(|()| segment(hex))?;
                return self.refreshed().await?.blocking(move |api| api.signature(hash)).await;
            }
            ["v1", "checkpoint"] => {
                let query = get().and_then(|()| parameters(query))?;
                return self.refreshed().await?.checkpoint(query);
            }
            ["v1", "keys"] => {
                let page = get().and_then(|()| parameters(query))?;
                return self.refreshed().await?.blocking(|api| api.members(page)).await;
            }
            ["v1", "log"] => {
                let page = get().and_then(|()| parameters(query))?;
                return self.refreshed().await?.blocking(|api| api.entries(page)).await;
            }
            ["v1", "suites"] => {
                get()?;
                return self.refreshed().await?.blocking(Self::suites).await;
            }
            ["healthz"] => {
                get()?;
                return Ok(self.refreshed().await?.health());
            }
            ["metrics"] => {
                get()?;
                return Ok(self.report(self.refreshed().await.is_ok()));
            }
            _ => return Err(Refusal::new(StatusCode::NOT_FOUND, "there is no such route")),
        };
        self.write(write, request, activity).await
    }

    /// Every answer comes after this, so that no daemon tells a client less than another has told it.
    async fn refreshed(self: &Arc<Self>) -> Result<&Arc<Self>> {
        if self.ledger.store().is_shared() {
            self.blocking(|api| Ok(api.ledger.refresh()?)).await?;
        }
        Ok(self)
    }

    /// Keeps the disk and long computations off the threads that serve connections.
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let api = self.clone();
        tokio::task::spawn_blocking(move || work(&api)).await.map_err(Refusal::internal)?
    }
}

fn segment<T: FromStr<Err: ToString>>(text: &str) -> Result<T> {
    percent_decode_str(text).decode_utf8_lossy().parse().map_err(|fault| Refusal::new(StatusCode::BAD_REQUEST, fault))
}

fn parameters<T: serde::de::DeserializeOwned>(query: &str) -> Result<T> {
    // An id may hold a plus sign, and no value holds a space.
    serde_urlencoded::from_str(&query.replace('+', "%2B"))
        .map_err(|fault| Refusal::new(StatusCode::BAD_REQUEST, format!("the query is wrong: {fault}")))
}
