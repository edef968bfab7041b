//! The steps that every write goes through, cheapest first: its size, its token, the rate limits, reading its body, and
//! only then verifying its proof.

mod authorization;
mod handler;

use std::sync::Arc;

use hyper::StatusCode;
use hyper::body::Body;
use hyper::header::AUTHORIZATION;
use swoosh_core::Id;

use self::authorization::Permission;
use self::handler::WriteHandler;
use super::admission::{RateLimitKey, check_body_size};
use super::error::{ApiError, Result};
use super::response::Response;
use super::{Api, Request};
use crate::connection::{ClientAddress, ConnectionState, Phase};

/// A request that changes the registry, with the id from its path.
#[derive(Clone)]
pub(super) enum Operation {
    Register(Id),
    Rotate(Id),
    Revoke(Id),
    Invite,
}

impl Api {
    /// Authorizes and admits a write, and then runs its handler.
    pub(super) async fn write(
        self: &Arc<Self>,
        operation: Operation,
        request: Request,
        connection: &ConnectionState,
    ) -> Result<Response> {
        let limits = &self.config.limits;
        let address = connection.address;
        let (head, body) = request.into_parts();
        check_body_size(body.size_hint().lower(), limits)?;

        let permission = {
            let operation = operation.clone();
            let header = head.headers.get(AUTHORIZATION).cloned();
            self.run_blocking(move |api| api.authorize(&operation, header.as_ref(), address)).await?
        };
        let key = rate_limit_key(permission, &operation, address);
        self.admission.check_failure_limit(&key)?;
        if !key.has_token() {
            self.admission.count_write(address)?;
            // In this phase a slow upload can be displaced. One with a token cannot.
            connection.enter(Phase::Receiving);
        }

        let is_revocation = matches!(operation, Operation::Revoke(_));
        let upload = match self.admission.receive_body(&key, body, is_revocation, limits).await {
            Ok(upload) => upload,
            Err(error) => {
                self.count_if_failure(&error, &key, address);
                return Err(error);
            }
        };
        connection.enter(Phase::Working);

        let verification_permit = self.admission.acquire_verification_permit().await;
        // Of a burst that was admitted together, the first writes may have used the limit up by now.
        self.admission.check_failure_limit(&key)?;
        // The closure owns the permits and counts its own failure. So a client that hangs up frees no permit early, and
        // escapes no limit.
        self.run_blocking(move |api| {
            // Without this line, the closure would capture only the upload's body, and leave its permits behind.
            let upload = upload;
            let mut handler = WriteHandler::new(api, permission, verification_permit);
            let outcome = handler.run(&operation, &upload.body);
            if let Err(error) = &outcome {
                // A spent invite costs no proof to refuse, and its holder may only have lost a race.
                let is_spent_invite = permission == Permission::ResendKey && error.status == StatusCode::UNAUTHORIZED;
                if !is_spent_invite {
                    api.count_if_failure(error, &key, address);
                }
            }
            outcome
        })
        .await
    }

    fn count_if_failure(&self, error: &ApiError, key: &RateLimitKey, address: ClientAddress) {
        if error.counts_as_failure() {
            self.admission.count_failure(key, address);
        }
    }
}

fn rate_limit_key(permission: Permission, operation: &Operation, address: ClientAddress) -> RateLimitKey {
    match (permission, operation) {
        (Permission::Admin, _) => RateLimitKey::Admin,
        (Permission::Invite { token_hash, .. }, _) => RateLimitKey::Invite(token_hash),
        (_, Operation::Rotate(id) | Operation::Revoke(id)) => RateLimitKey::Signer(address, id.clone()),
        _ => RateLimitKey::Anonymous(address),
    }
}
