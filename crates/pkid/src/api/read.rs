//! The routes that anybody may read.

use std::sync::Arc;

use hyper::header::{ETAG, IF_NONE_MATCH};
use hyper::{HeaderMap, StatusCode};
use serde::Deserialize;
use swoosh_core::{Fingerprint, Id};
use swoosh_registry::Hash;
use swoosh_registry::log::{Account, Action, KeyState, Violation};
use swoosh_registry::wire::{LogPage, Member, MemberPage, PAGE_LEN, Suites};

use super::Api;
use super::reply::{self, Refusal, Response, Result};
use crate::metrics;
use crate::store::BlobName;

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
    count: Option<std::num::NonZeroU64>,
}

impl Api {
    pub(super) async fn current_key(self: &Arc<Self>, id: &Id, headers: &HeaderMap) -> Result<Response> {
        let latest = *self.ledger.log().account(id).ok_or(Violation::NoSuchId)?.latest();
        if latest.state == KeyState::Revoked {
            return Err(Refusal::new(StatusCode::GONE, Violation::Revoked));
        }
        self.any_key(latest.fingerprint, headers).await
    }

    pub(super) async fn any_key(self: &Arc<Self>, fingerprint: Fingerprint, headers: &HeaderMap) -> Result<Response> {
        if self.ledger.log().owner(fingerprint).is_none() {
            return Err(Refusal::new(StatusCode::NOT_FOUND, "no key has that fingerprint"));
        }
        let tag = format!("\"{fingerprint}\"");
        let mut response = if is_known(&tag, headers) {
            let mut response = Response::default();
            *response.status_mut() = StatusCode::NOT_MODIFIED;
            response
        } else {
            let file = match self.ledger.cached_key(fingerprint) {
                Some(file) => file,
                None => self.blocking(move |api| Ok(api.ledger.cache_key(fingerprint)?)).await?,
            };
            reply::bytes("application/cbor", file)
        };
        response.headers_mut().insert(ETAG, tag.try_into().map_err(Refusal::internal)?);
        Ok(response)
    }

    pub(super) fn signature(&self, hash: Hash) -> Result<Response> {
        match self.ledger.store().blob(BlobName::Signature(hash))? {
            Some(signature) => Ok(reply::bytes("application/octet-stream", signature)),
            None => Err(Refusal::new(StatusCode::NOT_FOUND, "no signature has that hash")),
        }
    }

    pub(super) fn checkpoint(&self, query: CheckpointQuery) -> Result<Response> {
        let head = self.ledger.log().head();
        Ok(reply::json(StatusCode::OK, &self.log_key.sign(head, query.nonce).map_err(Refusal::internal)?))
    }

    pub(super) fn entries(&self, LogQuery { start, count }: LogQuery) -> Result<Response> {
        let skipped = start.try_into().unwrap_or(usize::MAX);
        let entries = self.ledger.log().entries().iter().skip(skipped).take(page_len(count)).cloned().collect();
        Ok(reply::json(StatusCode::OK, &LogPage::new(start, entries)))
    }

    pub(super) fn members(&self, MemberQuery { after, count }: MemberQuery) -> Result<Response> {
        let page = {
            let log = self.ledger.log();
            let mut members = log.accounts(after.as_ref()).map(|(id, account)| member(id, account));
            let keys: Vec<_> = members.by_ref().take(page_len(count.map(u64::from))).collect();
            let next = members.next().and(keys.last()).map(|last| last.id.clone());
            MemberPage::new(keys, next)
        };
        Ok(reply::json(StatusCode::OK, &page))
    }

    pub(super) fn suites(&self) -> Result<Response> {
        let allowed = self.config.suites.iter().map(ToString::to_string).collect();
        Ok(reply::json(StatusCode::OK, &Suites::new(allowed, self.census.count(&self.ledger)?)))
    }

    /// A daemon that takes no writes is still worth reading from, so the status is 200 either way.
    pub(super) fn health(&self) -> Response {
        reply::json(StatusCode::OK, &serde_json::json!({ "status": "ok", "writable": self.is_writable() }))
    }

    pub(super) fn report(&self, is_reachable: bool) -> Response {
        self.metrics.log_entries.set(self.ledger.log().entries().len() as i64);
        self.metrics.free_bytes.set(self.ledger.store().free_bytes().unwrap_or(0).try_into().unwrap_or(i64::MAX));
        self.metrics.writable.set((is_reachable && self.is_writable()).into());
        reply::bytes(metrics::CONTENT_TYPE, self.metrics.encode())
    }

    fn is_writable(&self) -> bool {
        self.ledger.check_room(Action::Register).is_ok()
    }
}

pub(super) fn member(id: &Id, account: &Account) -> Member {
    Member::new(id.clone(), account.latest().fingerprint, account.latest().state)
}

fn page_len(count: Option<u64>) -> usize {
    count.unwrap_or(PAGE_LEN).min(PAGE_LEN) as usize
}

/// The weak comparison of RFC 9110, 13.1.2.
fn is_known(tag: &str, headers: &HeaderMap) -> bool {
    let lists = headers.get_all(IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    lists
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .any(|seen| seen == "*" || seen.trim_start_matches("W/") == tag)
}
