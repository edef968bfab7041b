//! Secret keys: making them, and proving and signing with them.

use std::fmt;

use super::{PublicKey, UnprovenKey};
use crate::backend::{PerBackend, with_kernels};
use crate::lattice::{self, Half, SecretHalf};
use crate::material::{KeyMaterial, PublicParts};
use crate::proof::{self, Purpose};
use crate::{Entropy, Error, Fingerprint, Id, KeySpec, Seed};
use swoosh_base::scrubbing_stack;

impl KeySpec {
    /// Makes a new key, and its public key with the proof.
    pub fn generate(&self) -> Result<(SecretKey, PublicKey), Error> {
        Ok(self.generate_with(&Seed::random()?, &Entropy::random()?))
    }

    /// Makes a key as [`generate`](Self::generate) does, with the caller's randomness.
    ///
    /// One seed and spec always give the same key.
    pub fn generate_with(&self, seed: &Seed, entropy: &Entropy) -> (SecretKey, PublicKey) {
        let material = KeyMaterial::new(self.clone(), seed.clone());
        let public = material.proven_key(entropy);
        (SecretKey::new(material, public.fingerprint()), public)
    }

    /// Makes the secret key of `seed`, without the cost of a proof.
    pub fn secret_key(&self, seed: &Seed) -> SecretKey {
        let material = KeyMaterial::new(self.clone(), seed.clone());
        let fingerprint = material.passive_parts().fingerprint;
        SecretKey::new(material, fingerprint)
    }
}

/// A secret key. It is wiped on drop.
pub struct SecretKey {
    pub(crate) material: KeyMaterial,
    fingerprint: Fingerprint,
    /// The s of each half, once a derivation has expanded it.
    loaded: Box<[PerBackend; Half::ALL.len()]>,
}

impl SecretKey {
    pub(crate) fn new(material: KeyMaterial, fingerprint: Fingerprint) -> Self {
        Self { material, fingerprint, loaded: Default::default() }
    }

    /// Computes the public key again, with a fresh proof.
    pub fn public_key(&self) -> Result<PublicKey, Error> {
        Ok(self.public_key_with(&Entropy::random()?))
    }

    /// Computes the public key as [`public_key`](Self::public_key) does, with the caller's randomness.
    pub fn public_key_with(&self, entropy: &Entropy) -> PublicKey {
        self.material.proven_key(entropy)
    }

    /// Signs `message` for the use that `context` names, such as `b"example.org release notes"`.
    ///
    /// The signature verifies with [`PublicKey::verify_in_context`] under this context only. Whatever the two arguments
    /// are, it never passes for a key's proof, a rotation, a revocation, a session's certificate, or any other signature
    /// of [`sign`](Self::sign). It is made with the key's proof system, has 52 to 65 KB, and rests on the lattice alone, in
    /// every suite.
    ///
    /// ```
    /// use swoosh_core::{KeySpec, Suite};
    ///
    /// let (secret, public) = KeySpec::new("alice".parse()?).with_suite(Suite::Ring8kX25519).generate()?;
    /// let signature = secret.sign_in_context(b"example.org orders", b"two apples")?;
    /// public.verify_in_context(b"example.org orders", b"two apples", &signature)?;
    /// assert!(public.verify_in_context(b"example.org refunds", b"two apples", &signature).is_err());
    /// # Ok::<(), swoosh_core::Error>(())
    /// ```
    pub fn sign_in_context(&self, context: &[u8], message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.sign_in_context_with(context, message, &Entropy::random()?))
    }

    /// Signs as [`sign_in_context`](Self::sign_in_context) does, with the caller's randomness.
    pub fn sign_in_context_with(&self, context: &[u8], message: &[u8], entropy: &Entropy) -> Vec<u8> {
        let (_, signature) = self.material.prove(Purpose::SignatureInContext { context, message }, entropy);
        signature
    }

    /// Signs `message` as swoosh's own protocols do. **Applications should use
    /// [`sign_in_context`](Self::sign_in_context).**
    ///
    /// Rotations, revocations and the certificates of sessions are signatures of this kind. So whoever can choose what you
    /// sign here can revoke your key, or replace it with their own.
    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.sign_with(message, &Entropy::random()?))
    }

    /// Signs as [`sign`](Self::sign) does, with the caller's randomness.
    pub fn sign_with(&self, message: &[u8], entropy: &Entropy) -> Vec<u8> {
        let (_, signature) = self.material.prove(Purpose::Signature(message), entropy);
        signature
    }

    /// The id, suite and sides.
    pub fn spec(&self) -> &KeySpec {
        &self.material.spec
    }

    /// The owner's name.
    pub fn id(&self) -> &Id {
        self.spec().id()
    }

    /// The fingerprint of the public key.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Returns the secret of one half, in the form that a lattice derives with.
    pub(crate) fn half(&self, half: Half) -> SecretHalf<'_> {
        SecretHalf { half, noise_key: self.material.noise_key(), loaded: &self.loaded[half as usize] }
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { material, fingerprint, .. } = self;
        f.debug_struct("SecretKey")
            .field("spec", &material.spec)
            .field("fingerprint", fingerprint)
            .finish_non_exhaustive()
    }
}

impl PartialEq for SecretKey {
    fn eq(&self, other: &Self) -> bool {
        self.spec() == other.spec() && self.material.seed == other.material.seed
    }
}

impl Eq for SecretKey {}

impl KeyMaterial {
    /// Computes the public key, with its proof.
    fn proven_key(&self, entropy: &Entropy) -> PublicKey {
        let (parts, proof) = self.prove(Purpose::Key, entropy);
        PublicKey(UnprovenKey::new(parts, Some(proof)))
    }

    /// Computes the public key, and a proof for `purpose`.
    fn prove(&self, purpose: Purpose<'_>, entropy: &Entropy) -> (PublicParts, Vec<u8>) {
        lattice::of(self.spec.suite()).prepare_to_prove();
        scrubbing_stack(|| with_kernels!(|kernels| proof::prove(kernels, self, purpose, entropy)))
    }
}
