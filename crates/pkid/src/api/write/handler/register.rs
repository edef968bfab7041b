//! `PUT /v1/keys/{id}`: registering a key, or sending one again.

use hyper::StatusCode;
use swoosh_core::{Id, UnprovenKey};
use swoosh_registry::Hash;
use swoosh_registry::log::{Action, Authority, Entry, KeyState, Log, Violation};

use super::{WriteHandler, parse_key};
use crate::api::error::{ApiError, Result};
use crate::api::write::authorization::Permission;
use crate::blob::Blob;
use crate::clock::unix_time;
use crate::error::LedgerError;
use crate::ledger::Proposal;

impl WriteHandler<'_> {
    /// Registers the key in `body`. Returns 201 if it is new, and 200 if the log has it already.
    pub(super) fn register(&mut self, id: &Id, body: &[u8]) -> Result<StatusCode> {
        let key = parse_key(id, body)?;
        let fingerprint = key.fingerprint();
        if self.key_state(id, fingerprint).is_some() {
            return self.accept_known_key(key);
        }
        let (authority, invite, may_replace) = match self.permission {
            Permission::Invite { token_hash, replace } => (Authority::Invite, Some(token_hash), replace),
            Permission::OpenRegistration => (Authority::Open, None, false),
            Permission::Admin | Permission::ResendKey | Permission::Signature => {
                let detail = "a new key needs an invite that has not been used, and that was made after the id's last \
                              registration";
                return Err(ApiError::unauthorized(detail));
            }
        };
        let proposal = |log: &Log| {
            let action = if may_replace && log.account(id).is_some() { Action::Replace } else { Action::Register };
            Ok(Entry::new(unix_time(), action, id.clone(), fingerprint, authority))
        };
        let Err(error) = self.add_key(key, invite, proposal) else { return Ok(StatusCode::CREATED) };
        // The same request, sent twice at once, must succeed both times.
        if error.status == StatusCode::CONFLICT && self.key_state(id, fingerprint) == Some(KeyState::Current) {
            return Ok(StatusCode::OK);
        }
        Err(error)
    }

    fn add_key(&mut self, key: UnprovenKey, invite: Option<Hash>, proposal: impl Proposal) -> Result<()> {
        self.check_before_proof(&key, &proposal)?;
        let key = self.verify_proof(key)?;
        Ok(self.commit(vec![Blob::key(&key)], invite, proposal)?)
    }

    /// Handles a key that is in the log already. It changes nothing, unless the stored file is lost and needs putting back.
    fn accept_known_key(&mut self, key: UnprovenKey) -> Result<StatusCode> {
        let ledger = &self.api.ledger;
        let fingerprint = key.fingerprint();
        let key = self.verify_proof(key)?;
        let file = key.to_cbor();
        let is_stored_file_intact = match ledger.read_key(fingerprint) {
            // One key can have many proofs, so a file that differs may be valid too.
            Ok((stored, stored_file)) => stored_file == file || self.verify_proof(stored).is_ok(),
            // The fingerprint covers the suite, so a stored file of another suite is not this key's.
            Err(LedgerError::LostKey(_) | LedgerError::NewerKey { .. }) => false,
            Err(error) => return Err(error.into()),
        };
        self.release_verification_permit();
        if !is_stored_file_intact {
            ledger.put_key_file(fingerprint, file)?;
            tracing::info!(id = %key.id(), %fingerprint, "put a key's file back");
            return Ok(StatusCode::OK);
        }
        match self.key_state(key.id(), fingerprint) {
            Some(KeyState::Current) => Ok(StatusCode::OK),
            Some(KeyState::Revoked) => Err(Violation::Revoked.into()),
            _ => Err(Violation::KeyReused.into()),
        }
    }
}
