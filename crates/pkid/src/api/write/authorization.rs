//! Deciding what a write may do from its `Authorization` header, before its body is read.

use hyper::header::HeaderValue;
use swoosh_core::Id;
use swoosh_registry::log::Violation;
use swoosh_registry::{Hash, Token};

use super::Operation;
use crate::api::Api;
use crate::api::admission::RateLimitKey;
use crate::api::error::{ApiError, Result};
use crate::clock::unix_time;
use crate::config::Registration;
use crate::connection::ClientAddress;
use crate::error::LedgerError;

/// How many of an id's latest keys a client without a valid token can make the daemon look for. The admin can put any back.
const MAX_KEYS_CHECKED_FOR_LOSS: usize = 4;

/// What a request is allowed to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Permission {
    /// Whatever the admin's token allows.
    Admin,
    /// To register the id of this valid invite, or with `replace` to give it a new key.
    Invite { token_hash: Hash, replace: bool },
    /// To register an id that is free, because registration is open.
    OpenRegistration,
    /// Only to send a key that is in the log already, as a retry or to put its lost file back.
    ResendKey,
    /// Whatever the signature in the body proves.
    Signature,
}

/// The result of checking a request's credentials.
enum Decision {
    Allow(Permission),
    /// With the reason, for the client.
    Deny(&'static str),
}

impl Api {
    /// Returns what a write may do, or fails with 401 and counts that against `address`. It may block.
    pub(super) fn authorize(
        &self,
        operation: &Operation,
        header: Option<&HeaderValue>,
        address: ClientAddress,
    ) -> Result<Permission> {
        self.ledger.refresh()?;
        if let Operation::Rotate(id) | Operation::Revoke(id) = operation
            && self.ledger.log().account(id).is_none()
        {
            return Err(Violation::NoSuchId.into());
        }
        let decision = match header {
            Some(header) => self.decide_with_header(operation, header)?,
            None => self.decide_without_header(operation),
        };
        let reason = match decision {
            Decision::Allow(permission) => return Ok(permission),
            Decision::Deny(reason) => reason,
        };

        // The limit is checked first, because looking for a lost key reads files.
        let key = RateLimitKey::Anonymous(address);
        self.admission.check_failure_limit(&key)?;
        // The log vouches for a key whose file is lost, so anybody may send that again.
        if matches!(operation, Operation::Register(id) if self.has_lost_key(id)) {
            return Ok(Permission::ResendKey);
        }
        self.admission.count_failure(&key, address);
        Err(ApiError::unauthorized(reason))
    }

    fn decide_with_header(&self, operation: &Operation, header: &HeaderValue) -> Result<Decision> {
        Ok(match (operation, bearer_token(header)) {
            (_, Some(token)) if token.matches(&self.admin_token_hash) => Decision::Allow(Permission::Admin),
            (Operation::Register(id), Some(token)) => self.check_invite(id, token.hash())?,
            (Operation::Register(_), None) => {
                Decision::Deny("the Authorization header is not `Bearer` and 64 hex digits")
            }
            _ => Decision::Deny("this is not the admin's token"),
        })
    }

    fn decide_without_header(&self, operation: &Operation) -> Decision {
        match operation {
            Operation::Register(_) if self.config.registration == Registration::Open => {
                Decision::Allow(Permission::OpenRegistration)
            }
            Operation::Register(_) => {
                Decision::Deny("registering needs the token of an invite, as `Authorization: Bearer TOKEN`")
            }
            Operation::Rotate(_) | Operation::Revoke(_) => Decision::Allow(Permission::Signature),
            Operation::Invite => Decision::Deny("inviting needs the admin's token, as `Authorization: Bearer TOKEN`"),
        }
    }

    /// Looks an invite up. The search is by hash, so its timing tells nothing about any token.
    fn check_invite(&self, id: &Id, token_hash: Hash) -> Result<Decision> {
        Ok(match self.ledger.store().invite(token_hash)? {
            None => Decision::Deny("the invite is unknown to this registry, or a restore has voided it"),
            Some(invite) if invite.id != *id => Decision::Deny("the invite is for another id"),
            Some(invite) if invite.spent => Decision::Allow(Permission::ResendKey),
            Some(invite) if invite.expires <= unix_time() => Decision::Deny("the invite has expired"),
            Some(invite) => Decision::Allow(Permission::Invite { token_hash, replace: invite.replace }),
        })
    }

    /// Whether the file of one of the latest keys of `id` is missing or damaged.
    fn has_lost_key(&self, id: &Id) -> bool {
        // The account is copied, so that the log is not locked while files are read.
        let Some(account) = self.ledger.log().account(id).cloned() else { return false };
        let mut latest = account.keys().iter().rev().take(MAX_KEYS_CHECKED_FOR_LOSS);
        latest.any(|key| matches!(self.ledger.read_key(key.fingerprint), Err(LedgerError::LostKey(_))))
    }
}

/// Parses `Bearer TOKEN`.
fn bearer_token(header: &HeaderValue) -> Option<Token> {
    let (scheme, token) = header.to_str().ok()?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("bearer") {
        return None;
    }
    token.parse().ok()
}
