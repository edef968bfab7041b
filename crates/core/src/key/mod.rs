//! Keys: how they are made, and the types that say how far one may be trusted.

mod expansion;
mod public;
mod secret;

pub(crate) use expansion::KeyMaterial;
pub(crate) use public::PublicParts;
pub use public::{PublicKey, UnprovenKey};
pub use secret::SecretKey;
