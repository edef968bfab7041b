//! Public keys, before and after their proof has verified.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Fingerprint, Id, KeySpec, Side};
use crate::backend::{Kernels, PerBackend, with_kernels};
use crate::proof::{self, Purpose};
use crate::ring::{Loaded, Ntt, RANK};
use crate::stream::Xof256;
use crate::{Error, Refusal, derive};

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
#[derive(Clone)]
pub struct PublicKey(pub(crate) UnprovenKey);

impl PublicKey {
    /// Checks a [signature](crate::SecretKey::sign) by this key on `message`.
    pub fn verify_signature(&self, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        let purpose = Purpose::Signature(message);
        let verdict = with_kernels!(|kernels| proof::verify(kernels, &self.0.parts, purpose, signature));
        Ok(verdict.map_err(Refusal::Signature)?)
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

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.parts.describe("PublicKey", f)
    }
}

/// A public key without its proof.
pub(crate) struct PublicParts {
    pub(crate) spec: KeySpec,
    /// One packed vector for each side, left first.
    pub(crate) halves: Vec<Vec<u8>>,
    pub(crate) x25519: Option<[u8; 32]>,
    pub(crate) fingerprint: Fingerprint,
    used_before: AtomicBool,
    loaded: [PerBackend; 2],
}

impl PublicParts {
    pub(crate) fn new(kernels: impl Kernels, spec: KeySpec, halves: Vec<Vec<u8>>, x25519: Option<[u8; 32]>) -> Self {
        let mut chunks = vec![0; 32 * RANK * halves.len()];
        for (half, chunks) in halves.iter().zip(chunks.chunks_mut(32 * RANK)) {
            KEY_CHUNK.hash_each(kernels, RANK, half, chunks);
        }
        let fingerprint = FINGERPRINT.hash(&[&spec.header(), x25519.as_slice().as_flattened(), &chunks]).into();
        Self { spec, halves, x25519, fingerprint, used_before: AtomicBool::new(false), loaded: Default::default() }
    }

    pub(crate) fn half(&self, side: Side) -> Option<&[u8]> {
        let position = self.spec.sides().each().iter().position(|&present| present == side)?;
        Some(&self.halves[position])
    }

    /// `secret` times the half of a side that the key has. The second use unpacks that half for good.
    pub(crate) fn product<K: Kernels>(&self, kernels: K, side: Side, secret: &Loaded<K>) -> Ntt<K> {
        let half = self.half(side).expect("the key has this side");
        if !self.used_before.swap(true, Ordering::Relaxed) {
            return secret.inner_product_with_packed(half);
        }
        secret
            .inner_product(self.loaded[side as usize].get_or_load(kernels, || Loaded::new(Ntt::unpack(kernels, half))))
    }

    fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name).field("spec", &self.spec).field("fingerprint", &self.fingerprint).finish_non_exhaustive()
    }
}
