//! The handlers of the `GET` routes, which anybody may use.

use std::num::NonZeroU64;
use std::sync::Arc;

use hyper::header::{ETAG, IF_NONE_MATCH};
use hyper::{HeaderMap, StatusCode};
use serde::Deserialize;
use swoosh_core::{Fingerprint, Id};
use swoosh_registry::Hash;
use swoosh_registry::log::{Action, KeyState, Log, Violation};
use swoosh_registry::wire::{LogPage, MemberPage, PAGE_LEN, Suites};

use super::Api;
use super::error::{ApiError, Result};
use super::response::{self, Response};
use crate::blob::BlobName;
use crate::metrics;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckpointQuery {
    #[serde(default)]
    nonce: Hash,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LogQuery {
    #[serde(default)]
    start: u64,
    count: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MemberQuery {
    after: Option<Id>,
    count: Option<NonZeroU64>,
}

impl Api {
    /// `GET /v1/keys/{id}`: the file of an id's latest key, unless that is revoked.
    pub(super) async fn current_key(self: &Arc<Self>, id: Id, headers: &HeaderMap) -> Result<Response> {
        self.refresh().await?;
        let latest = *self.ledger.log().account(&id).ok_or(Violation::NoSuchId)?.latest();
        if latest.state == KeyState::Revoked {
            return Err(ApiError::new(StatusCode::GONE, Violation::Revoked));
        }
        self.key_file(latest.fingerprint, headers).await
    }

    /// `GET /v1/fingerprints/{fingerprint}`: the file of any key in the log, whatever its state.
    pub(super) async fn key_by_fingerprint(
        self: &Arc<Self>,
        fingerprint: Fingerprint,
        headers: &HeaderMap,
    ) -> Result<Response> {
        self.refresh().await?;
        if self.ledger.log().owner(fingerprint).is_none() {
            return Err(ApiError::not_found("no key has that fingerprint"));
        }
        self.key_file(fingerprint, headers).await
    }

    /// `GET /v1/signatures/{hash}`: the signature of a rotation or revocation.
    pub(super) async fn signature(self: &Arc<Self>, hash: Hash) -> Result<Response> {
        self.refresh().await?;
        match self.run_blocking(move |api| Ok(api.ledger.store().blob(BlobName::Signature(hash))?)).await? {
            Some(signature) => Ok(response::bytes("application/octet-stream", signature)),
            None => Err(ApiError::not_found("no signature has that hash")),
        }
    }

    /// `GET /v1/checkpoint`: the log's head, signed together with the client's nonce.
    pub(super) async fn checkpoint(self: &Arc<Self>, query: CheckpointQuery) -> Result<Response> {
        self.refresh().await?;
        let head = self.ledger.log().head();
        let checkpoint = self.log_key.sign(head, query.nonce).map_err(ApiError::internal)?;
        Ok(response::json(StatusCode::OK, &checkpoint))
    }

    /// `GET /v1/log`: one page of entries.
    pub(super) async fn log_entries(self: &Arc<Self>, query: LogQuery) -> Result<Response> {
        self.refresh().await?;
        self.run_blocking(move |api| {
            let page = log_page(&api.ledger.log(), &query);
            Ok(response::json(StatusCode::OK, &page))
        })
        .await
    }

    /// `GET /v1/keys`: one page of ids, each with its latest key.
    pub(super) async fn members(self: &Arc<Self>, query: MemberQuery) -> Result<Response> {
        self.refresh().await?;
        self.run_blocking(move |api| {
            let page = member_page(&api.ledger.log(), &query);
            Ok(response::json(StatusCode::OK, &page))
        })
        .await
    }

    /// `GET /v1/suites`: the suites that new keys may have, and how many members have each.
    pub(super) async fn suites(self: &Arc<Self>) -> Result<Response> {
        self.refresh().await?;
        let counts = self.run_blocking(|api| Ok(api.suite_counter.count(&api.ledger)?)).await?;
        let allowed = self.config.suites.iter().map(ToString::to_string).collect();
        Ok(response::json(StatusCode::OK, &Suites::new(allowed, counts)))
    }

    /// `GET /healthz`. A daemon that takes no writes is still worth reading from, so the status is 200 either way.
    pub(super) async fn health(self: &Arc<Self>) -> Result<Response> {
        self.refresh().await?;
        Ok(response::json(StatusCode::OK, &serde_json::json!({ "status": "ok", "writable": self.is_writable() })))
    }

    /// `GET /metrics`. It answers even if the database cannot be reached.
    pub(super) async fn metrics_page(self: &Arc<Self>) -> Response {
        let is_reachable = self.refresh().await.is_ok();
        let free_bytes = self.ledger.store().free_bytes().unwrap_or(0);
        self.metrics.log_entries.set(self.ledger.log().entries().len() as i64);
        self.metrics.free_bytes.set(free_bytes.try_into().unwrap_or(i64::MAX));
        self.metrics.writable.set((is_reachable && self.is_writable()).into());
        response::bytes(metrics::CONTENT_TYPE, self.metrics.encode())
    }

    /// Catches up with other daemons on the same store.
    ///
    /// Every handler starts with this, so that no daemon tells a client less than another has told it.
    async fn refresh(self: &Arc<Self>) -> Result<()> {
        if self.ledger.store().is_shared() {
            self.run_blocking(|api| Ok(api.ledger.refresh()?)).await?;
        }
        Ok(())
    }

    /// Answers with the file of a key that is in the log, or with 304 if the client has it already.
    async fn key_file(self: &Arc<Self>, fingerprint: Fingerprint, headers: &HeaderMap) -> Result<Response> {
        let etag = format!("\"{fingerprint}\"");
        let mut response = if client_has_etag(&etag, headers) {
            response::not_modified()
        } else {
            let file = match self.ledger.cached_key_file(fingerprint) {
                Some(file) => file,
                None => self.run_blocking(move |api| Ok(api.ledger.load_key_file(fingerprint)?)).await?,
            };
            response::bytes("application/cbor", file)
        };
        response.headers_mut().insert(ETAG, etag.try_into().map_err(ApiError::internal)?);
        Ok(response)
    }

    fn is_writable(&self) -> bool {
        self.ledger.check_free_space(Action::Register).is_ok()
    }
}

fn log_page(log: &Log, query: &LogQuery) -> LogPage {
    let skipped = query.start.try_into().unwrap_or(usize::MAX);
    let entries = log.entries().iter().skip(skipped).take(page_len(query.count)).cloned().collect();
    LogPage::new(query.start, entries)
}

fn member_page(log: &Log, query: &MemberQuery) -> MemberPage {
    let mut members = log.accounts(query.after.as_ref()).map(|(id, account)| response::member(id, account));
    let page: Vec<_> = members.by_ref().take(page_len(query.count.map(u64::from))).collect();
    let has_more = members.next().is_some();
    let next = if has_more { page.last().map(|last| last.id.clone()) } else { None };
    MemberPage::new(page, next)
}

/// Returns the number of items on a page: what the client asked for, up to the limit.
fn page_len(requested: Option<u64>) -> usize {
    requested.unwrap_or(PAGE_LEN).min(PAGE_LEN) as usize
}

/// Whether `If-None-Match` lists `etag`, by the weak comparison of RFC 9110, section 13.1.2.
fn client_has_etag(etag: &str, headers: &HeaderMap) -> bool {
    let lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    let mut listed = lists.flat_map(|list| list.split(',')).map(str::trim);
    listed.any(|tag| tag == "*" || tag.trim_start_matches("W/") == etag)
}
