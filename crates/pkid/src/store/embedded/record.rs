//! The records of the journal, and their encoding.
//!
//! | record | bytes |
//! |---|---|
//! | an entry of the log | `"e" ‖ Entry::to_bytes` |
//! | an invite | `"i" ‖ SHA-256(token) ‖ u64(expires) ‖ u8(replace) ‖ u8(spent) ‖ id` |
//! | the hash of a key's file | `"k" ‖ fingerprint ‖ SHA-256(file)` |
//!
//! `expires` is big-endian. No record spends an invite: the entry that registers or replaces its id does. So a log cannot
//! be read with its entries and without their effect on invites. `spent` is set only by the migration from format 1.

use swoosh_core::Fingerprint;
use swoosh_registry::Hash;
use swoosh_registry::log::Entry;

use crate::store::StoredInvite;

pub(super) const ENTRY: u8 = b'e';
const INVITE: u8 = b'i';
const KEY_DIGEST: u8 = b'k';

/// One change to the store.
pub(super) enum Record {
    Entry(Entry),
    /// The hash of a token, and what the token allows.
    Invite(Hash, StoredInvite),
    /// The SHA-256 of a key's file. It takes the place of any earlier one for that key.
    KeyDigest(Fingerprint, Hash),
}

impl Record {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Entry(entry) => [&[ENTRY][..], &entry.to_bytes()].concat(),
            Self::Invite(token_hash, StoredInvite { id, expires, replace, spent }) => {
                let flags = [u8::from(*replace), u8::from(*spent)];
                [&[INVITE][..], &token_hash.0, &expires.to_be_bytes(), &flags, id.as_str().as_bytes()].concat()
            }
            Self::KeyDigest(fingerprint, digest) => [&[KEY_DIGEST][..], fingerprint.as_bytes(), &digest.0].concat(),
        }
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        match bytes.split_first()? {
            (&ENTRY, entry) => Entry::from_bytes(entry).map(Self::Entry),
            (&INVITE, rest) => {
                let (token_hash, rest) = rest.split_first_chunk()?;
                let (expires, [replace, spent, id @ ..]) = rest.split_first_chunk()? else { return None };
                let invite = StoredInvite {
                    id: str::from_utf8(id).ok()?.parse().ok()?,
                    expires: u64::from_be_bytes(*expires),
                    replace: *replace == 1,
                    spent: *spent != 0,
                };
                Some(Self::Invite(Hash(*token_hash), invite))
            }
            (&KEY_DIGEST, rest) => {
                let (fingerprint, digest) = rest.split_first_chunk::<32>()?;
                Some(Self::KeyDigest((*fingerprint).into(), Hash(digest.try_into().ok()?)))
            }
            _ => None,
        }
    }
}
