//! Post-quantum non-interactive key exchange: two parties who know only each other's public keys derive the same secret.
//!
//! ```
//! use swoosh_core::{KeySpec, UnprovenKey};
//!
//! let (alice, alice_public) = KeySpec::new("alice".parse()?).generate()?;
//! let (bob, bob_public) = KeySpec::new("bob".parse()?).generate()?;
//!
//! // Each publishes a key file, and verifies the proof in the other's.
//! let (alice_file, bob_file) = (alice_public.to_cbor(), bob_public.to_cbor());
//! let at_alice = alice.derive(&UnprovenKey::from_bytes(&bob_file)?.verify()?)?;
//! let at_bob = bob.derive(&UnprovenKey::from_bytes(&alice_file)?.verify()?)?;
//!
//! assert_eq!(at_alice.key(b"my application", 32)?, at_bob.key(b"my application", 32)?);
//! # Ok::<(), swoosh_core::Error>(())
//! ```
//!
//! The scheme is Swoosh (Gajland, de Kock, Quaresma, Malavolta, Schwabe; USENIX Security 2024), combined with X25519
//! by default. It is a research scheme, its lattice is weaker than ML-KEM-512's, it has no forward secrecy, and this
//! code has had no outside review. `docs/keys.md` and `docs/proof.md` in the repository fix every byte and say what may
//! be claimed; comments here use their names.
//!
//! Reading a public key gives an [`UnprovenKey`]. Only verifying its proof gives the [`PublicKey`] that
//! [`SecretKey::derive`] accepts. The paper's passive scheme, which has no proof, is in [`hazmat`].
//!
//! Secrets are wiped on drop, have a redacted `Debug` and compare in constant time. Every operation runs on one thread,
//! on a stack of 256 KiB, and on the fastest [`Backend`] that the CPU has.

mod backend;
mod derive;
mod error;
mod field;
mod file;
pub mod hazmat;
#[doc(hidden)]
pub mod internal;
mod key;
mod matrix;
mod proof;
mod ring;
mod secret;
mod small_field;
mod stream;
#[cfg(test)]
mod testing;

pub use backend::Backend;
pub use derive::{DerivedKey, SharedSecret};
pub use error::{Error, Malformed, ProofCheck, Refusal, Usage};
pub use file::{KeyFile, MAX_FILE_LEN, SealedKey};
pub use key::{Fingerprint, Id, KeySpec, PublicKey, SecretKey, Sides, Suite, UnprovenKey};
pub use matrix::preload_matrix;
pub use secret::{Entropy, Seed};
