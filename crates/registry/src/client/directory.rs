//! Looking keys up in a verified copy of the log, and deciding which to trust.

use std::time::Duration;

use swoosh_core::{Fingerprint, Id, PublicKey, UnprovenKey, hazmat};

use super::Client;
use crate::error::newer_key_format;
use crate::log::{Account, Authority, KeyRecord, KeyState};
use crate::wire::{Member, rotation_message};
use crate::{Error, Hash, Lie};

/// A registry's members, as of the head that [`Client::directory`] got. Get a new one for each use, or revocations since
/// then go unseen.
pub struct Directory<'a> {
    client: &'a Client,
    age: Option<Duration>,
}

impl<'a> Directory<'a> {
    pub(super) fn new(client: &'a Client, age: Option<Duration>) -> Self {
        Self { client, age }
    }

    /// If the registry was unavailable, how long ago it last confirmed this copy.
    pub fn staleness(&self) -> Option<Duration> {
        self.age
    }

    /// Every key that `id` has had. One that any registry has revoked counts as revoked.
    ///
    /// An id with an entry that only a newer release can read gives [`Error::NewerEntry`], here and in every look-up.
    pub fn account(&self, id: &Id) -> Result<Account, Error> {
        let state = &self.client.state;
        let mut account = state.logged_account(id)?.ok_or_else(|| Error::NoSuchId(id.clone()))?;
        for position in 0..account.keys().len() {
            if state.is_revoked(account.keys()[position].fingerprint)? {
                account.mark_revoked(position);
            }
        }
        Ok(account)
    }

    /// Every id in the log, in order.
    pub fn ids(&self) -> Result<Vec<Id>, Error> {
        self.client.state.ids()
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
        let trusted = self.client.state.trusted(id)?;
        if !trusted.is_empty() {
            self.client.state.trust(id, &self.signed_path(id, &account, fingerprint, &trusted)?)?;
        }
        Ok(is_new)
    }

    /// Checks that the registry hands out the caller's own key for the caller's id, unless it does not know the id.
    /// From then on, [`own_changes`](Self::own_changes) watches it.
    pub fn check_own(&self, id: &Id, own: Fingerprint) -> Result<(), Error> {
        self.client.refuse_revoked(id, own)?;
        match self.client.state.logged_account(id)?.map(|account| account.latest().fingerprint) {
            Some(current) if current != own => Err(Error::OwnKeyChanged { id: id.clone(), own, current }),
            Some(_) => self.client.state.set_own(id, own),
            None => Ok(()),
        }
    }

    /// What has happened to the caller's own ids that was not done from this state: each an [`Error::OwnKeyChanged`], an
    /// [`Error::Revoked`] or an [`Error::NewerEntry`].
    pub fn own_changes(&self) -> Result<Vec<Error>, Error> {
        Ok(self.client.state.own()?.iter().filter_map(|(id, own)| self.check_own(id, *own).err()).collect())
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
        let trusted = self.client.state.trusted(id)?;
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
        self.client.state.trust(id, &newly_trusted)?;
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
            let signature = match self.fetch(&format!("/v1/signatures/{hash}")) {
                // A registry that was restored from a copy of its log has lost it.
                Err(Error::Refused { status: 404, .. }) => return Err(replaced()),
                fetched => fetched?,
            };
            let message = rotation_message(self.client.registry.identity(), new.fingerprint);
            if Hash::of(&signature) != hash
                || self.key(id, old.fingerprint)?.verify_signature(&message, &signature).is_err()
            {
                return Err(replaced());
            }
        }
        Ok(path[1..].iter().map(|key| key.fingerprint).collect())
    }

    /// The key with this fingerprint, whose proof is verified when it is first fetched.
    fn key(&self, id: &Id, fingerprint: Fingerprint) -> Result<PublicKey, Error> {
        let is_wanted = |key: &UnprovenKey| key.fingerprint() == fingerprint && key.id() == id;
        let saved = self.client.state.key(fingerprint)?.and_then(|file| UnprovenKey::from_bytes(&file).ok());
        if let Some(key) = saved.filter(is_wanted) {
            // Only verified keys are saved, and the fingerprint has just been computed again.
            return Ok(hazmat::dangerously_skip_proof(key));
        }
        let file = match self.fetch(&format!("/v1/fingerprints/{fingerprint}")) {
            Err(Error::Refused { status: 404, .. }) => return Err(Lie::SwappedKey(fingerprint).into()),
            fetched => fetched?,
        };
        let swapped = Error::Lie(Lie::SwappedKey(fingerprint));
        let key = match UnprovenKey::from_bytes(&file) {
            Ok(key) if is_wanted(&key) => key.verify()?,
            Ok(_) => return Err(swapped),
            // A registry that only pretends so has withheld the key, as it could by going down. Nothing is kept.
            Err(cause) => return Err(newer_key_format(&cause).map_or(swapped, Error::NewerKey)),
        };
        self.client.state.save_key(fingerprint, &key.to_cbor())?;
        Ok(key)
    }

    /// Does not wait a second time for a registry that has just been found to be down.
    fn fetch(&self, route: &str) -> Result<Vec<u8>, Error> {
        match self.age {
            Some(_) => Err(Error::Unavailable("and the local copy lacks this key".into())),
            None => self.client.transport.get(route),
        }
    }
}
