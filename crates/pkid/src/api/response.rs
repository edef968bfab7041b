//! Building HTTP responses.

use bytes::Bytes;
use http_body_util::Full;
use hyper::StatusCode;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use serde::Serialize;
use swoosh_core::Id;
use swoosh_registry::log::Account;
use swoosh_registry::wire::Member;

/// A response whose whole body is in memory.
pub(super) type Response = hyper::Response<Full<Bytes>>;

/// Makes a response with status 200.
pub(super) fn bytes(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    // A cache that does not ask again would hide a revocation.
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}

/// Makes a response of one line of JSON. Unless `status` is a success, the body must be an RFC 9457 problem.
pub(super) fn json(status: StatusCode, body: &impl Serialize) -> Response {
    let mut text = serde_json::to_vec(body).expect("every body is plain JSON");
    text.push(b'\n');
    let content_type = if status.is_success() { "application/json" } else { "application/problem+json" };
    let mut response = bytes(content_type, text);
    *response.status_mut() = status;
    response
}

pub(super) fn not_modified() -> Response {
    let mut response = Response::default();
    *response.status_mut() = StatusCode::NOT_MODIFIED;
    response
}

/// Describes an id and its latest key, as the list of members and the answer to a write both do.
pub(super) fn member(id: &Id, account: &Account) -> Member {
    let latest = account.latest();
    Member::new(id.clone(), latest.fingerprint, latest.state)
}
