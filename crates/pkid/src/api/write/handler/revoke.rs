//! `POST /v1/keys/{id}/revoke`: revoking a key.

use hyper::StatusCode;
use swoosh_core::{Fingerprint, Id};
use swoosh_registry::log::{Action, Authority, Entry, Log, Violation};
use swoosh_registry::{Hash, Revocation};

use super::theft_window::missed_successor;
use super::{WriteHandler, latest_fingerprint};
use crate::api::error::{ApiError, Result};
use crate::api::write::authorization::Permission;
use crate::blob::Blob;
use crate::clock::unix_time;
use crate::error::LedgerError;
use crate::ledger::Proposal;

impl WriteHandler<'_> {
    /// Revokes the key that signed the revocation certificate in `body`. With an empty body, the admin revokes the latest.
    pub(super) fn revoke(&mut self, id: &Id, body: &[u8]) -> Result<StatusCode> {
        if body.is_empty() {
            self.revoke_as_admin(id)?;
        } else {
            let certificate = Revocation::from_bytes(body).map_err(ApiError::bad_request)?;
            self.revoke_by_certificate(id, &certificate)?;
            self.revoke_missed_successors(id, certificate.fingerprint())?;
        }
        Ok(StatusCode::OK)
    }

    fn revoke_as_admin(&mut self, id: &Id) -> Result<()> {
        if self.permission != Permission::Admin {
            return Err(ApiError::unauthorized("revoking needs a revocation certificate or the admin's token"));
        }
        self.commit_revocation(Vec::new(), |log: &Log| {
            Ok(revocation_entry(id, latest_fingerprint(log, id)?, Authority::Admin))
        })
    }

    fn revoke_by_certificate(&mut self, id: &Id, certificate: &Revocation) -> Result<()> {
        let fingerprint = certificate.fingerprint();
        if certificate.id() != id || self.key_state(id, fingerprint).is_none() {
            return Err(ApiError::unauthorized(format!("the certificate is not by any key that {id} has had")));
        }
        self.verify_signature(fingerprint, |signer| certificate.verify(signer))?;
        let authority = Authority::Key(Hash::of(certificate.signature()));
        let signature = Blob::signature(certificate.signature().into());
        self.commit_revocation(vec![signature], |_: &Log| Ok(revocation_entry(id, fingerprint, authority)))
    }

    /// Revokes the later keys that the revocation of `revoked` has missed only because the clock was wrong.
    fn revoke_missed_successors(&mut self, id: &Id, revoked: Fingerprint) -> Result<()> {
        let setbacks = self.api.clock.setbacks();
        loop {
            // This is a statement of its own, so that the log is unlocked before the commit.
            let missed = missed_successor(&self.api.ledger.log(), revoked, &setbacks, unix_time());
            let Some(successor) = missed else { return Ok(()) };
            tracing::warn!(%id, %successor, "the clock has been wrong, so this key may be within the seven days");
            self.commit_revocation(Vec::new(), |_: &Log| Ok(revocation_entry(id, successor, Authority::Admin)))?;
        }
    }

    /// Commits a revocation. A key that is revoked already is no error.
    fn commit_revocation(&mut self, blobs: Vec<Blob>, proposal: impl Proposal) -> Result<()> {
        match self.commit(blobs, None, proposal) {
            Ok(()) | Err(LedgerError::Rule(Violation::Revoked)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

fn revocation_entry(id: &Id, fingerprint: Fingerprint, authority: Authority) -> Entry {
    Entry::new(unix_time(), Action::Revoke, id.clone(), fingerprint, authority)
}
