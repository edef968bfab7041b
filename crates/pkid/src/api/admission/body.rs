//! Reading a request's body within the limits on its size and its time.

use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use tokio::time::timeout;

use crate::api::error::{ApiError, Result};
use crate::config::Limits;

/// Fails with 413 if `len` is more than `max_body_bytes`.
pub(in crate::api) fn check_body_size(len: u64, limits: &Limits) -> Result<()> {
    if len > limits.max_body_bytes.get() as u64 {
        let detail = format!("the body is larger than the limit of {} bytes", limits.max_body_bytes);
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    Ok(())
}

/// Reads a whole body within `body_timeout`. The caller must have checked its declared size, which is allocated at once.
pub(super) async fn read_body(body: Incoming, limits: &Limits) -> Result<Vec<u8>> {
    match timeout(limits.body_timeout.0, read_frames(body, limits)).await {
        Ok(outcome) => outcome,
        Err(_) => Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly")),
    }
}

async fn read_frames(mut body: Incoming, limits: &Limits) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(body.size_hint().lower() as usize);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| ApiError::bad_request("the body is cut short or garbled"))?;
        // A frame without data holds trailers, which are ignored.
        let data = frame.into_data().unwrap_or_default();
        check_body_size((bytes.len() + data.len()) as u64, limits)?;
        bytes.extend_from_slice(&data);
    }
    Ok(bytes)
}
