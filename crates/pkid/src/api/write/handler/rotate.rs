//! `POST /v1/keys/{id}/rotate`: replacing a key with a new one.

use hyper::StatusCode;
use swoosh_core::Id;
use swoosh_registry::Hash;
use swoosh_registry::log::{Action, Authority, Entry, Log};
use swoosh_registry::wire::{Rotation, rotation_message};

use super::{WriteHandler, latest_fingerprint, parse_key};
use crate::api::error::Result;
use crate::api::write::authorization::Permission;
use crate::blob::Blob;
use crate::clock::unix_time;
use crate::error::LedgerError;

impl WriteHandler<'_> {
    /// Makes `key` the latest of `id`. The old key must have signed for it, unless the admin asks.
    pub(super) fn rotate(&mut self, id: &Id, Rotation { key, signature, .. }: Rotation) -> Result<StatusCode> {
        let key = parse_key(id, &key)?;
        let old = latest_fingerprint(&self.api.ledger.log(), id)?;
        let new = key.fingerprint();
        let needs_signature = self.permission != Permission::Admin;
        let authority = if needs_signature { Authority::Key(Hash::of(&signature)) } else { Authority::Admin };
        let proposal = |log: &Log| {
            // The signature counts only while its key is the latest.
            if needs_signature && latest_fingerprint(log, id)? != old {
                return Err(LedgerError::Superseded);
            }
            Ok(Entry::new(unix_time(), Action::Rotate, id.clone(), new, authority))
        };
        self.check_before_proof(&key, proposal)?;

        let mut blobs = Vec::new();
        if needs_signature {
            let message = rotation_message(self.api.log_key.verifying_key().identity(), new);
            self.verify_signature(old, |signer| signer.verify_signature(&message, &signature))?;
            blobs.push(Blob::signature(signature));
        }
        blobs.push(Blob::key(&self.verify_proof(key)?));
        // A step back of the clock must be on record before this entry, for `theft_window` to weigh the entry's time.
        self.api.observe_clock();
        self.commit(blobs, None, proposal)?;
        Ok(StatusCode::OK)
    }
}
