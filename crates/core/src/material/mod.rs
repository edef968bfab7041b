//! The values that keys are made of. The proof works on these, and the key types of the public interface wrap them.

mod public;
mod secret;

pub(crate) use public::PublicParts;
pub(crate) use secret::KeyMaterial;
