//! One event in the log, and the bytes of its leaf.

use serde::{Deserialize, Serialize};
use swoosh_core::{Fingerprint, Id};

use crate::Hash;

const VERSION: u8 = 1;

/// Something that happened to a key, and on whose word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The daemon's clock, in seconds since 1970.
    pub time: u64,
    /// What happened.
    pub action: Action,
    /// To whom.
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
    /// From its fields, in order.
    pub fn new(time: u64, action: Action, id: Id, fingerprint: Fingerprint, authority: Authority) -> Self {
        Self { time, action, id, fingerprint, authority }
    }

    /// The leaf: `u8(1) ‖ u64(time) ‖ u8(action) ‖ fingerprint ‖ u8(authority) ‖ the signature's hash, if any ‖ id`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (authority, signature): (u8, &[u8]) = match &self.authority {
            Authority::Invite => (1, &[]),
            Authority::Admin => (2, &[]),
            Authority::Key(hash) => (3, &hash.0),
            Authority::Open => (4, &[]),
        };
        let (time, id) = (self.time.to_le_bytes(), self.id.as_str().as_bytes());
        [&[VERSION][..], &time, &[self.action as u8], self.fingerprint.as_bytes(), &[authority], signature, id].concat()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (time, rest) = bytes.strip_prefix(&[VERSION])?.split_first_chunk()?;
        let (&action, rest) = rest.split_first()?;
        let (fingerprint, rest) = rest.split_first_chunk()?;
        let (authority, id) = match rest.split_first()? {
            (1, id) => (Authority::Invite, id),
            (2, id) => (Authority::Admin, id),
            (3, rest) => rest.split_first_chunk().map(|(hash, id)| (Authority::Key(Hash(*hash)), id))?,
            (4, id) => (Authority::Open, id),
            _ => return None,
        };
        let actions = [Action::Register, Action::Rotate, Action::Revoke, Action::Replace];
        let action = actions.into_iter().find(|&known| known as u8 == action)?;
        let id = str::from_utf8(id).ok()?.parse().ok().filter(|parsed: &Id| parsed.as_str().as_bytes() == id)?;
        Some(Self::new(u64::from_le_bytes(*time), action, id, (*fingerprint).into(), authority))
    }
}
