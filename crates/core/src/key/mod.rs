//! Keys: how they are made, and the types that say how far one may be trusted.

mod public;
mod secret;

pub use public::{PublicKey, UnprovenKey};
pub use secret::SecretKey;
