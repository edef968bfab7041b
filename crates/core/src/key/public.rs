//! Public keys, before and after their proof has verified.

use std::fmt;
use std::sync::Arc;

use crate::backend::{Kernels, with_kernels};
use crate::lattice::{self, Half, PublicHalf};
use crate::proof::{self, Purpose};
use crate::{Error, Fingerprint, Id, KeySpec, Refusal, derive};
use swoosh_base::xof::Xof256;

static KEY_CHUNK: Xof256 = Xof256::new("key chunk");
static FINGERPRINT: Xof256 = Xof256::new("fingerprint");

/// A well-formed public key that nothing vouches for yet. [`verify`](Self::verify) it to use it.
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
            // Clamping makes every scalar a multiple of the cofactor, so any one of them exposes a low order.
            derive::x25519(&[0; 32].into(), point)?;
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
        self.parts.describe("UnprovenKey", f)
    }
}

/// A public key that is safe to derive with: its proof has verified, or it was made here. Clones are cheap.
///
/// Two keys are equal if their fingerprints are. Their proofs may differ, as each is made with fresh randomness.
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
        self.0.parts.describe("PublicKey", f)
    }
}

/// A public key without its proof.
pub(crate) struct PublicParts {
    pub(crate) spec: KeySpec,
    /// In the order of the file.
    pub(crate) halves: Vec<PublicHalf>,
    pub(crate) x25519: Option<[u8; 32]>,
    pub(crate) fingerprint: Fingerprint,
}

impl PublicParts {
    /// Takes the bytes of each half that `spec` calls for, and computes the fingerprint.
    pub(crate) fn new(spec: KeySpec, halves: Vec<Vec<u8>>, x25519: Option<[u8; 32]>) -> Self {
        let lattice = lattice::of(spec.suite());
        let chunks_in_half = lattice.half_bytes() / lattice.chunk_bytes();
        let mut hashes = vec![0; 32 * chunks_in_half * halves.len()];
        for (half, hashes) in halves.iter().zip(hashes.chunks_mut(32 * chunks_in_half)) {
            with_kernels!(|kernels| KEY_CHUNK.hash_each(kernels.lanes(), chunks_in_half, half, hashes));
        }
        let fingerprint = FINGERPRINT.hash(&[&spec.header(), x25519.as_slice().as_flattened(), &hashes]).into();

        let named = lattice.halves(spec.sides()).iter().zip(halves);
        let halves = named.map(|(&half, bytes)| PublicHalf::new(half, bytes)).collect();
        Self { spec, halves, x25519, fingerprint }
    }

    pub(crate) fn half(&self, half: Half) -> Option<&PublicHalf> {
        self.halves.iter().find(|present| present.half == half)
    }

    fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name).field("spec", &self.spec).field("fingerprint", &self.fingerprint).finish_non_exhaustive()
    }
}
