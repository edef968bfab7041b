//! What a write must pass before it may cost memory or a verification.
//!
//! Honest and hostile clients may share an address, so each write has a [`Payer`] that is as narrow as its credentials
//! allow, and those with a token queue apart from those without.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use hashlink::LruCache;
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use swoosh_core::Id;
use swoosh_registry::Hash;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::budget::Budget;
use super::reply::{Refusal, Result};
use crate::config::Limits;
use crate::lock;
use crate::server::Address;

/// Beyond this many, the payer that has been quiet longest is forgotten.
const MAX_PAYERS: usize = 16_384;

/// A revocation up to this size needs no share of `max_bodies`, so that no stalled upload can hold it up. The queue's
/// places bound the memory that these take.
const SMALL_REVOCATION_BYTES: u64 = 256 << 10;

/// Whose failures can stop a write.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Payer {
    /// Is never stopped.
    Admin,
    /// The holder of the valid, unspent invite with this hash.
    Invite(Hash),
    /// Claims to have the signature of this id's key. Were the id alone to pay, anybody could block its revocation.
    Signer(Address, Id),
    Stranger(Address),
}

pub(super) struct Admission {
    payers: Mutex<LruCache<Payer, Tab>>,
    with_token: Queue,
    without_token: Queue,
    verifiers: Arc<Semaphore>,
}

struct Tab {
    failures: Budget,
    writes: Budget,
    /// One payer's share of the bodies in memory.
    bodies: Arc<Semaphore>,
}

struct Queue {
    places: Arc<Semaphore>,
    bodies: Arc<Semaphore>,
}

/// A body, and its claim on memory.
pub(super) struct Upload {
    pub(super) body: Vec<u8>,
    _place: OwnedSemaphorePermit,
    _shares: Option<[OwnedSemaphorePermit; 2]>,
}

impl Payer {
    pub(super) fn has_token(&self) -> bool {
        matches!(self, Self::Admin | Self::Invite(_))
    }

    /// Whose share of memory its bodies take. Anybody can claim to sign for any id, so ids bring no shares of their own.
    fn owner_of_bodies(&self) -> Self {
        match self {
            Self::Signer(address, _) => Self::Stranger(*address),
            other => other.clone(),
        }
    }
}

impl Admission {
    pub(super) fn new(limits: &Limits) -> Self {
        let verifiers = limits.verifiers();
        let queue = || Queue {
            places: Semaphore::new(verifiers + limits.verification_queue as usize).into(),
            bodies: share_of_bodies(limits, 2),
        };
        Self {
            payers: Mutex::new(LruCache::new(MAX_PAYERS)),
            with_token: queue(),
            without_token: queue(),
            verifiers: Semaphore::new(verifiers).into(),
        }
    }

    pub(super) fn check_failures(&self, payer: &Payer) -> Result<()> {
        match lock(&self.payers).get(payer).and_then(|tab| tab.failures.wait(Instant::now())) {
            Some(wait) => Err(Refusal::later("too many requests have failed; try again later", wait.as_secs() + 1)),
            None => Ok(()),
        }
    }

    pub(super) fn charge_failure(&self, payer: &Payer, address: Address, limits: &Limits) {
        let stranger = Payer::Stranger(address);
        let narrower = Some(payer).filter(|payer| matches!(payer, Payer::Invite(_) | Payer::Signer(..)));
        for payer in narrower.into_iter().chain([&stranger]) {
            self.with_tab(payer, limits, |tab| tab.failures.spend(Instant::now()));
        }
    }

    pub(super) fn charge_write(&self, address: Address, limits: &Limits) -> Result<()> {
        self.with_tab(&Payer::Stranger(address), limits, |tab| {
            let now = Instant::now();
            if let Some(wait) = tab.writes.wait(now) {
                return Err(Refusal::later("this address sends too many writes; try again later", wait.as_secs() + 1));
            }
            tab.writes.spend(now);
            Ok(())
        })
    }

    /// Waits for room, and reads the body.
    pub(super) async fn receive(
        &self,
        payer: &Payer,
        body: Incoming,
        is_revocation: bool,
        limits: &Limits,
    ) -> Result<Upload> {
        let busy = || Refusal::later("the registry is busy; try again later", 1);
        let queue = if payer.has_token() { &self.with_token } else { &self.without_token };
        let place = queue.places.clone().try_acquire_owned().map_err(|_| busy())?;
        let is_small = body.size_hint().upper().is_some_and(|len| len <= SMALL_REVOCATION_BYTES);
        let shares = if is_revocation && is_small {
            None
        } else {
            let own_bodies = self.with_tab(&payer.owner_of_bodies(), limits, |tab| tab.bodies.clone());
            let room = async { [acquire(&own_bodies).await, acquire(&queue.bodies).await] };
            Some(timeout(limits.body_timeout.0, room).await.map_err(|_| busy())?)
        };

        let body = timeout(limits.body_timeout.0, read(body, limits)).await;
        let body = body.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))??;
        Ok(Upload { body, _place: place, _shares: shares })
    }

    /// Waits for a turn to verify.
    pub(super) async fn verifier(&self) -> OwnedSemaphorePermit {
        acquire(&self.verifiers).await
    }

    fn with_tab<T>(&self, payer: &Payer, limits: &Limits, act: impl FnOnce(&mut Tab) -> T) -> T {
        let mut payers = lock(&self.payers);
        let mut tab = payers.remove(payer).unwrap_or_else(|| Tab {
            failures: Budget::new(limits.failures_per_minute, Instant::now()),
            writes: Budget::new(limits.writes_per_minute, Instant::now()),
            bodies: share_of_bodies(limits, 4),
        });
        let output = act(&mut tab);
        payers.insert(payer.clone(), tab);
        output
    }
}

pub(super) fn check_size(len: u64, limits: &Limits) -> Result<()> {
    if len > limits.max_body_bytes.get() as u64 {
        let detail = format!("the body is larger than the limit of {} bytes", limits.max_body_bytes);
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    Ok(())
}

/// The caller has checked the declared size.
async fn read(mut body: Incoming, limits: &Limits) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(body.size_hint().lower() as usize);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the body is cut short or garbled"))?;
        let data = frame.into_data().unwrap_or_default();
        check_size((bytes.len() + data.len()) as u64, limits)?;
        bytes.extend_from_slice(&data);
    }
    Ok(bytes)
}

fn share_of_bodies(limits: &Limits, parts: u32) -> Arc<Semaphore> {
    Semaphore::new((limits.max_bodies.get() / parts).max(1) as usize).into()
}

async fn acquire(semaphore: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    semaphore.clone().acquire_owned().await.expect("no semaphore is ever closed")
}
