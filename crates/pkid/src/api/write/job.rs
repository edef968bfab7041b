//! What each write does, once it has been let in. It runs on a thread that may block.

use std::time::{Duration, Instant};

use hyper::StatusCode;
use serde::de::DeserializeOwned;
use swoosh_core::{Fingerprint, Id, PublicKey, UnprovenKey};
use swoosh_registry::log::{Action, Authority, Entry, KeyState, Log, Violation};
use swoosh_registry::wire::{InviteGrant, InviteRequest, Rotation, rotation_message};
use swoosh_registry::{Hash, Revocation, Token};
use tokio::sync::OwnedSemaphorePermit;

use super::theft_window::escaped_successor;
use super::{Warrant, Write};
use crate::api::read::member;
use crate::api::reply::{self, Refusal, Response, Result};
use crate::api::{Api, MAX_INVITE_TTL, MAX_INVITES};
use crate::ledger::LedgerError;
use crate::now;
use crate::store::{Blob, BlobName, Invitation};

type Proposal = std::result::Result<Entry, LedgerError>;

pub(super) struct Job<'a> {
    pub(super) api: &'a Api,
    pub(super) warrant: Warrant,
    /// The right to verify. It is given up before waiting for the disk.
    pub(super) turn: Option<OwnedSemaphorePermit>,
    pub(super) has_appended: bool,
}

impl Job<'_> {
    pub(super) fn run(&mut self, write: &Write, body: &[u8]) -> Result<Response> {
        // The body and the turn may have been long in coming.
        self.api.ledger.refresh()?;
        let (id, status) = match write {
            Write::Register(id) => (id, self.register(id, body)?),
            Write::Rotate(id) => (id, self.rotate(id, parse(body)?)?),
            Write::Revoke(id) => (id, self.revoke(id, body)?),
            Write::Invite => return self.invite(parse(body)?),
        };
        if !self.has_appended {
            // This answer acknowledges an earlier request, which may have failed for want of a second copy.
            self.turn = None;
            self.api.ledger.store().confirm_durable()?;
        }
        Ok(reply::json(status, &member(id, self.api.ledger.log().account(id).ok_or(Violation::NoSuchId)?)))
    }

    fn register(&mut self, id: &Id, body: &[u8]) -> Result<StatusCode> {
        let key = read_key(id, body)?;
        let fingerprint = key.fingerprint();
        if self.state(id, fingerprint).is_some() {
            return self.repeat(key);
        }
        let (authority, invite, replace) = match self.warrant {
            Warrant::Invite { token, replace } => (Authority::Invite, Some(token), replace),
            Warrant::Open => (Authority::Open, None, false),
            _ => {
                let detail = "a new key needs an invite that has not been used, and that was made after the id's last \
                              registration";
                return Err(Refusal::unauthorized(detail));
            }
        };
        let propose = |log: &Log| {
            let action = if replace && log.account(id).is_some() { Action::Replace } else { Action::Register };
            Ok(Entry::new(now(), action, id.clone(), fingerprint, authority))
        };
        let admitted = self
            .precheck(&key, propose)
            .and_then(|()| self.prove(key))
            .and_then(|key| self.commit(vec![key_blob(&key)], invite, propose).map_err(Refusal::from));
        match admitted {
            Ok(()) => Ok(StatusCode::CREATED),
            // A twin of this request came first.
            Err(refusal)
                if refusal.status == StatusCode::CONFLICT && self.state(id, fingerprint) == Some(KeyState::Current) =>
            {
                Ok(StatusCode::OK)
            }
            Err(refusal) => Err(refusal),
        }
    }

    /// A key that the log has already changes nothing, unless its file needs putting back.
    fn repeat(&mut self, key: UnprovenKey) -> Result<StatusCode> {
        let (ledger, fingerprint) = (&self.api.ledger, key.fingerprint());
        let key = self.prove(key)?;
        let file = key.to_cbor();
        let is_whole = match ledger.read_key(fingerprint) {
            Ok((stored, stored_file)) => stored_file == file || self.prove(stored).is_ok(),
            // The fingerprint covers the suite, so a stored file of another suite is not this key's.
            Err(LedgerError::LostKey(_) | LedgerError::NewerKey { .. }) => false,
            Err(error) => return Err(error.into()),
        };
        self.turn = None;
        if !is_whole {
            ledger.repair_key(fingerprint, file)?;
            tracing::info!(id = %key.id(), %fingerprint, "put a key's file back");
            return Ok(StatusCode::OK);
        }
        match self.state(key.id(), fingerprint) {
            Some(KeyState::Current) => Ok(StatusCode::OK),
            Some(KeyState::Revoked) => Err(Violation::Revoked.into()),
            _ => Err(Violation::KeyReused.into()),
        }
    }

    fn rotate(&mut self, id: &Id, Rotation { key, signature, .. }: Rotation) -> Result<StatusCode> {
        let key = read_key(id, &key)?;
        let (old, new) = (latest(&self.api.ledger.log(), id)?, key.fingerprint());
        let is_signed = self.warrant != Warrant::Admin;
        let authority = if is_signed { Authority::Key(Hash::of(&signature)) } else { Authority::Admin };
        let propose = |log: &Log| {
            // The signature is worth something only while its key is the latest.
            if is_signed && latest(log, id)? != old {
                return Err(LedgerError::Superseded);
            }
            Ok(Entry::new(now(), Action::Rotate, id.clone(), new, authority))
        };
        self.precheck(&key, propose)?;

        let mut blobs = Vec::new();
        if is_signed {
            let message = rotation_message(self.api.log_key.verifying_key().identity(), new);
            self.check_signature(old, |signer| signer.verify_signature(&message, &signature))?;
            blobs.push(signature_blob(signature));
        }
        blobs.push(key_blob(&self.prove(key)?));
        self.api.observe_clock();
        self.commit(blobs, None, propose)?;
        Ok(StatusCode::OK)
    }

    fn revoke(&mut self, id: &Id, body: &[u8]) -> Result<StatusCode> {
        let entry = |fingerprint, authority| Entry::new(now(), Action::Revoke, id.clone(), fingerprint, authority);
        if body.is_empty() {
            if self.warrant != Warrant::Admin {
                return Err(Refusal::unauthorized("revoking needs a revocation certificate or the admin's token"));
            }
            self.commit_revocation(Vec::new(), |log| Ok(entry(latest(log, id)?, Authority::Admin)))?;
            return Ok(StatusCode::OK);
        }

        let revocation = Revocation::from_bytes(body).map_err(|fault| Refusal::new(StatusCode::BAD_REQUEST, fault))?;
        let fingerprint = revocation.fingerprint();
        if revocation.id() != id || self.state(id, fingerprint).is_none() {
            return Err(Refusal::unauthorized(format!("the certificate is not by any key that {id} has had")));
        }
        self.check_signature(fingerprint, |signer| revocation.verify(signer))?;
        let authority = Authority::Key(Hash::of(revocation.signature()));
        let signature = signature_blob(revocation.signature().into());
        self.commit_revocation(vec![signature], |_| Ok(entry(fingerprint, authority)))?;

        let setbacks = self.api.clock.setbacks();
        loop {
            let escaped = escaped_successor(&self.api.ledger.log(), fingerprint, &setbacks, now());
            let Some(successor) = escaped else { return Ok(StatusCode::OK) };
            tracing::warn!(%id, %successor, "the clock has been wrong, so this key may be within the seven days");
            self.commit_revocation(Vec::new(), |_| Ok(entry(successor, Authority::Admin)))?;
        }
    }

    /// Like [`commit`](Self::commit), but a key that is revoked already is no error.
    fn commit_revocation(&mut self, blobs: Vec<Blob>, propose: impl Fn(&Log) -> Proposal) -> Result<()> {
        match self.commit(blobs, None, propose) {
            Ok(()) | Err(LedgerError::Rule(Violation::Revoked)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn invite(&mut self, InviteRequest { ids, ttl_seconds, replace, .. }: InviteRequest) -> Result<Response> {
        self.turn = None;
        if !(1..=MAX_INVITES).contains(&ids.len()) {
            return Err(Refusal::unprocessable(format!("a request names 1 to {MAX_INVITES} ids")));
        }
        if ttl_seconds == 0 || Duration::from_secs(ttl_seconds) > MAX_INVITE_TTL {
            return Err(Refusal::unprocessable("an invite lasts from a second to 366 days"));
        }
        if let Some(taken) = ids.iter().find(|id| !replace && self.api.ledger.log().account(id).is_some()) {
            let detail = format!("the id {taken} is taken; only an invite made with --replace can start it afresh");
            return Err(Refusal::new(StatusCode::CONFLICT, detail));
        }
        let tokens = ids.iter().map(|_| Token::random().map_err(Refusal::internal)).collect::<Result<Vec<_>>>()?;
        // The clock is rounded down, and an invite must last no less than was asked.
        let expires = now() + ttl_seconds + 1;
        let invitations = ids.into_iter().map(|id| Invitation { id, expires, replace, spent: false });
        self.api.ledger.add_invites(&tokens.iter().map(Token::hash).zip(invitations).collect::<Vec<_>>())?;
        tracing::info!(count = tokens.len(), ttl_seconds, replace, "made invites");
        Ok(reply::json(StatusCode::CREATED, &InviteGrant::new(tokens)))
    }

    /// Everything that can refuse a new key without the cost of its proof.
    fn precheck(&self, key: &UnprovenKey, propose: impl Fn(&Log) -> Proposal) -> Result<()> {
        let suite = key.spec().suite();
        let allowed = &self.api.config.suites;
        if !allowed.contains(&suite) {
            let names: Vec<_> = allowed.iter().map(|suite| suite.as_str()).collect();
            let detail = format!("this registry does not take the suite {suite}; it takes {}", names.join(", "));
            return Err(Refusal::unprocessable(detail));
        }
        let (_, entry) = self.api.ledger.check(propose)?;
        Ok(self.api.ledger.check_room(entry.action)?)
    }

    fn prove(&self, key: UnprovenKey) -> Result<PublicKey> {
        self.timed(|| key.verify()).map_err(Refusal::unprocessable)
    }

    fn check_signature(
        &self,
        signer: Fingerprint,
        verify: impl FnOnce(&PublicKey) -> std::result::Result<(), swoosh_core::Error> + Send,
    ) -> Result<()> {
        // The log admitted this fingerprint only after its proof had verified.
        let signer = self.api.ledger.read_key(signer)?.0.previously_verified(signer).map_err(Refusal::internal)?;
        self.timed(|| verify(&signer)).map_err(Refusal::unauthorized)
    }

    fn timed<T: Send>(&self, verify: impl FnOnce() -> T + Send) -> T {
        let start = Instant::now();
        let verdict = self.api.verifiers.install(verify);
        self.api.metrics.verification_seconds.observe(start.elapsed().as_secs_f64());
        verdict
    }

    fn commit(
        &mut self,
        blobs: Vec<Blob>,
        invite: Option<Hash>,
        propose: impl Fn(&Log) -> Proposal,
    ) -> std::result::Result<(), LedgerError> {
        self.turn = None;
        let Entry { action, id, fingerprint, authority, .. } = self.api.ledger.commit(blobs, invite, propose)?;
        self.has_appended = true;
        tracing::info!(?action, %id, %fingerprint, ?authority, "appended");
        Ok(())
    }

    fn state(&self, id: &Id, fingerprint: Fingerprint) -> Option<KeyState> {
        Some(self.api.ledger.log().account(id)?.key(fingerprint)?.state)
    }
}

fn latest(log: &Log, id: &Id) -> std::result::Result<Fingerprint, Violation> {
    Ok(log.account(id).ok_or(Violation::NoSuchId)?.latest().fingerprint)
}

fn read_key(id: &Id, file: &[u8]) -> Result<UnprovenKey> {
    match UnprovenKey::from_bytes(file).map_err(Refusal::unprocessable)? {
        key if key.id() == id => Ok(key),
        key => Err(Refusal::unprocessable(format!("the key belongs to {}, not to {id}", key.id()))),
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_str(&swoosh_base::text::decode(body))
        .map_err(|fault| Refusal::new(StatusCode::BAD_REQUEST, format!("the body is not the expected JSON: {fault}")))
}

/// Only a proven key can be stored, and it is encoded afresh.
fn key_blob(key: &PublicKey) -> Blob {
    Blob { name: BlobName::Key(key.fingerprint()), bytes: key.to_cbor() }
}

fn signature_blob(bytes: Vec<u8>) -> Blob {
    Blob { name: BlobName::Signature(Hash::of(&bytes)), bytes }
}
