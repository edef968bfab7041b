//! The keys, and the Fujisaki–Okamoto transform with implicit rejection.

use std::fmt;
use std::sync::OnceLock;

use hybrid_array::Array;
use kem::{
    Ciphertext, Decapsulate, Decapsulator, Encapsulate, Generate, InvalidKey, Key, KeyExport, KeySizeUser, SharedKey,
    TryKeyInit,
};
use rand_core::{CryptoRng, TryCryptoRng};
use sha3::{Digest, Sha3_256, Sha3_512};
use shake::{ExtendableOutput, Shake256, Update};
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use swoosh_base::{Wiped, declassified, declassify, scrubbing_shallow_stack};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::encryption::{Message, decrypt, encrypt};
use super::packing::{pack, packed_len, unpack};
use super::product::{inner_product, subtract};
use super::{ParameterSet, Poly, sampling};

/// The bits of a stored coefficient of s. It is stored as 1 − s, which is 0, 1 or 2.
const SECRET_WIDTH: usize = 2;

/// A public key, with its matrix expanded. Every string of the right length is one.
#[derive(Clone)]
pub struct EncapsulationKey<P: ParameterSet> {
    /// The encoded key: ρ ‖ b.
    bytes: Array<u8, P::PublicKeySize>,
    /// SHA3-256 of `bytes`, computed on first use.
    digest: OnceLock<[u8; 32]>,
    /// The matrix A, row by row.
    a: Vec<Poly>,
    b: Vec<Poly>,
}

/// A secret key. It is wiped on drop. Importing one checks that s is ternary and has the right weight.
pub struct DecapsulationKey<P: ParameterSet> {
    s: Wiped<Poly>,
    /// The seed d, from which the secret of a false ciphertext is made.
    rejection_seed: Wiped<u8>,
    public: EncapsulationKey<P>,
}

impl<P: ParameterSet> DecapsulationKey<P> {
    /// Makes a key from two independent, uniformly random strings. This is the specification's KeyGen.
    ///
    /// ```text
    /// σ ‖ ρ = SHA3-512(seed),    A from ρ,    s and e from σ,    b = e − A·s mod q
    /// ```
    ///
    /// Never use one seed in two parameter sets: the set enters no hash.
    pub fn from_seeds(d: &[u8; 32], seed: &[u8; 32]) -> Self {
        scrubbing_shallow_stack(|| {
            let (sigma, mut rho) = halves(Sha3_512::digest(seed).into());
            // ρ starts the public key.
            declassify(&mut rho);
            let a = sampling::matrix::<P>(&rho);
            let s = sampling::secret::<P>(&sigma);
            let e = sampling::error::<P>(&sigma);

            let mut bytes = Array::<u8, P::PublicKeySize>::default();
            bytes[..32].copy_from_slice(&rho);
            let packed = bytes[32..].chunks_exact_mut(packed_len(P::LOG_Q));
            for ((row, e), packed) in a.chunks_exact(P::RANK).zip(e.iter()).zip(packed) {
                pack(P::LOG_Q, &subtract(e, &inner_product(row, &s)), packed);
            }
            // b mod q is the rest of it. The bits above are not public, so b is unpacked from these bytes.
            declassify(&mut bytes);
            Self { s, rejection_seed: Wiped::copy_of(d), public: EncapsulationKey::with_matrix(bytes, a) }
        })
    }
}

impl<P: ParameterSet> EncapsulationKey<P> {
    /// Makes the key from its bytes and the matrix that they stand for.
    fn with_matrix(bytes: Array<u8, P::PublicKeySize>, a: Vec<Poly>) -> Self {
        let b = bytes[32..].chunks_exact(packed_len(P::LOG_Q)).map(|packed| unpack(P::LOG_Q, packed)).collect();
        Self { digest: OnceLock::new(), bytes, a, b }
    }

    fn from_array(bytes: Array<u8, P::PublicKeySize>) -> Self {
        let a = sampling::matrix::<P>(bytes.first_chunk().expect("a key starts with ρ"));
        Self::with_matrix(bytes, a)
    }

    /// Returns the ciphertext and the shared secret K for a given μ. This is the specification's Encaps.
    ///
    /// ```text
    /// τ ‖ K = SHAKE256(μ ‖ SHA3-256(pk), 64),    ct = Encrypt(pk, μ, τ)
    /// ```
    ///
    /// Decapsulating uses it too, so the ciphertext may be secret.
    pub(super) fn encapsulate_message(&self, message: &Message<P>) -> (Ciphertext<P>, [u8; 32]) {
        let digest = self.digest.get_or_init(|| Sha3_256::digest(&self.bytes).into());
        let (tau, key) = hash_to_pair(message, digest);
        (encrypt::<P>(&self.a, &self.b, message, &tau), key)
    }
}

impl<P: ParameterSet> Encapsulate for EncapsulationKey<P> {
    type Kem = P;

    fn encapsulate_with_rng<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> (Ciphertext<P>, SharedKey<P>) {
        scrubbing_shallow_stack(|| {
            let mut message = Message::<P>::default();
            rng.fill_bytes(&mut message);
            let (mut ciphertext, key) = self.encapsulate_message(&message);
            // It is about to be sent.
            declassify(&mut ciphertext);
            (ciphertext, key.into())
        })
    }
}

impl<P: ParameterSet> Decapsulate for DecapsulationKey<P> {
    fn decapsulate(&self, ciphertext: &Ciphertext<P>) -> SharedKey<P> {
        scrubbing_shallow_stack(|| {
            // An honest ciphertext is the one that its own message encrypts to.
            let message = decrypt::<P>(&self.s, ciphertext);
            let (expected, key) = self.public.encapsulate_message(&message);
            // Any other gets K_rej = SHAKE256(d ‖ SHA3-256(ct), 64)[32:].
            let (_, rejection) = hash_to_pair(&self.rejection_seed, &Sha3_256::digest(ciphertext).into());
            // One comparison at the end: `ct_eq` on slices puts a barrier after every byte.
            let difference = expected.iter().zip(ciphertext).fold(0, |bits, (a, b)| bits | (a ^ b));
            let is_honest = difference.ct_eq(&0);
            Array::from_fn(|i| u8::conditional_select(&rejection[i], &key[i], is_honest))
        })
    }
}

impl<P: ParameterSet> Decapsulator for DecapsulationKey<P> {
    type Kem = P;

    fn encapsulation_key(&self) -> &EncapsulationKey<P> {
        &self.public
    }
}

impl<P: ParameterSet> Generate for DecapsulationKey<P> {
    fn try_generate_from_rng<R: TryCryptoRng + ?Sized>(rng: &mut R) -> Result<Self, R::Error> {
        // Two requests, in the order of the known-answer files.
        let mut seeds = Zeroizing::new([[0; 32]; 2]);
        let [d, seed] = &mut *seeds;
        rng.try_fill_bytes(d)?;
        rng.try_fill_bytes(seed)?;
        Ok(Self::from_seeds(d, seed))
    }
}

impl<P: ParameterSet> KeySizeUser for EncapsulationKey<P> {
    type KeySize = P::PublicKeySize;
}

impl<P: ParameterSet> TryKeyInit for EncapsulationKey<P> {
    fn new(key: &Key<Self>) -> Result<Self, InvalidKey> {
        Ok(Self::from_array(key.clone()))
    }
}

impl<P: ParameterSet> KeyExport for EncapsulationKey<P> {
    fn to_bytes(&self) -> Key<Self> {
        self.bytes.clone()
    }
}

impl<P: ParameterSet> KeySizeUser for DecapsulationKey<P> {
    type KeySize = P::SecretKeySize;
}

impl<P: ParameterSet> TryKeyInit for DecapsulationKey<P> {
    fn new(key: &Key<Self>) -> Result<Self, InvalidKey> {
        scrubbing_shallow_stack(|| {
            let (packed, rest) = key.split_at(P::RANK * packed_len(SECRET_WIDTH));
            let (d, public) = rest.split_at(32);
            let mut s = Wiped::<Poly>::zeroed(P::RANK);
            let mut is_valid = Choice::from(1);
            for (poly, packed) in s.iter_mut().zip(packed.chunks_exact(packed_len(SECRET_WIDTH))) {
                let codes = unpack(SECRET_WIDTH, packed);
                // The code 3 stands for no coefficient. The even codes, 0 and 2, stand for +1 and −1.
                let any_three = codes.iter().fold(0, |any, code| any | code & code >> 1);
                let weight = codes.iter().fold(0u16, |weight, code| weight.wrapping_add(!code & 1));
                is_valid &= any_three.ct_eq(&0) & weight.ct_eq(&(P::WEIGHT as u16));
                *poly = codes.map(|code| 1u16.wrapping_sub(code));
            }
            // Whether a key is well formed is no secret.
            if declassified(is_valid.unwrap_u8()) == 0 {
                return Err(InvalidKey);
            }
            let public = EncapsulationKey::new_from_slice(public)?;
            Ok(Self { s, rejection_seed: Wiped::copy_of(d), public })
        })
    }
}

impl<P: ParameterSet> KeyExport for DecapsulationKey<P> {
    fn to_bytes(&self) -> Key<Self> {
        scrubbing_shallow_stack(|| {
            let mut key = Key::<Self>::default();
            let (packed, rest) = key.split_at_mut(P::RANK * packed_len(SECRET_WIDTH));
            for (poly, packed) in self.s.iter().zip(packed.chunks_exact_mut(packed_len(SECRET_WIDTH))) {
                pack(SECRET_WIDTH, &poly.map(|s| 1u16.wrapping_sub(s)), packed);
            }
            rest[..32].copy_from_slice(&self.rejection_seed);
            rest[32..].copy_from_slice(&self.public.bytes);
            key
        })
    }
}

impl<P: ParameterSet> ZeroizeOnDrop for DecapsulationKey<P> {}

impl<P: ParameterSet> PartialEq for EncapsulationKey<P> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl<P: ParameterSet> Eq for EncapsulationKey<P> {}

impl<P: ParameterSet> fmt::Debug for EncapsulationKey<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EncapsulationKey").field(&P::default()).finish_non_exhaustive()
    }
}

impl<P: ParameterSet> fmt::Debug for DecapsulationKey<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DecapsulationKey").field(&P::default()).finish_non_exhaustive()
    }
}

/// Returns the two halves of SHAKE256(`secret` ‖ `digest`, 64).
fn hash_to_pair(secret: &[u8], digest: &[u8; 32]) -> ([u8; 32], [u8; 32]) {
    let mut both = [0; 64];
    Shake256::default().chain(secret).chain(digest).finalize_xof_into(&mut both);
    halves(both)
}

fn halves(both: [u8; 64]) -> ([u8; 32], [u8; 32]) {
    (*both.first_chunk().expect("32 < 64"), *both.last_chunk().expect("32 < 64"))
}
