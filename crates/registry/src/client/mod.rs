//! A client that keeps its own copy of the log, and believes nothing that the log does not bear out.

mod admin;
mod directory;
mod head;
mod outage;
mod page;
mod proxy;
mod resolver;
mod state;
mod transport;
mod update;

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

pub use admin::Admin;
pub use directory::Directory;
use outage::Outage;
use state::State;
use swoosh_core::{Fingerprint, Id, PublicKey, SecretKey};
use transport::{DEFAULT_TIMEOUT, Transport};
use ureq::http::Method;

use crate::log::{Account, KeyState};
use crate::wire::{Rotation, Suites};
use crate::{Error, Lie, Registry, Revocation, Token};

/// A connection to one registry. Threads may share it, and processes may share its directory.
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
    /// Keeps what it learns in `directory`, which is created if need be. Sends nothing yet.
    ///
    /// One directory serves any number of registries. A revocation seen in any of them counts in all.
    pub fn open(registry: Registry, directory: &Path) -> Result<Self, Error> {
        Self::open_with_timeout(registry, directory, DEFAULT_TIMEOUT)
    }

    /// [`open`](Self::open) and [`with_timeout`](Self::with_timeout), where the timeout holds for the opening too.
    pub fn open_with_timeout(registry: Registry, directory: &Path, timeout: Duration) -> Result<Self, Error> {
        let state = State::open(directory, registry.identity(), timeout)?;
        Ok(Self::new(state, registry).with_timeout(timeout))
    }

    /// Keeps nothing, so a later client would not notice a rollback. It starts from what `saved` holds, if that is given
    /// and has a state.
    pub fn ephemeral(registry: Registry, saved: Option<&Path>) -> Result<Self, Error> {
        Self::ephemeral_with_timeout(registry, saved, DEFAULT_TIMEOUT)
    }

    /// [`ephemeral`](Self::ephemeral) and [`with_timeout`](Self::with_timeout), where the timeout holds for reading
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

    /// The registry that it talks to.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Asks for a fresh head, fetches and checks any new entries, and gives the view that results.
    ///
    /// If that fails with [`Error::Unavailable`], [`Error::Tls`] or [`Error::Busy`], a copy that the registry confirmed
    /// within `max_stale` is used instead. After an [`Error::Lie`] it is not. A leaf in a newer format gives
    /// [`Error::NewerLog`], because it may concern any id.
    pub fn directory(&self, max_stale: Duration) -> Result<Directory<'_>, Error> {
        self.directory_with_progress(max_stale, |_, _| ())
    }

    /// [`directory`](Self::directory), calling `progress` with the numbers of new entries fetched and to be fetched.
    pub fn directory_with_progress(
        &self,
        max_stale: Duration,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Directory<'_>, Error> {
        self.state.set_timeout(self.transport.timeout)?;
        let outage = match self.update(&mut progress) {
            Ok(()) => None,
            Err(failure) => Some(Outage::accept(failure, &self.state, max_stale)?),
        };
        self.state.read(|copy| copy.check_format())?;
        Ok(Directory::new(self, outage))
    }

    /// The suites that the registry takes, and those that its members have. A daemon that is too old to say gives `None`.
    pub fn suites(&self) -> Result<Option<Suites>, Error> {
        match self.transport.get("/v1/suites") {
            Err(Error::Refused { status: 404, .. }) => Ok(None),
            answer => self.transport.parse(&answer?).map(Some),
        }
    }

    /// Registers `key`, with the token of an invite unless registration is open, and checks that the log records it.
    pub fn register(&self, key: &PublicKey, token: Option<&Token>) -> Result<Change, Error> {
        self.admit(key, || self.transport.send(Method::PUT, &format!("/v1/keys/{}", key.id()), token, key.to_cbor()))
    }

    /// Retires `old` in favour of `new`, and checks that the log records it.
    pub fn rotate(&self, old: &SecretKey, new: &PublicKey) -> Result<Change, Error> {
        let id = old.id();
        if id != new.id() {
            return Err(Error::DifferentIds { old: id.clone(), new: new.id().clone() });
        }
        self.admit(new, || {
            Directory::new(self, None).check_own(id, old.fingerprint())?;
            let rotation = Rotation::signed(self.registry.identity(), old, new)?;
            self.transport.post(&format!("/v1/keys/{id}/rotate"), None, &rotation).map_err(naming_id(id))
        })
    }

    /// Revokes a key, and checks that the log records it. It is safe to repeat.
    pub fn revoke(&self, revocation: &Revocation) -> Result<(), Error> {
        // It goes out first: doubts about the log must not hold a revocation back.
        let id = revocation.id();
        self.transport.post(&format!("/v1/keys/{id}/revoke"), None, revocation).map_err(naming_id(id))?;

        let fingerprint = revocation.fingerprint();
        let is_recorded = match self.directory(Duration::ZERO).and_then(|_| self.logged_account(id)) {
            Ok(Some(account)) => account.key(fingerprint).is_some_and(|key| key.state == KeyState::Revoked),
            Ok(None) => false,
            // The revocation itself can be read, even if an entry before it cannot.
            Err(Error::NewerEntry { .. } | Error::NewerLog { .. })
                if self.state.read(|copy| copy.has_unread_revocation(id, fingerprint))? =>
            {
                true
            }
            Err(Error::Unavailable(cause)) => {
                let outcome = "it accepted the revocation, but its log could not be checked for it";
                return Err(Error::Unavailable(format!("{cause}; {outcome}")));
            }
            Err(error) => return Err(error),
        };
        if is_recorded { self.state.forget_own(fingerprint) } else { Err(Lie::Unrecorded.into()) }
    }

    /// Writes the signed copy of the log, and the keys that it names as far as they are held, for restoring the registry.
    /// It sends nothing. The inner result is the output's, with the number of entries written.
    pub fn export_log(&self, mut output: impl Write) -> Result<io::Result<u64>, Error> {
        self.state.set_timeout(self.transport.timeout)?;
        self.state.export(&mut output)
    }

    /// Looks before it sends: a token is spent only on a registry whose log verifies, and only if there is need.
    fn admit(&self, key: &PublicKey, send: impl FnOnce() -> Result<Vec<u8>, Error>) -> Result<Change, Error> {
        let (id, fingerprint) = (key.id(), key.fingerprint());
        let is_logged = || {
            self.directory(Duration::ZERO)?;
            self.refuse_revoked(id, fingerprint)?;
            Ok::<_, Error>(self.logged_account(id)?.is_some_and(|account| account.key(fingerprint).is_some()))
        };
        let change = if is_logged()? { Change::AlreadyMade } else { send().map(|_| Change::Made)? };
        if change == Change::Made && !is_logged()? {
            return Err(Lie::Unrecorded.into());
        }
        Directory::new(self, None).check_own(id, fingerprint)?;
        let route = format!("/v1/keys/{id}");
        // A registry that was restored may have the entry but not the file, and anybody can put that back.
        if change == Change::AlreadyMade
            && let Err(Error::Unavailable(_)) = self.transport.get(&route)
        {
            self.transport.send(Method::PUT, &route, None, key.to_cbor())?;
        }
        Ok(change)
    }

    /// The account by this registry's log alone.
    fn logged_account(&self, id: &Id) -> Result<Option<Account>, Error> {
        self.state.read(|copy| copy.account(id))
    }

    fn refuse_revoked(&self, id: &Id, fingerprint: Fingerprint) -> Result<(), Error> {
        if self.state.read(|copy| copy.is_revoked(fingerprint))? {
            return Err(Error::Revoked { id: id.clone(), fingerprint });
        }
        Ok(())
    }
}

/// Gives status 404 its meaning on a route about `id`.
fn naming_id(id: &Id) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Refused { status: 404, .. } => Error::NoSuchId(id.clone()),
        other => other,
    }
}
