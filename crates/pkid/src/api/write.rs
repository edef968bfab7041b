//! The way of a write, cheapest check first: size, token, rate, room, body, and only then the proof.

mod job;
mod theft_window;

use std::sync::Arc;

use hyper::StatusCode;
use hyper::body::Body;
use hyper::header::{AUTHORIZATION, HeaderValue};
use swoosh_core::Id;
use swoosh_registry::log::Violation;
use swoosh_registry::{Hash, Token};

use self::job::Job;
use super::admission::{Payer, check_size};
use super::reply::{Refusal, Response, Result};
use super::{Api, Request};
use crate::config::Registration;
use crate::ledger::LedgerError;
use crate::now;
use crate::server::{Activity, Address, Phase};

/// How many of an id's latest keys a stranger can make the daemon look for. The admin can put back any.
const REPAIRABLE_KEYS: usize = 4;

#[derive(Clone)]
pub(super) enum Write {
    Register(Id),
    Rotate(Id),
    Revoke(Id),
    Invite,
}

/// What a request's headers entitle it to.
#[derive(Clone, Copy, PartialEq)]
enum Warrant {
    Admin,
    Invite {
        token: Hash,
        replace: bool,
    },
    /// To take a free id, where registration is open.
    Open,
    /// Only to send a key that the log has already.
    Repeat,
    /// To what the signature in the body proves.
    Signature,
}

impl Api {
    pub(super) async fn write(
        self: &Arc<Self>,
        write: Write,
        request: Request,
        activity: &Activity,
    ) -> Result<Response> {
        let (limits, address) = (&self.config.limits, activity.address);
        let (head, body) = request.into_parts();
        check_size(body.size_hint().lower(), limits)?;

        let (asked, header) = (write.clone(), head.headers.get(AUTHORIZATION).cloned());
        let warrant = self.blocking(move |api| api.authorize(&asked, header, address)).await?;
        let payer = match (warrant, &write) {
            (Warrant::Admin, _) => Payer::Admin,
            (Warrant::Invite { token, .. }, _) => Payer::Invite(token),
            (_, Write::Rotate(id) | Write::Revoke(id)) => Payer::Signer(address, id.clone()),
            _ => Payer::Stranger(address),
        };
        self.admission.check_failures(&payer)?;
        if !payer.has_token() {
            self.admission.charge_write(address, limits)?;
            activity.enter(Phase::Receiving);
        }
        let is_revocation = matches!(write, Write::Revoke(_));
        let upload = self.admission.receive(&payer, body, is_revocation, limits).await;
        let upload = upload.inspect_err(|refusal| self.charge(refusal, &payer, address))?;
        activity.enter(Phase::Working);

        let turn = self.admission.verifier().await;
        // Of a burst that was let in together, the first may have used the budget up by now.
        self.admission.check_failures(&payer)?;
        // The job owns its permits and pays for itself, so hanging up frees nothing early and saves nothing.
        self.blocking(move |api| {
            let upload = upload;
            let mut job = Job { api, warrant, turn: Some(turn), has_appended: false };
            job.run(&write, &upload.body).inspect_err(|refusal| {
                // A spent invite costs no proof to refuse, and its holder may only have lost a race.
                if (warrant, refusal.status) != (Warrant::Repeat, StatusCode::UNAUTHORIZED) {
                    api.charge(refusal, &payer, address);
                }
            })
        })
        .await
    }

    fn charge(&self, refusal: &Refusal, payer: &Payer, address: Address) {
        if refusal.is_failure() {
            self.admission.charge_failure(payer, address, &self.config.limits);
        }
    }

    fn authorize(&self, write: &Write, header: Option<HeaderValue>, address: Address) -> Result<Warrant> {
        self.ledger.refresh()?;
        let token = header.as_ref().and_then(bearer);
        let fault = match (write, token) {
            (Write::Rotate(id) | Write::Revoke(id), _) if self.ledger.log().account(id).is_none() => {
                return Err(Violation::NoSuchId.into());
            }
            (_, Some(token)) if token.matches(&self.admin) => return Ok(Warrant::Admin),
            (Write::Rotate(_) | Write::Revoke(_), _) if header.is_none() => return Ok(Warrant::Signature),
            (Write::Register(_), _) if header.is_none() && self.config.registration == Registration::Open => {
                return Ok(Warrant::Open);
            }
            // The search is by hash, so its timing tells nothing about any token.
            (Write::Register(id), Some(token)) => match self.ledger.store().invite(token.hash())? {
                None => "the invite is unknown to this registry, or a restore has voided it",
                Some(invite) if invite.id != *id => "the invite is for another id",
                Some(invite) if invite.spent => return Ok(Warrant::Repeat),
                Some(invite) if invite.expires <= now() => "the invite has expired",
                Some(invite) => return Ok(Warrant::Invite { token: token.hash(), replace: invite.replace }),
            },
            (Write::Register(_), None) if header.is_some() => {
                "the Authorization header is not `Bearer` and 64 hex digits"
            }
            (Write::Invite, _) if header.is_none() => {
                "inviting needs the admin's token, as `Authorization: Bearer TOKEN`"
            }
            (Write::Register(_), None) => "registering needs the token of an invite, as `Authorization: Bearer TOKEN`",
            _ => "this is not the admin's token",
        };

        let stranger = Payer::Stranger(address);
        self.admission.check_failures(&stranger)?;
        if matches!(write, Write::Register(id) if self.has_lost_key(id)) {
            return Ok(Warrant::Repeat);
        }
        self.admission.charge_failure(&stranger, address, &self.config.limits);
        Err(Refusal::unauthorized(fault))
    }

    /// The log vouches for such a key, so anybody may bring it back.
    fn has_lost_key(&self, id: &Id) -> bool {
        let account = self.ledger.log().account(id).cloned();
        let mut latest = account.iter().flat_map(|account| account.keys().iter().rev().take(REPAIRABLE_KEYS));
        latest.any(|key| matches!(self.ledger.read_key(key.fingerprint), Err(LedgerError::LostKey(_))))
    }
}

fn bearer(header: &HeaderValue) -> Option<Token> {
    let (scheme, token) = header.to_str().ok()?.split_once(' ')?;
    token.parse().ok().filter(|_| scheme.eq_ignore_ascii_case("bearer"))
}
