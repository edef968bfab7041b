//! Responses, and refusals as RFC 9457 describes them.

use bytes::Bytes;
use http_body_util::Full;
use hyper::StatusCode;
use hyper::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use serde::Serialize;
use swoosh_registry::log::Violation;
use swoosh_registry::wire::Problem;

use crate::ledger::LedgerError;
use crate::store::StoreError;

pub(super) type Response = hyper::Response<Full<Bytes>>;
pub(super) type Result<T> = std::result::Result<T, Refusal>;

/// A detail may quote its request, which must not make it long.
const MAX_DETAIL_CHARS: usize = 300;

pub(super) struct Refusal {
    pub(super) status: StatusCode,
    pub(super) detail: String,
    header: Option<(HeaderName, HeaderValue)>,
}

pub(super) fn bytes(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    // A cache that does not ask again would hide a revocation.
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}

pub(super) fn json(status: StatusCode, body: &impl Serialize) -> Response {
    let mut text = serde_json::to_vec(body).expect("every body is plain JSON");
    text.push(b'\n');
    let mut response = bytes(if status.is_success() { "application/json" } else { "application/problem+json" }, text);
    *response.status_mut() = status;
    response
}

impl Refusal {
    pub(super) fn new(status: StatusCode, detail: impl ToString) -> Self {
        Self { status, detail: detail.to_string().chars().take(MAX_DETAIL_CHARS).collect(), header: None }
    }

    pub(super) fn unauthorized(detail: impl ToString) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, detail).with(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
    }

    pub(super) fn unprocessable(detail: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub(super) fn method(allowed: &'static str) -> Self {
        Self::new(StatusCode::METHOD_NOT_ALLOWED, format!("this route takes {allowed}"))
            .with(ALLOW, HeaderValue::from_static(allowed))
    }

    pub(super) fn later(detail: &str, seconds: u64) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, detail).with(RETRY_AFTER, seconds.into())
    }

    pub(super) fn internal(cause: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }

    /// Whether it is charged to the sender's budget of failures. Losing a race for an id is not.
    pub(super) fn is_failure(&self) -> bool {
        matches!(self.status.as_u16(), 400 | 401 | 408 | 413 | 422)
    }

    fn with(self, name: HeaderName, value: HeaderValue) -> Self {
        Self { header: Some((name, value)), ..self }
    }
}

impl From<Refusal> for Response {
    fn from(Refusal { status, detail, header }: Refusal) -> Self {
        let title = status.canonical_reason().unwrap_or_default().into();
        let mut response = json(status, &Problem::new(status.as_u16(), title, detail));
        response.headers_mut().extend(header);
        response
    }
}

impl From<Violation> for Refusal {
    fn from(rule: Violation) -> Self {
        let status = match rule {
            Violation::NoSuchId | Violation::NoSuchKey => StatusCode::NOT_FOUND,
            Violation::Full => StatusCode::INSUFFICIENT_STORAGE,
            _ => StatusCode::CONFLICT,
        };
        Self::new(status, rule)
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Full => Self::new(StatusCode::INSUFFICIENT_STORAGE, error),
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, error),
        }
    }
}

impl From<LedgerError> for Refusal {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::Rule(rule) => rule.into(),
            LedgerError::Store(error) => error.into(),
            LedgerError::InviteSpent => Self::unauthorized(error),
            LedgerError::Superseded => Self::new(StatusCode::CONFLICT, error),
            LedgerError::LostKey(_) | LedgerError::NewerKey { .. } => Self::new(StatusCode::SERVICE_UNAVAILABLE, error),
        }
    }
}
