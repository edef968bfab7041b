//! Looking keys up in a verified copy of the log, and deciding which to trust.

use std::time::Duration;

use swoosh_core::{Fingerprint, Id, PublicKey, UnprovenKey};

use super::Client;
use super::outage::Outage;
use super::state::{SavedKey, damaged_key};
use super::transport::Batch;
use crate::error::newer_key_format;
use crate::log::{Account, Authority, KeyRecord, KeyState};
use crate::wire::{Member, rotation_message};
use crate::{Error, Hash, Lie};

/// A registry's members, as of the head that [`Client::directory`] got. Get a new one for each use, or revocations since
/// then go unseen. Once one of its requests has timed out, it makes no more.
pub struct Directory<'a> {
    client: &'a Client,
    outage: Option<Outage>,
    requests: Batch,
}

impl<'a> Directory<'a> {
    pub(super) fn new(client: &'a Client, outage: Option<Outage>) -> Self {
        Self { client, outage, requests: Batch::default() }
    }

    /// If the registry was unavailable, how long ago it last confirmed this copy.
    pub fn staleness(&self) -> Option<Duration> {
        self.outage.as_ref().map(|outage| outage.age)
    }

    /// If the registry was unavailable, the message of the error that this copy stands in for.
    pub fn outage(&self) -> Option<&str> {
        self.outage.as_ref().map(|outage| outage.cause.as_str())
    }

    /// Every key that `id` has had. One that any registry has revoked counts as revoked.
    ///
    /// An id with an entry that only a newer release can read gives [`Error::NewerEntry`], here and in every look-up.
    pub fn account(&self, id: &Id) -> Result<Account, Error> {
        self.client.state.read(|copy| {
            let mut account = copy.account(id)?.ok_or_else(|| Error::NoSuchId(id.clone()))?;
            for position in 0..account.keys().len() {
                if copy.is_revoked(account.keys()[position].fingerprint)? {
                    account.mark_revoked(position);
                }
            }
            Ok(account)
        })
    }

    /// Every id in the log, in order.
    pub fn ids(&self) -> Result<Vec<Id>, Error> {
        self.client.state.read(|copy| copy.ids())
    }

    /// One id with its latest key.
    pub fn member(&self, id: &Id) -> Result<Member, Error> {
        let KeyRecord { fingerprint, state, .. } = *self.account(id)?.latest();
        Ok(Member::new(id.clone(), fingerprint, state))
    }

    /// Every id with its latest key, in order, but for those [`ids`](Self::ids) that give [`Error::NewerEntry`].
    pub fn members(&self) -> Result<Vec<Member>, Error> {
        let ids = self.ids()?;
        ids.iter().map(|id| self.member(id)).filter(|member| !matches!(member, Err(Error::NewerEntry { .. }))).collect()
    }

    /// The current key of `id`, with its proof verified.
    ///
    /// The first time, the log's word is taken. After that a new key must be signed by the one before it, or have the
    /// `expected` fingerprint. If that is given, no other key is returned.
    pub fn peer(&self, id: &Id, expected: Option<Fingerprint>) -> Result<PublicKey, Error> {
        let account = self.current_account(id)?;
        self.trusted_key(id, &account, account.latest().fingerprint, expected)
    }

    /// Any key that `id` has had, with its state, which **may be revoked**. It is trusted as in [`peer`](Self::peer).
    pub fn past_key(
        &self,
        id: &Id,
        fingerprint: Fingerprint,
        expected: Option<Fingerprint>,
    ) -> Result<(PublicKey, KeyState), Error> {
        let account = self.account(id)?;
        let state = account.key(fingerprint).ok_or_else(|| Error::NotTheirs { id: id.clone(), fingerprint })?.state;
        Ok((self.trusted_key(id, &account, fingerprint, expected)?, state))
    }

    /// Fetches what [`peer`](Self::peer) would need if the registry were down, and says whether the key was new here.
    /// It does not count as a use of the peer.
    pub fn prefetch(&self, id: &Id) -> Result<bool, Error> {
        let account = self.current_account(id)?;
        let fingerprint = account.latest().fingerprint;
        let is_new = !self.client.state.has_key(fingerprint)?;
        if is_new {
            self.key(id, fingerprint)?;
        }
        let trusted = self.trusted(id)?;
        if !trusted.is_empty() {
            self.trust(id, &self.signed_path(id, &account, fingerprint, &trusted)?)?;
        }
        Ok(is_new)
    }

    /// Checks that the registry hands out the caller's own key for the caller's id, unless it does not know the id.
    /// From then on, [`own_changes`](Self::own_changes) watches it.
    pub fn check_own(&self, id: &Id, own: Fingerprint) -> Result<(), Error> {
        self.client.refuse_revoked(id, own)?;
        match self.client.logged_account(id)?.map(|account| account.latest().fingerprint) {
            Some(current) if current != own => Err(Error::OwnKeyChanged { id: id.clone(), own, current }),
            Some(_) => self.watch_own(id, own),
            None => Ok(()),
        }
    }

    /// What has happened to the caller's own ids that was not done from this state: each an [`Error::OwnKeyChanged`], an
    /// [`Error::Revoked`] or an [`Error::NewerEntry`].
    pub fn own_changes(&self) -> Result<Vec<Error>, Error> {
        let mut changes = Vec::new();
        for (id, own) in self.client.state.read(|copy| copy.own())? {
            match self.check_own(&id, own) {
                Ok(()) => {}
                Err(change @ (Error::OwnKeyChanged { .. } | Error::Revoked { .. } | Error::NewerEntry { .. })) => {
                    changes.push(change);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(changes)
    }

    fn watch_own(&self, id: &Id, own: Fingerprint) -> Result<(), Error> {
        let state = &self.client.state;
        let is_watched = state.read(|copy| copy.own())?.get(id) == Some(&own);
        if is_watched { Ok(()) } else { state.write(|copy| copy.set_own(id, own)) }
    }

    fn trusted(&self, id: &Id) -> Result<Vec<Fingerprint>, Error> {
        self.client.state.read(|copy| copy.trusted(id))
    }

    fn trust(&self, id: &Id, keys: &[Fingerprint]) -> Result<(), Error> {
        if keys.is_empty() { Ok(()) } else { self.client.state.write(|copy| copy.trust(id, keys)) }
    }

    fn current_account(&self, id: &Id) -> Result<Account, Error> {
        let account = self.account(id)?;
        self.client.refuse_revoked(id, account.latest().fingerprint)?;
        Ok(account)
    }

    fn trusted_key(
        &self,
        id: &Id,
        account: &Account,
        found: Fingerprint,
        expected: Option<Fingerprint>,
    ) -> Result<PublicKey, Error> {
        let trusted = self.trusted(id)?;
        let newly_trusted = match expected {
            Some(expected) if expected != found => {
                return Err(Error::WrongFingerprint { id: id.clone(), found, expected });
            }
            _ if trusted.contains(&found) => Vec::new(),
            _ if trusted.is_empty() => account.keys().iter().map(|key| key.fingerprint).collect(),
            Some(_) => vec![found],
            None => self.signed_path(id, account, found, &trusted)?,
        };
        let key = self.key(id, found)?;
        self.trust(id, &newly_trusted)?;
        Ok(key)
    }

    /// The keys that lead to `target` from the last trusted one before it, each signed by its predecessor.
    fn signed_path(
        &self,
        id: &Id,
        account: &Account,
        target: Fingerprint,
        trusted: &[Fingerprint],
    ) -> Result<Vec<Fingerprint>, Error> {
        let replaced = || Error::Replaced { id: id.clone(), fingerprint: target };
        let keys = &account.keys()[..=account.position(target).ok_or_else(replaced)?];
        let path = &keys[keys.iter().rposition(|key| trusted.contains(&key.fingerprint)).ok_or_else(replaced)?..];
        for (old, new) in path.iter().zip(&path[1..]) {
            // A revoked key vouches for nothing: its thief may have signed.
            let (Authority::Key(hash), KeyState::Retired) = (new.authority, old.state) else { return Err(replaced()) };
            let signature = match self.fetch(&format!("/v1/signatures/{hash}"), "the signature on this key's rotation")
            {
                // A registry that was restored from a copy of its log has lost it.
                Err(Error::Refused { status: 404, .. }) => return Err(replaced()),
                fetched => fetched.map_err(|error| self.client.transport.refusal_as_outage(error))?,
            };
            // Such an answer says nothing about the rotation, so it must not lead the user to confirm a key by hand.
            if Hash::of(&signature) != hash {
                return Err(self.client.transport.foreign_answer(&signature));
            }
            let message = rotation_message(self.client.registry.identity(), new.fingerprint);
            if self.key(id, old.fingerprint)?.verify_signature(&message, &signature).is_err() {
                return Err(replaced());
            }
        }
        Ok(path[1..].iter().map(|key| key.fingerprint).collect())
    }

    /// The key with this fingerprint, whose proof is verified when it is first fetched.
    fn key(&self, id: &Id, fingerprint: Fingerprint) -> Result<PublicKey, Error> {
        let read_saved = |file: &[u8]| {
            let key = UnprovenKey::from_bytes(file).ok();
            key.filter(|key| is_key(key, id, fingerprint)).ok_or_else(|| damaged_key(fingerprint))
        };
        let saved = match self.client.state.key(fingerprint) {
            Ok(None) => return self.keep(self.download_key(id, fingerprint)?),
            // Only verified keys are saved, and the fingerprint is computed again.
            Ok(Some(SavedKey::Intact(file))) => return Ok(read_saved(&file)?.previously_verified(fingerprint)?),
            Ok(Some(SavedKey::Unchecked(file))) => {
                read_saved(&file).and_then(|key| key.verify().map_err(|_| damaged_key(fingerprint)))
            }
            Err(damage @ Error::State(_)) => Err(damage),
            Err(error) => return Err(error),
        };
        // The registry can replace a damaged key. If it does not, the damage is what stopped the look-up.
        self.keep(saved.or_else(|damage| self.download_key(id, fingerprint).map_err(|_| damage))?)
    }

    fn download_key(&self, id: &Id, fingerprint: Fingerprint) -> Result<PublicKey, Error> {
        let transport = &self.client.transport;
        let file = self.fetch(&format!("/v1/fingerprints/{fingerprint}"), "this key");
        let file = file.map_err(|error| transport.refusal_as_outage(error))?;
        match UnprovenKey::from_bytes(&file) {
            Ok(key) if is_key(&key, id, fingerprint) => Ok(key.verify()?),
            Ok(_) => Err(Lie::SwappedKey(fingerprint).into()),
            // A registry that only pretends so has withheld the key, as it could by going down. Nothing is kept.
            Err(cause) => {
                Err(newer_key_format(&cause).map_or_else(|| transport.foreign_answer(&file), Error::NewerKey))
            }
        }
    }

    fn keep(&self, key: PublicKey) -> Result<PublicKey, Error> {
        self.client.state.save_key(key.fingerprint(), &key.to_cbor())?;
        Ok(key)
    }

    /// Does not wait a second time for a registry that has just been found to be down. `what` names what is fetched.
    fn fetch(&self, route: &str, what: &str) -> Result<Vec<u8>, Error> {
        match self.outage {
            Some(_) => Err(Error::Unavailable(format!("the local copy lacks {what}"))),
            None => self.client.transport.get_in(&self.requests, route),
        }
    }
}

fn is_key(key: &UnprovenKey, id: &Id, fingerprint: Fingerprint) -> bool {
    key.fingerprint() == fingerprint && key.id() == id
}
