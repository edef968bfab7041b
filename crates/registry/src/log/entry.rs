//! One event in the log, and the bytes of its leaf.

use serde::{Deserialize, Serialize};
use swoosh_core::{Fingerprint, Id};

use crate::Hash;

/// The first byte of every leaf that this release writes.
pub(super) const VERSION: u8 = 1;

/// An entry of the log: what happened to a key, and who ordered it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The daemon's clock, in seconds since 1970.
    pub time: u64,
    /// What happened.
    pub action: Action,
    /// The id that it happened to.
    pub id: Id,
    /// The key that is admitted, or revoked.
    pub fingerprint: Fingerprint,
    /// Who ordered it.
    #[serde(flatten)]
    pub authority: Authority,
}

/// What an entry does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// Admits the first key of an id.
    Register = 1,
    /// Retires the current key and admits its successor.
    Rotate = 2,
    /// Revokes a current or retired key.
    Revoke = 3,
    /// Starts an id afresh, by invite, after its key was lost or revoked.
    Replace = 4,
}

/// Who ordered an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", tag = "authority", content = "signature")]
#[non_exhaustive]
pub enum Authority {
    /// The holder of an invite for the id.
    Invite,
    /// The holder of the admin's token.
    Admin,
    /// The key that is retired or revoked, by the signature with this hash.
    Key(Hash),
    /// Anybody, in a registry with open registration.
    Open,
}

impl Entry {
    /// Makes an entry from its fields, in order.
    pub fn new(time: u64, action: Action, id: Id, fingerprint: Fingerprint, authority: Authority) -> Self {
        Self { time, action, id, fingerprint, authority }
    }

    /// Encodes the entry as a leaf of the tree.
    ///
    /// The leaf is `u8(1) ‖ u64(time) ‖ u8(action) ‖ fingerprint ‖ u8(authority) ‖ the signature's hash, if any ‖ id`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (authority, signature): (u8, &[u8]) = match &self.authority {
            Authority::Invite => (1, &[]),
            Authority::Admin => (2, &[]),
            Authority::Key(hash) => (3, &hash.0),
            Authority::Open => (4, &[]),
        };
        let time = self.time.to_le_bytes();
        let id = self.id.as_str().as_bytes();
        [&[VERSION][..], &time, &[self.action as u8], self.fingerprint.as_bytes(), &[authority], signature, id].concat()
    }

    /// Decodes a leaf that [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Fields::split(bytes)?.into_entry()
    }
}

/// The fields of a leaf of version 1. One whose value this release does not know is `None`.
pub(super) struct Fields {
    time: u64,
    pub(super) action: Option<Action>,
    pub(super) fingerprint: Fingerprint,
    pub(super) authority: Option<Authority>,
    pub(super) id: Option<Id>,
}

impl Fields {
    /// Splits a leaf into its fields. It returns `None` for a leaf that has another version or is cut short.
    pub(super) fn split(bytes: &[u8]) -> Option<Self> {
        let (time, rest) = bytes.strip_prefix(&[VERSION])?.split_first_chunk()?;
        let (&action, rest) = rest.split_first()?;
        let (fingerprint, rest) = rest.split_first_chunk()?;
        let (authority, id) = match rest.split_first()? {
            (1, id) => (Some(Authority::Invite), id),
            (2, id) => (Some(Authority::Admin), id),
            (3, rest) => {
                let (hash, id) = rest.split_first_chunk()?;
                (Some(Authority::Key(Hash(*hash))), id)
            }
            (4, id) => (Some(Authority::Open), id),
            // An authority that needs bytes of its own needs a new version of the leaf.
            (_, id) => (None, id),
        };
        let actions = [Action::Register, Action::Rotate, Action::Revoke, Action::Replace];
        Some(Self {
            time: u64::from_le_bytes(*time),
            action: actions.into_iter().find(|&known| known as u8 == action),
            fingerprint: (*fingerprint).into(),
            authority,
            id: exact_id(id),
        })
    }

    /// Returns the entry, if every field is known.
    pub(super) fn into_entry(self) -> Option<Entry> {
        Some(Entry::new(self.time, self.action?, self.id?, self.fingerprint, self.authority?))
    }
}

/// Parses an id that is spelt exactly so. Parsing alone would also take capitals, and one entry would have two leaves.
fn exact_id(bytes: &[u8]) -> Option<Id> {
    let id: Id = str::from_utf8(bytes).ok()?.parse().ok()?;
    (id.as_str().as_bytes() == bytes).then_some(id)
}
