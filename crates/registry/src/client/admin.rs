//! What the operator asks of a running daemon.

use std::fmt;
use std::time::Duration;

use swoosh_core::Id;
use ureq::http::Method;
use zeroize::Zeroizing;

use super::transport::{Transport, not_found_as_no_such_id};
use crate::wire::{InviteGrant, InviteRequest};
use crate::{Error, Invite, Registry, Token};

/// A client for the registry's operator, which sends the admin's token.
pub struct Admin {
    registry: Registry,
    transport: Transport,
    token: Token,
}

impl Admin {
    /// Makes the client. It sends nothing yet.
    pub fn new(registry: Registry, token: Token) -> Self {
        Self { transport: Transport::new(&registry), registry, token }
    }

    /// Makes an invite for each id, or none. With `replace`, they may take the place of a key that the id has or had.
    pub fn invite(&self, ids: &[Id], ttl: Duration, replace: bool) -> Result<Vec<Invite>, Error> {
        let request = InviteRequest::new(ids.to_vec(), ttl.as_secs(), replace);
        let body = Zeroizing::new(self.transport.post("/v1/invites", Some(&self.token), &request)?);
        let InviteGrant { tokens } = self.transport.parse(&body)?;
        if tokens.len() != ids.len() {
            return Err(self.transport.unexpected_reply(&body));
        }
        Ok(ids.iter().zip(tokens).map(|(id, token)| Invite::new(self.registry.clone(), id.clone(), token)).collect())
    }

    /// Revokes the latest key of `id`. It succeeds if that key is revoked already.
    pub fn revoke(&self, id: &Id) -> Result<(), Error> {
        let route = format!("/v1/keys/{id}/revoke");
        self.transport.send(Method::POST, &route, Some(&self.token), &[]).map_err(not_found_as_no_such_id(id))?;
        Ok(())
    }
}

impl fmt::Debug for Admin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Admin")
            .field("url", &self.registry.url())
            .field("identity", &self.registry.identity())
            .finish_non_exhaustive()
    }
}
