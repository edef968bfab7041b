//! The signed head of the log. ML-DSA-65 signs it, so it holds against a quantum attacker who can forge TLS certificates.

use std::fmt;

use aws_lc_rs::signature::{KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey};
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Error, Hash, Lie, encoding};

/// The head of a log: its size and its root hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The number of entries.
    pub size: u64,
    /// The RFC 6962 hash of their tree.
    pub root: Hash,
}

/// A head, signed for one request: the answer to `GET /v1/checkpoint?nonce=HEX`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    identity: Hash,
    #[serde(flatten)]
    head: Head,
    nonce: Hash,
    #[serde(with = "encoding::base64")]
    signature: Vec<u8>,
}

impl Checkpoint {
    /// Checks that `key` signed the head for `nonce`, and returns that head.
    pub fn verify(&self, key: &VerifyingKey, nonce: Hash) -> Result<Head, Lie> {
        let message = signed_message(key.identity(), self.head, nonce);
        UnparsedPublicKey::new(&ML_DSA_65, &key.0).verify(&message, &self.signature).map_err(|_| Lie::Signature)?;
        Ok(self.head)
    }

    /// Returns the nonce that it claims to answer. Verifying against this one shows who signed it, but not when.
    pub fn nonce(&self) -> Hash {
        self.nonce
    }
}

/// The secret key of a log.
pub struct SigningKey {
    pair: PqdsaKeyPair,
    public: VerifyingKey,
    identity: Hash,
}

impl SigningKey {
    /// Derives the ML-DSA-65 key from a secret, uniformly random seed (ξ in FIPS 204).
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let pair = PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, seed).expect("any 32 bytes are a seed");
        let public = VerifyingKey(pair.public_key().as_ref().to_vec());
        Self { pair, identity: public.identity(), public }
    }

    /// Returns the public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.public
    }

    /// Signs a head. Every entry under it must be durable by now: a signed head can never be taken back.
    pub fn sign(&self, head: Head, nonce: Hash) -> Result<Checkpoint, Error> {
        let mut signature = vec![0; ML_DSA_65_SIGNING.signature_len()];
        let signed = self.pair.sign(&signed_message(self.identity, head, nonce), &mut signature);
        signed.map_err(|_| swoosh_core::Error::Randomness)?;
        Ok(Checkpoint { identity: self.identity, head, nonce, signature })
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("identity", &self.identity).finish_non_exhaustive()
    }
}

/// The public key of a log.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct VerifyingKey(#[serde(with = "encoding::base64")] Vec<u8>);

impl VerifyingKey {
    /// Returns the registry's identity: the SHA-256 hash of the key as FIPS 204 encodes it.
    pub fn identity(&self) -> Hash {
        Hash::of(&self.0)
    }
}

impl<'de> Deserialize<'de> for VerifyingKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match encoding::base64::deserialize(deserializer)? {
            key if key.len() == ML_DSA_65_SIGNING.public_key_len() => Ok(Self(key)),
            _ => Err(de::Error::custom("the log key has the wrong length")),
        }
    }
}

impl fmt::Debug for VerifyingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VerifyingKey").field("identity", &self.identity()).finish_non_exhaustive()
    }
}

/// Returns what a checkpoint signs: `"swoosh-v1 checkpoint" ‖ 0 ‖ identity ‖ u64(size) ‖ root ‖ nonce`.
fn signed_message(identity: Hash, head: Head, nonce: Hash) -> Vec<u8> {
    [&b"swoosh-v1 checkpoint\0"[..], &identity.0, &head.size.to_le_bytes(), &head.root.0, &nonce.0].concat()
}
