//! `POST /v1/invites`: making invites, which only the admin may do.

use std::time::Duration;

use hyper::StatusCode;
use swoosh_registry::Token;
use swoosh_registry::wire::{InviteGrant, InviteRequest};

use super::WriteHandler;
use crate::api::error::{ApiError, Result};
use crate::api::response::{self, Response};
use crate::api::{MAX_INVITE_TTL, MAX_INVITES};
use crate::clock::unix_time;
use crate::store::StoredInvite;

impl WriteHandler<'_> {
    /// Makes one invite for each id, and answers with their tokens. Only the tokens' hashes are stored.
    pub(super) fn invite(&mut self, request: InviteRequest) -> Result<Response> {
        self.release_verification_permit();
        self.check_invite_request(&request)?;
        let InviteRequest { ids, ttl_seconds, replace, .. } = request;

        // The time is rounded down, so a second is added: an invite must last no less than was asked.
        let expires = unix_time() + ttl_seconds + 1;
        let mut tokens = Vec::with_capacity(ids.len());
        let mut invites = Vec::with_capacity(ids.len());
        for id in ids {
            let token = Token::random().map_err(ApiError::internal)?;
            invites.push((token.hash(), StoredInvite { id, expires, replace, spent: false }));
            tokens.push(token);
        }
        self.api.ledger.add_invites(&invites)?;
        tracing::info!(count = tokens.len(), ttl_seconds, replace, "made invites");
        Ok(response::json(StatusCode::CREATED, &InviteGrant::new(tokens)))
    }

    fn check_invite_request(&self, request: &InviteRequest) -> Result<()> {
        if !(1..=MAX_INVITES).contains(&request.ids.len()) {
            return Err(ApiError::unprocessable(format!("a request names 1 to {MAX_INVITES} ids")));
        }
        if request.ttl_seconds == 0 || Duration::from_secs(request.ttl_seconds) > MAX_INVITE_TTL {
            return Err(ApiError::unprocessable("an invite lasts from a second to 366 days"));
        }
        if !request.replace
            && let Some(taken) = request.ids.iter().find(|id| self.api.ledger.log().account(id).is_some())
        {
            let detail = format!("the id {taken} is taken; only an invite made with --replace can start it afresh");
            return Err(ApiError::new(StatusCode::CONFLICT, detail));
        }
        Ok(())
    }
}
