//! The errors of this crate. No message quotes a secret, or depends on one beyond the verdict on a whole batch.

use std::io;
use std::path::PathBuf;

use swoosh_core::{Fingerprint, Id, Malformed};

/// Any failure of this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("it claims to be from the key {fingerprint} of {id}, which is not the peer's")]
    OtherAuthor { id: Id, fingerprint: Fingerprint },
    #[error("the offer's signature does not verify")]
    ForgedOffer,
    #[error("the two keys have the same id")]
    SameId,
    #[error("the offer was made with the key {0}, not with this one")]
    OtherOwner(Fingerprint),
    #[error("the batch is empty")]
    EmptyBatch,
    #[error("the hellos are not all for one offer")]
    OtherOffer,
    #[error("the batch has two hellos from {0}")]
    DuplicateSender(Id),
    #[error("there is no prekey for this offer: it was accepted or withdrawn, or was not made here")]
    Spent,
    /// The prekey is gone. Which hello failed is not known, because that would tell an attacker about the prekey.
    #[error("the batch is refused: at least one hello is forged or damaged")]
    Rejected,
    #[error("{}: {cause}", path.display())]
    Store { path: PathBuf, cause: io::Error },
    #[error("{}: {cause}", path.display())]
    StoredPrekey { path: PathBuf, cause: Malformed },
    #[error("the system's random number generator is not available")]
    Randomness,
}
