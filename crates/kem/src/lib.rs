//! Post-quantum key encapsulation: SMAUG-T, ML-KEM, FrodoKEM and Streamlined NTRU Prime behind one interface.
//!
//! ```
//! use swoosh_kem::{Ciphertext, PublicKey, Scheme};
//!
//! let (secret, public) = Scheme::ML_KEM_768.generate()?;
//!
//! // The sender needs the public key's file, and sends one file back.
//! let (ciphertext, sent) = PublicKey::from_bytes(&public.to_cbor())?.encapsulate()?;
//! let received = secret.decapsulate(&Ciphertext::from_bytes(&ciphertext.to_cbor())?)?;
//!
//! assert_eq!(sent, received);
//! # Ok::<(), swoosh_kem::Error>(())
//! ```
//!
//! A KEM does not say who sent a ciphertext. Nor does it refuse a false one: that gives an unrelated secret, which the
//! first authenticated message under it will show.
//!
//! [`smaug`] is this crate's own code, and has had no outside review. The other schemes come from libraries.

mod engine;
mod error;
mod file;
mod keys;
mod kind;
mod names;
mod scheme;
pub mod smaug;

pub use error::Error;
pub use file::KemFile;
/// The traits that [`smaug`] implements.
pub use kem;
pub use keys::{Ciphertext, PublicKey, SecretKey, SharedSecret};
pub use kind::Kind;
/// The traits of the generators that the functions ending in `_with` take.
pub use rand_core;
pub use scheme::Scheme;
#[doc(inline)]
pub use swoosh_base::Malformed;
