//! The registry's client. It keeps its own copy of the log, and checks every answer against it.

mod admin;
mod directory;
mod head;
mod outage;
mod page;
mod proxy;
mod resolver;
mod state;
#[cfg(test)]
mod tests;
mod transport;
mod update;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

pub use admin::Admin;
pub use directory::Directory;
use outage::Outage;
use state::State;
use swoosh_core::{Fingerprint, Id, PublicKey, SecretKey};
use transport::{DEFAULT_TIMEOUT, Transport, not_found_as_no_such_id};
use ureq::http::Method;

use crate::log::{Account, KeyState};
use crate::wire::{Rotation, Suites};
use crate::{Error, Lie, Registry, Revocation, Token};

/// A client of one registry. Threads may share it, and processes may share its directory.
pub struct Client {
    registry: Registry,
    transport: Transport,
    state: State,
}

/// Whether a request had anything to do. Registering and rotating are safe to repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The log has a new entry.
    Made,
    /// The log had it already.
    AlreadyMade,
}

impl Client {
    /// Opens a client that keeps its state in `directory`, which is created if need be. It sends nothing yet.
    ///
    /// One directory serves any number of registries. A revocation seen in any of them counts in all.
    pub fn open(registry: Registry, directory: &Path) -> Result<Self, Error> {
        Self::open_with_timeout(registry, directory, DEFAULT_TIMEOUT)
    }

    /// Like [`open`](Self::open) and [`with_timeout`](Self::with_timeout), but the timeout holds for the opening too.
    pub fn open_with_timeout(registry: Registry, directory: &Path, timeout: Duration) -> Result<Self, Error> {
        let state = State::open(directory, registry.identity(), timeout)?;
        Ok(Self::new(state, registry).with_timeout(timeout))
    }

    /// Opens a client that keeps its state in memory, so a later client would not notice a rollback.
    ///
    /// It starts from the state in the directory `saved`, if that is given and has one.
    pub fn ephemeral(registry: Registry, saved: Option<&Path>) -> Result<Self, Error> {
        Self::ephemeral_with_timeout(registry, saved, DEFAULT_TIMEOUT)
    }

    /// Like [`ephemeral`](Self::ephemeral) and [`with_timeout`](Self::with_timeout), but the timeout holds for reading
    /// `saved` too.
    pub fn ephemeral_with_timeout(registry: Registry, saved: Option<&Path>, timeout: Duration) -> Result<Self, Error> {
        let state = State::in_memory(saved, registry.identity(), timeout)?;
        Ok(Self::new(state, registry).with_timeout(timeout))
    }

    fn new(state: State, registry: Registry) -> Self {
        Self { transport: Transport::new(&registry), registry, state }
    }

    /// Sets the time that one request, or one wait for another process that has locked the state, may take.
    /// The default is a minute.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        // Longer than any use, and short enough to add to a clock.
        self.transport.timeout = timeout.min(Duration::from_secs(u32::MAX.into()));
        self
    }

    /// Returns the registry that it talks to.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Brings the copy of the log up to date, and returns the directory in which keys are looked up.
    ///
    /// It asks for a fresh signed head, and fetches and checks any new entries.
    ///
    /// If that fails with [`Error::Unavailable`], [`Error::Tls`] or [`Error::Busy`], a copy that the registry confirmed
    /// within `max_stale` is used instead. After an [`Error::Lie`] it is not. A leaf in a newer format gives
    /// [`Error::NewerLog`], because it may concern any id.
    pub fn directory(&self, max_stale: Duration) -> Result<Directory<'_>, Error> {
        self.directory_with_progress(max_stale, |_, _| ())
    }

    /// Like [`directory`](Self::directory), but calls `progress` with the new entries fetched so far and their total.
    pub fn directory_with_progress(
        &self,
        max_stale: Duration,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Directory<'_>, Error> {
        self.state.set_timeout(self.transport.timeout)?;
        let outage = match self.update(&mut progress) {
            Ok(()) => None,
            Err(failure) => Some(Outage::tolerate(failure, &self.state, max_stale)?),
        };
        self.state.read(|copy| copy.check_format())?;
        Ok(Directory::new(self, outage))
    }

    /// Finds the id of each of `keys` that the local copy of the log has, be the key current, retired or revoked.
    ///
    /// It sends nothing, so call [`directory`](Self::directory) first for an up-to-date answer. It may read the whole log.
    pub fn owners(&self, keys: &[Fingerprint]) -> Result<BTreeMap<Fingerprint, Id>, Error> {
        self.state.set_timeout(self.transport.timeout)?;
        self.state.read(|copy| copy.owners(&keys.iter().copied().collect()))
    }

    /// Asks which suites the registry takes, and which its members have. A daemon that is too old to say gives `None`.
    pub fn suites(&self) -> Result<Option<Suites>, Error> {
        match self.transport.get("/v1/suites") {
            Err(Error::Refused { status: 404, .. }) => Ok(None),
            answer => self.transport.parse(&answer?).map(Some),
        }
    }

    /// Registers `key`, with the token of an invite unless registration is open, and checks that the log records it.
    pub fn register(&self, key: &PublicKey, token: Option<&Token>) -> Result<Change, Error> {
        let route = format!("/v1/keys/{}", key.id());
        self.publish(key, || self.transport.send(Method::PUT, &route, token, key.to_cbor()))
    }

    /// Retires `old` in favour of `new`, and checks that the log records it.
    pub fn rotate(&self, old: &SecretKey, new: &PublicKey) -> Result<Change, Error> {
        let id = old.id();
        if id != new.id() {
            return Err(Error::DifferentIds { old: id.clone(), new: new.id().clone() });
        }
        self.publish(new, || {
            Directory::new(self, None).check_own(id, old.fingerprint())?;
            let rotation = Rotation::signed(self.registry.identity(), old, new)?;
            self.transport.post(&format!("/v1/keys/{id}/rotate"), None, &rotation).map_err(not_found_as_no_such_id(id))
        })
    }

    /// Revokes a key, and checks that the log records it. It is safe to repeat.
    pub fn revoke(&self, revocation: &Revocation) -> Result<(), Error> {
        // It goes out first: doubts about the log must not hold a revocation back.
        let id = revocation.id();
        self.transport.post(&format!("/v1/keys/{id}/revoke"), None, revocation).map_err(not_found_as_no_such_id(id))?;

        let fingerprint = revocation.fingerprint();
        if !self.log_has_revocation(id, fingerprint)? {
            return Err(Lie::Unrecorded.into());
        }
        self.state.forget_own(fingerprint)
    }

    /// Writes the signed copy of the log, and the keys that it names as far as they are held, for restoring the registry.
    /// It sends nothing. The inner result is the output's, with the number of entries written.
    pub fn export_log(&self, mut output: impl Write) -> Result<io::Result<u64>, Error> {
        self.state.set_timeout(self.transport.timeout)?;
        self.state.export(&mut output)
    }

    /// Gets `key` into the log by the request that `send` makes, and checks that it is there.
    ///
    /// The log is checked first: a token is spent only on a registry whose log verifies, and only if there is need.
    fn publish(&self, key: &PublicKey, send: impl FnOnce() -> Result<Vec<u8>, Error>) -> Result<Change, Error> {
        if self.log_has_key(key)? {
            Directory::new(self, None).check_own(key.id(), key.fingerprint())?;
            self.restore_key_file(key)?;
            return Ok(Change::AlreadyMade);
        }
        send()?;
        if !self.log_has_key(key)? {
            return Err(Lie::Unrecorded.into());
        }
        Directory::new(self, None).check_own(key.id(), key.fingerprint())?;
        Ok(Change::Made)
    }

    /// Uploads a key that is in the log, if the registry cannot serve its file.
    ///
    /// A registry that was restored may have the entry but not the file, and anybody can put that back.
    fn restore_key_file(&self, key: &PublicKey) -> Result<(), Error> {
        let route = format!("/v1/keys/{}", key.id());
        if let Err(Error::Unavailable(_)) = self.transport.get(&route) {
            self.transport.send(Method::PUT, &route, None, key.to_cbor())?;
        }
        Ok(())
    }

    /// Brings the copy of the log up to date, and says whether it has `key`. A revoked key is an error.
    fn log_has_key(&self, key: &PublicKey) -> Result<bool, Error> {
        self.directory(Duration::ZERO)?;
        self.refuse_revoked(key.id(), key.fingerprint())?;
        let account = self.logged_account(key.id())?;
        Ok(account.is_some_and(|account| account.key(key.fingerprint()).is_some()))
    }

    /// Brings the copy of the log up to date, and says whether it has a revocation that the registry has just accepted.
    fn log_has_revocation(&self, id: &Id, fingerprint: Fingerprint) -> Result<bool, Error> {
        match self.directory(Duration::ZERO).and_then(|_| self.logged_account(id)) {
            Ok(Some(account)) => Ok(account.key(fingerprint).is_some_and(|key| key.state == KeyState::Revoked)),
            Ok(None) => Ok(false),
            // The revocation itself can be read, even if an entry before it cannot.
            Err(newer @ (Error::NewerEntry { .. } | Error::NewerLog { .. })) => {
                let is_recorded = self.state.read(|copy| copy.has_unread_revocation(id, fingerprint))?;
                if is_recorded { Ok(true) } else { Err(newer) }
            }
            Err(Error::Unavailable(cause)) => {
                let outcome = "it accepted the revocation, but its log could not be checked for it";
                Err(Error::Unavailable(format!("{cause}; {outcome}")))
            }
            Err(error) => Err(error),
        }
    }

    /// Returns the account by this registry's log alone.
    fn logged_account(&self, id: &Id) -> Result<Option<Account>, Error> {
        self.state.read(|copy| copy.account(id))
    }

    /// Fails if any registry has revoked this key.
    fn refuse_revoked(&self, id: &Id, fingerprint: Fingerprint) -> Result<(), Error> {
        if self.state.read(|copy| copy.is_revoked(fingerprint))? {
            return Err(Error::Revoked { id: id.clone(), fingerprint });
        }
        Ok(())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The transport is left out, because its proxy may have a password.
        f.debug_struct("Client")
            .field("url", &self.registry.url())
            .field("identity", &self.registry.identity())
            .field("timeout", &self.transport.timeout)
            .finish_non_exhaustive()
    }
}
