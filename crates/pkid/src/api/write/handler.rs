//! Carrying out a write that has been admitted. Each operation has a module, and the steps that they share are here.
//!
//! An operation describes its entry as a *proposal*: a function from the latest log to the entry. It is called again if
//! another write gets in first.

mod invite;
mod register;
mod revoke;
mod rotate;
mod theft_window;

use std::time::Instant;

use serde::de::DeserializeOwned;
use swoosh_core::{Fingerprint, Id, PublicKey, UnprovenKey};
use swoosh_registry::Hash;
use swoosh_registry::log::{Entry, KeyState, Log, Violation};
use tokio::sync::OwnedSemaphorePermit;

use super::Operation;
use super::authorization::Permission;
use crate::api::Api;
use crate::api::error::{ApiError, Result};
use crate::api::response::{self, Response};
use crate::blob::Blob;
use crate::error::LedgerError;
use crate::ledger::Proposal;

/// One write in progress. It runs on a thread that may block.
pub(super) struct WriteHandler<'a> {
    api: &'a Api,
    permission: Permission,
    /// `None` once it has been released, which happens before any wait for a write to the disk.
    verification_permit: Option<OwnedSemaphorePermit>,
    has_appended: bool,
}

impl<'a> WriteHandler<'a> {
    pub(super) fn new(api: &'a Api, permission: Permission, verification_permit: OwnedSemaphorePermit) -> Self {
        Self { api, permission, verification_permit: Some(verification_permit), has_appended: false }
    }

    /// Carries out `operation`. A write to a key is answered with the id's latest key.
    pub(super) fn run(&mut self, operation: &Operation, body: &[u8]) -> Result<Response> {
        // The body and the permit may have been long in coming.
        self.api.ledger.refresh()?;
        let (id, status) = match operation {
            Operation::Register(id) => (id, self.register(id, body)?),
            Operation::Rotate(id) => (id, self.rotate(id, parse_json(body)?)?),
            Operation::Revoke(id) => (id, self.revoke(id, body)?),
            Operation::Invite => return self.invite(parse_json(body)?),
        };
        if !self.has_appended {
            // This answer acknowledges an earlier request, which may have failed before its second copy was written.
            self.release_verification_permit();
            self.api.ledger.store().confirm_durable()?;
        }
        let member = response::member(id, self.api.ledger.log().account(id).ok_or(Violation::NoSuchId)?);
        Ok(response::json(status, &member))
    }

    /// Runs every check that can refuse a new key without the cost of verifying its proof.
    fn check_before_proof(&self, key: &UnprovenKey, proposal: impl Proposal) -> Result<()> {
        let suite = key.spec().suite();
        let allowed = &self.api.config.suites;
        if !allowed.contains(&suite) {
            let names: Vec<_> = allowed.iter().map(|suite| suite.as_str()).collect();
            let detail = format!("this registry does not take the suite {suite}; it takes {}", names.join(", "));
            return Err(ApiError::unprocessable(detail));
        }
        Ok(self.api.ledger.check(&proposal)?)
    }

    fn verify_proof(&self, key: UnprovenKey) -> Result<PublicKey> {
        self.run_on_verifier(|| key.verify()).map_err(ApiError::unprocessable)
    }

    /// Loads the key `signer` from the store, and calls `verify` with it. A bad signature gives 401.
    fn verify_signature(
        &self,
        signer: Fingerprint,
        verify: impl FnOnce(&PublicKey) -> Result<(), swoosh_core::Error> + Send,
    ) -> Result<()> {
        let (stored, _) = self.api.ledger.read_key(signer)?;
        // The log admitted this fingerprint only after its proof had verified.
        let key = stored.previously_verified(signer).map_err(ApiError::internal)?;
        self.run_on_verifier(|| verify(&key)).map_err(ApiError::unauthorized)
    }

    /// Runs `verify` on one of the verifying threads, and records its time in the metrics.
    fn run_on_verifier<T: Send>(&self, verify: impl FnOnce() -> T + Send) -> T {
        let start = Instant::now();
        let outcome = self.api.verifiers.install(verify);
        self.api.metrics.verification_seconds.observe(start.elapsed().as_secs_f64());
        outcome
    }

    /// Lets the next write verify, so that it need not wait while this one waits for the disk.
    fn release_verification_permit(&mut self) {
        self.verification_permit = None;
    }

    /// Appends the proposed entry with its blobs, and spends the invite whose token has the hash `invite`.
    fn commit(&mut self, blobs: Vec<Blob>, invite: Option<Hash>, proposal: impl Proposal) -> Result<(), LedgerError> {
        self.release_verification_permit();
        let Entry { action, id, fingerprint, authority, .. } = self.api.ledger.commit(blobs, invite, proposal)?;
        self.has_appended = true;
        tracing::info!(?action, %id, %fingerprint, ?authority, "appended");
        Ok(())
    }

    /// Returns the state of a key, or `None` if `id` has never had it.
    fn key_state(&self, id: &Id, fingerprint: Fingerprint) -> Option<KeyState> {
        Some(self.api.ledger.log().account(id)?.key(fingerprint)?.state)
    }
}

fn latest_fingerprint(log: &Log, id: &Id) -> Result<Fingerprint, Violation> {
    Ok(log.account(id).ok_or(Violation::NoSuchId)?.latest().fingerprint)
}

/// Parses a key file that must belong to `id`.
fn parse_key(id: &Id, file: &[u8]) -> Result<UnprovenKey> {
    let key = UnprovenKey::from_bytes(file).map_err(ApiError::unprocessable)?;
    if key.id() != id {
        return Err(ApiError::unprocessable(format!("the key belongs to {}, not to {id}", key.id())));
    }
    Ok(key)
}

fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_str(&swoosh_base::text::decode(body))
        .map_err(|reason| ApiError::bad_request(format!("the body is not the expected JSON: {reason}")))
}
