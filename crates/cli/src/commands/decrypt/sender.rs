//! The sender of a file once it has been accepted, and what the user is told about it.

use std::fmt;

use serde::Serialize;
use swoosh_core::{Fingerprint, Id, PublicKey, SecretKey};
use swoosh_registry::log::KeyState;

/// The sender's verified key, by where it came from.
pub(super) enum Sender {
    /// From a file named with `--peer`.
    Peer(PublicKey),
    Member(PublicKey, KeyState),
    /// From the encrypted file itself.
    Embedded(PublicKey),
    /// The reader's own key, for which no public key is needed.
    Own,
}

impl Sender {
    pub(super) fn key(&self) -> Option<&PublicKey> {
        match self {
            Self::Peer(key) | Self::Member(key, _) | Self::Embedded(key) => Some(key),
            Self::Own => None,
        }
    }

    /// Describes the sender of a file that `recipient` has decrypted.
    pub(super) fn status<'a>(&'a self, recipient: &'a SecretKey) -> Status<'a> {
        let (source, state) = match self {
            Self::Peer(_) => (Source::Peer, None),
            Self::Member(_, state) => (Source::Registry, Some(*state)),
            Self::Embedded(_) => (Source::Embedded, None),
            Self::Own => (Source::Own, None),
        };
        let id = self.key().map_or(recipient.id(), PublicKey::id);
        let fingerprint = self.key().map_or(recipient.fingerprint(), PublicKey::fingerprint);
        Status { id, fingerprint, source, state, recipient: recipient.fingerprint() }
    }
}

/// What `--status-file` gets. As text, it ends the sentence "The file is".
#[derive(Serialize)]
pub(super) struct Status<'a> {
    id: &'a Id,
    fingerprint: Fingerprint,
    source: Source,
    state: Option<KeyState>,
    recipient: Fingerprint,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Source {
    Peer,
    Registry,
    Embedded,
    Own,
}

impl fmt::Display for Status<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, fingerprint, .. } = self;
        match self.source {
            Source::Peer | Source::Registry => write!(f, "from {id}, with the key {fingerprint}"),
            Source::Embedded => write!(f, "from the key {fingerprint}, which calls itself {id}"),
            Source::Own => write!(f, "from your own key {fingerprint}, with the id {id}"),
        }
    }
}
