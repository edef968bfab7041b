//! The long-term keys that a Swoosh key stands for, and the chain of signatures from it to a prekey.

use std::fmt;
use std::sync::OnceLock;

use aws_lc_rs::signature::{KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey};
use ml_kem::{DecapsulationKey768, EncapsulationKey768, KeyExport, KeyInit};
use swoosh_base::scrubbing_stack;
use swoosh_core::internal::kwaay_identity_seeds;
use swoosh_core::{Entropy, Fingerprint, Id, PublicKey, SecretKey};

use crate::{Error, frodokex};

/// The length of a public key of ML-DSA-65.
pub(crate) const VERIFYING_KEY_LEN: usize = 1952;
/// The length of a signature of ML-DSA-65.
pub(crate) const SIGNATURE_LEN: usize = 3309;

/// The ML-DSA and ML-KEM keys that are derived from a Swoosh key's seed. They are wiped on drop.
///
/// The first offer or hello costs a Swoosh signature, which certifies the two keys, and later ones use it again.
pub struct Identity<'a> {
    pub(crate) key: &'a SecretKey,
    pub(crate) kem: DecapsulationKey768,
    signing: PqdsaKeyPair,
    certificate: OnceLock<Vec<u8>>,
}

/// The names and public identity keys that a party claims.
#[derive(Clone)]
pub(crate) struct Party {
    pub(crate) id: Id,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) verifying_key: Vec<u8>,
    pub(crate) kem: EncapsulationKey768,
}

/// The public half of a prekey.
#[derive(Clone)]
pub(crate) struct SignedPrekey {
    /// The key of the split KEM, FrodoKEX+.
    pub(crate) split: frodokex::PublicKey,
    /// The one-time ML-KEM key. A receiver's prekey has one, and a sender's has none.
    pub(crate) kem: Option<EncapsulationKey768>,
    pub(crate) signature: Vec<u8>,
}

/// A prekey with all that ties it to a Swoosh key. It names no peer, so it shows nobody who talked to whom.
#[derive(Clone)]
pub(crate) struct Bundle {
    pub(crate) party: Party,
    /// The Swoosh key's signature on the party's identity keys.
    pub(crate) certificate: Vec<u8>,
    pub(crate) prekey: SignedPrekey,
}

impl<'a> Identity<'a> {
    /// Derives the identity of `key`, which is always the same.
    pub fn new(key: &'a SecretKey) -> Self {
        scrubbing_stack(|| {
            let seeds = kwaay_identity_seeds(key);
            let signing = PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, &seeds[..32]).expect("any 32 bytes are a seed");
            let kem = DecapsulationKey768::new_from_slice(&seeds[32..]).expect("any 64 bytes are a seed");
            Self { key, kem, signing, certificate: OnceLock::new() }
        })
    }

    /// Returns the public part of the identity.
    pub(crate) fn party(&self) -> Party {
        Party {
            id: self.key.id().clone(),
            fingerprint: self.key.fingerprint(),
            verifying_key: self.signing.public_key().as_ref().into(),
            kem: self.kem.encapsulation_key().clone(),
        }
    }

    /// Signs the public keys of a prekey, and bundles them with the identity's certificate.
    pub(crate) fn sign(&self, split: frodokex::PublicKey, kem: Option<EncapsulationKey768>) -> Result<Bundle, Error> {
        let party = self.party();
        let entropy = Entropy::random().map_err(|_| Error::Randomness)?;
        let certificate = self.certificate.get_or_init(|| self.key.sign_with(&party.certified_message(), &entropy));
        let mut prekey = SignedPrekey { split, kem, signature: vec![0; SIGNATURE_LEN] };
        // Hedged signing draws random bytes, and nothing else in it can fail.
        self.signing.sign(&prekey.signed_message(&party), &mut prekey.signature).map_err(|_| Error::Randomness)?;
        Ok(Bundle { party, certificate: certificate.clone(), prekey })
    }
}

impl fmt::Debug for Identity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("key", self.key).finish_non_exhaustive()
    }
}

impl Bundle {
    /// Whether both signatures hold. It is an error if the bundle does not even claim to be from `author`.
    pub(crate) fn is_signed_by(&self, author: &PublicKey) -> Result<bool, Error> {
        let Self { party, certificate, prekey } = self;
        if (&party.id, party.fingerprint) != (author.id(), author.fingerprint()) {
            return Err(Error::OtherAuthor { id: party.id.clone(), fingerprint: party.fingerprint });
        }
        let verifying_key = UnparsedPublicKey::new(&ML_DSA_65, &party.verifying_key);
        if verifying_key.verify(&prekey.signed_message(party), &prekey.signature).is_err() {
            return Ok(false);
        }
        Ok(author.verify_signature(&party.certified_message(), certificate).is_ok())
    }
}

impl Party {
    /// Returns the two identity keys end to end. They have fixed lengths.
    pub(crate) fn keys(&self) -> Vec<u8> {
        [&self.verifying_key[..], &self.kem.to_bytes()].concat()
    }

    /// Returns the message that the certificate signs.
    fn certified_message(&self) -> Vec<u8> {
        [b"kwaay identity\0", &self.keys()[..]].concat()
    }
}

impl SignedPrekey {
    /// Returns the public keys end to end. They have fixed lengths.
    pub(crate) fn keys(&self) -> Vec<u8> {
        self.split.as_bytes().iter().copied().chain(self.kem.iter().flat_map(KeyExport::to_bytes)).collect()
    }

    /// Returns the message that the prekey's signature signs.
    fn signed_message(&self, party: &Party) -> Vec<u8> {
        let role: &[u8] = if self.kem.is_some() { b"receiver\0" } else { b"sender\0" };
        [b"swoosh-v1 kwaay prekey\0", role, party.fingerprint.as_bytes(), &self.keys()].concat()
    }
}
