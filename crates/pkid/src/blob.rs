//! Blobs: the key files and signatures that log entries refer to by hash.

use std::collections::BTreeSet;
use std::fmt;

use swoosh_core::{Fingerprint, PublicKey};
use swoosh_registry::Hash;
use swoosh_registry::log::{Action, Authority, Entry};

/// A key file or a signature, with the name under which it is stored.
pub(crate) struct Blob {
    pub(crate) name: BlobName,
    pub(crate) bytes: Vec<u8>,
}

/// What identifies a blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BlobName {
    /// A public key with its proof. The fingerprint does not cover the proof.
    Key(Fingerprint),
    /// The signature of a rotation or revocation, by its SHA-256.
    Signature(Hash),
}

impl Blob {
    /// Encodes a verified key afresh, so that the bytes which a client sent are never stored as they are.
    pub(crate) fn key(key: &PublicKey) -> Self {
        Self { name: BlobName::Key(key.fingerprint()), bytes: key.to_cbor() }
    }

    pub(crate) fn signature(bytes: Vec<u8>) -> Self {
        Self { name: BlobName::Signature(Hash::of(&bytes)), bytes }
    }
}

impl fmt::Display for BlobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(fingerprint) => write!(f, "the key {fingerprint}"),
            Self::Signature(hash) => write!(f, "the signature {hash}"),
        }
    }
}

/// Lists the blobs that `entries` refer to, each once: first the keys, then the signatures.
pub(crate) fn referenced_blobs(entries: &[Entry]) -> Vec<BlobName> {
    let mut names = Vec::new();
    let mut signatures = BTreeSet::new();
    for entry in entries {
        // A revocation refers to a key that an earlier entry has added.
        if entry.action != Action::Revoke {
            names.push(BlobName::Key(entry.fingerprint));
        }
        if let Authority::Key(signature) = entry.authority {
            signatures.insert(signature);
        }
    }
    names.extend(signatures.into_iter().map(BlobName::Signature));
    names
}
