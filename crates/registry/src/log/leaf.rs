//! What can be read of a leaf that a newer release may have written.

use swoosh_core::{Fingerprint, Id};

use super::entry::{Fields, VERSION};
use super::{Action, Entry};

/// The length of the longest leaf of any version. It bounds what a registry can make a client keep unread.
const MAX_LEAF_LEN: usize = 1024;

/// A leaf of the log, as far as this release understands it.
#[derive(Debug, PartialEq)]
pub(crate) enum Leaf {
    /// An entry whose every field is known.
    Known(Entry),
    /// An entry with an unknown action or authority. It may have done anything to `id`, but nothing to another id.
    NewerEntry {
        id: Id,
        /// The key that it names, if its action is a revocation.
        revoked: Option<Fingerprint>,
    },
    /// A leaf whose id cannot be found, so that it may have done anything to any id.
    NewerFormat,
}

impl Leaf {
    /// Reads a leaf, or gives `None` for bytes that no release writes.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        if bytes.len() > MAX_LEAF_LEN {
            return None;
        }
        if *bytes.first()? != VERSION {
            return Some(Self::NewerFormat);
        }
        let fields = Fields::split(bytes)?;
        let is_known = fields.action.is_some() && fields.authority.is_some();
        if is_known {
            return fields.into_entry().map(Self::Known);
        }
        let revoked = (fields.action == Some(Action::Revoke)).then_some(fields.fingerprint);
        Some(match fields.id {
            Some(id) => Self::NewerEntry { id, revoked },
            None => Self::NewerFormat,
        })
    }

    /// Returns the one id that the leaf concerns, if that is known.
    pub(crate) fn id(&self) -> Option<&Id> {
        match self {
            Self::Known(Entry { id, .. }) | Self::NewerEntry { id, .. } => Some(id),
            Self::NewerFormat => None,
        }
    }

    /// Returns the key that the leaf is known to revoke.
    pub(crate) fn revoked(&self) -> Option<Fingerprint> {
        match self {
            Self::Known(entry) => (entry.action == Action::Revoke).then_some(entry.fingerprint),
            Self::NewerEntry { revoked, .. } => *revoked,
            Self::NewerFormat => None,
        }
    }
}
