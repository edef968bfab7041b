//! Keys: what names them, how they are made, and the types that say how far one may be trusted.

mod expansion;
mod names;
mod public;
mod secret;
mod spec;

pub(crate) use expansion::{KeyMaterial, noise_value};
pub use names::{Fingerprint, Id};
pub(crate) use public::PublicParts;
pub use public::{PublicKey, UnprovenKey};
pub use secret::SecretKey;
pub(crate) use spec::Side;
pub use spec::{KeySpec, Sides, Suite};
