//! The paper's passive scheme, which has no proof. **Hazardous.**
//!
//! A peer who sends malformed keys, and learns only whether the derived keys agree, can read a secret key coefficient by
//! coefficient. Use this module only where every public key is known to be honest.
//!
//! ```
//! use swoosh_core::{KeySpec, Seed, Suite, hazmat};
//!
//! let alice = KeySpec::new("alice".parse()?).with_suite(Suite::Swoosh).secret_key(&Seed::random()?);
//! let bob = KeySpec::new("bob".parse()?).with_suite(Suite::Swoosh).secret_key(&Seed::random()?);
//!
//! let at_alice = alice.derive(&hazmat::dangerously_skip_proof(hazmat::passive_public_key(&bob)))?;
//! let at_bob = bob.derive(&hazmat::dangerously_skip_proof(hazmat::passive_public_key(&alice)))?;
//! assert_eq!(hazmat::raw_k(&at_alice), hazmat::raw_k(&at_bob));
//! # Ok::<(), swoosh_core::Error>(())
//! ```

use crate::{PublicKey, SecretKey, SharedSecret, UnprovenKey};

/// Computes the public key of `key`, without a proof.
pub fn passive_public_key(key: &SecretKey) -> UnprovenKey {
    UnprovenKey::new(key.material.passive_parts(), None)
}

/// Treats `key` as if its proof had verified.
///
/// That is sound only if a key with this very fingerprint has verified before, or its maker is trusted to be honest.
/// For the first case there is [`UnprovenKey::previously_verified`].
pub fn dangerously_skip_proof(key: UnprovenKey) -> PublicKey {
    PublicKey(key)
}

/// Returns the paper's shared key k: the rounded product, not hashed, and without X25519 in any suite.
pub fn raw_k(secret: &SharedSecret) -> &[u8; 32] {
    secret.k.first_chunk().expect("k has 32 bytes")
}
