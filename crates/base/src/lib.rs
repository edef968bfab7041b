//! What swoosh's schemes and file formats share: secret memory, randomness, labelled hashing, the CBOR container, PEM and
//! text. It knows no scheme.
//!
//! This crate is internal and has no stable interface, except for [`Malformed`] and [`MAX_FILE_LEN`], which `swoosh-core`
//! exports.

pub mod container;
mod conversion;
pub mod hex;
mod malformed;
pub mod pem;
mod random;
mod secret;
pub mod sponge;
pub mod text;
pub mod vector_code;
pub mod xof;

pub use conversion::{CONVERTED_MESSAGE, SAMPLE_LEN, was_converted_as_text};
pub use malformed::{MAX_FILE_LEN, Malformed};
pub use random::{NoRandomness, fill_random};
pub use secret::{Aligned, Wiped, declassified, declassify, scrubbing_shallow_stack, scrubbing_stack};
