//! Public keys, before and after their proof has verified.

use std::fmt;
use std::sync::Arc;

use crate::backend::with_kernels;
use crate::material::PublicParts;
use crate::proof::{self, Purpose};
use crate::{Error, Fingerprint, Id, KeySpec, Refusal, x25519};

/// A well-formed public key whose proof has not been checked. [`verify`](Self::verify) it to use it.
#[derive(Clone)]
pub struct UnprovenKey {
    pub(crate) parts: Arc<PublicParts>,
    pub(crate) proof: Option<Arc<[u8]>>,
}

impl UnprovenKey {
    pub(crate) fn new(parts: PublicParts, proof: Option<Vec<u8>>) -> Self {
        Self { parts: Arc::new(parts), proof: proof.map(Arc::from) }
    }

    /// Checks the proof that the key was made honestly, and that its X25519 value is usable.
    ///
    /// That says nothing of *who* made it: compare the [fingerprint](Self::fingerprint) with one that you trust.
    pub fn verify(self) -> Result<PublicKey, Error> {
        let proof = self.proof().ok_or(Refusal::MissingProof)?;
        if let Some(point) = self.parts.x25519 {
            x25519::check_order(point)?;
        }
        with_kernels!(|kernels| proof::verify(kernels, &self.parts, Purpose::Key, proof)).map_err(Refusal::Proof)?;
        Ok(PublicKey(self))
    }

    /// Accepts a key that [`verify`](Self::verify) has accepted before, without the cost of doing so again.
    ///
    /// A program that keeps verified keys should also keep the fingerprint of each, where an attacker cannot change it, and
    /// pass that here. The fingerprint covers the whole key but for its proof, so a file that was damaged or swapped is
    /// refused. **Never pass the fingerprint of a key that has not verified**: see [`hazmat`](crate::hazmat) for the harm.
    ///
    /// ```
    /// use swoosh_core::{KeySpec, Suite, UnprovenKey};
    ///
    /// # let generate = |id: &str| KeySpec::new(id.parse()?).with_suite(Suite::Ring8kX25519).generate();
    /// # let file = generate("bob")?.1.to_cbor();
    /// # let another_file = generate("bob")?.1.to_cbor();
    /// let verified = UnprovenKey::from_bytes(&file)?.verify()?;
    /// let remembered = verified.fingerprint();
    ///
    /// assert_eq!(UnprovenKey::from_bytes(&file)?.previously_verified(remembered)?, verified);
    /// assert!(UnprovenKey::from_bytes(&another_file)?.previously_verified(remembered).is_err());
    /// # Ok::<(), swoosh_core::Error>(())
    /// ```
    pub fn previously_verified(self, fingerprint: Fingerprint) -> Result<PublicKey, Error> {
        if self.fingerprint() != fingerprint {
            return Err(Refusal::OtherFingerprint.into());
        }
        Ok(PublicKey(self))
    }

    /// The attached proof, if there is one.
    pub fn proof(&self) -> Option<&[u8]> {
        self.proof.as_deref()
    }

    /// The id, suite and sides.
    pub fn spec(&self) -> &KeySpec {
        &self.parts.spec
    }

    /// The name that the key claims.
    pub fn id(&self) -> &Id {
        self.spec().id()
    }

    /// The fingerprint, computed from the key itself.
    pub fn fingerprint(&self) -> Fingerprint {
        self.parts.fingerprint
    }
}

impl fmt::Debug for UnprovenKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("UnprovenKey", &self.parts, f)
    }
}

/// A public key that is safe to derive with: its proof has verified, or it was made here. Clones are cheap.
///
/// Two keys are equal if their fingerprints are. Their proofs may differ, as each is made with fresh randomness.
///
/// ```
/// use swoosh_core::{KeySpec, Suite};
///
/// let spec = KeySpec::new("alice".parse()?).with_suite(Suite::Ring8kX25519);
/// let (secret, public) = spec.generate()?;
/// let proven_again = secret.public_key()?;
///
/// assert_eq!(public, proven_again);
/// assert!(public.proof().is_some());
/// assert_ne!(public.proof(), proven_again.proof());
/// assert_ne!(public, spec.generate()?.1);
/// # Ok::<(), swoosh_core::Error>(())
/// ```
#[derive(Clone)]
pub struct PublicKey(pub(crate) UnprovenKey);

impl PublicKey {
    /// Checks a signature that this key made on `message` with [`sign_in_context`](crate::SecretKey::sign_in_context).
    pub fn verify_in_context(&self, context: &[u8], message: &[u8], signature: &[u8]) -> Result<(), Error> {
        self.verify_for(Purpose::SignatureInContext { context, message }, signature)
    }

    /// Checks a signature that this key made on `message` with [`sign`](crate::SecretKey::sign). Applications should use
    /// [`verify_in_context`](Self::verify_in_context).
    pub fn verify_signature(&self, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        self.verify_for(Purpose::Signature(message), signature)
    }

    fn verify_for(&self, purpose: Purpose<'_>, signature: &[u8]) -> Result<(), Error> {
        let verdict = with_kernels!(|kernels| proof::verify(kernels, &self.0.parts, purpose, signature));
        Ok(verdict.map_err(Refusal::Signature)?)
    }

    /// The attached proof. Only a key that did not come from [`UnprovenKey::verify`] or a secret key can lack one.
    pub fn proof(&self) -> Option<&[u8]> {
        self.0.proof()
    }

    /// The id, suite and sides.
    pub fn spec(&self) -> &KeySpec {
        self.0.spec()
    }

    /// The name that the key claims.
    pub fn id(&self) -> &Id {
        self.0.id()
    }

    /// The fingerprint, computed from the key itself.
    pub fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("PublicKey", &self.0.parts, f)
    }
}

/// Writes the `Debug` form of a public key, which leaves out its large values.
fn describe(type_name: &str, key: &PublicParts, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.debug_struct(type_name).field("spec", &key.spec).field("fingerprint", &key.fingerprint).finish_non_exhaustive()
}
