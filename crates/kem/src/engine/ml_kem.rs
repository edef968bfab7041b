//! ML-KEM, from RustCrypto's `ml-kem`.

#![allow(
    deprecated,
    reason = "the library prefers seeds, but the secret key that FIPS 203 defines is the expanded one"
)]

use std::marker::PhantomData;

use hybrid_array::Array;
use hybrid_array::typenum::Unsigned;
use kem::{Decapsulate, Decapsulator, Encapsulate, Generate, Kem, KeyExport, KeyInit, KeySizeUser, TryKeyInit};
use ml_kem::ExpandedKeyEncoding;
use rand_core::CryptoRng;
use swoosh_base::Wiped;

use super::{CHECKED, Engine, Properties};
use crate::Kind;

pub(crate) struct MlKem<K>(PhantomData<fn() -> K>);

impl<K: Kem<DecapsulationKey: ExpandedKeyEncoding>> MlKem<K> {
    pub(crate) const NEW: Self = Self(PhantomData);

    /// Decodes a secret key, with the hash check of FIPS 203, section 7.3.
    fn secret_key(bytes: &[u8]) -> Option<K::DecapsulationKey> {
        K::DecapsulationKey::from_expanded_bytes(Array::slice_as_array(bytes)?).ok()
    }
}

impl<K: Kem<DecapsulationKey: Decapsulate + ExpandedKeyEncoding + KeyInit>> Engine for MlKem<K> {
    fn properties(&self) -> Properties {
        Properties {
            family: "module LWE",
            release: "fips-203",
            secret_key_len: <K::DecapsulationKey as ExpandedKeyEncoding>::EncodedSize::USIZE,
            public_key_len: K::EncapsulationKey::key_size(),
            ciphertext_len: K::CiphertextSize::USIZE,
            shared_secret_len: K::SharedKeySize::USIZE,
        }
    }

    fn generate(&self, rng: &mut dyn CryptoRng) -> (Wiped<u8>, Vec<u8>) {
        let key = K::DecapsulationKey::generate_from_rng(rng);
        (Wiped::copy_of(&key.to_expanded_bytes()), key.encapsulation_key().to_bytes().to_vec())
    }

    fn encapsulate(&self, public: &[u8], rng: &mut dyn CryptoRng) -> (Vec<u8>, Wiped<u8>) {
        let key = K::EncapsulationKey::new_from_slice(public).expect(CHECKED);
        let (ciphertext, secret) = key.encapsulate_with_rng(rng);
        (ciphertext.to_vec(), Wiped::copy_of(&secret))
    }

    fn decapsulate(&self, secret: &[u8], ciphertext: &[u8]) -> Wiped<u8> {
        let key = Self::secret_key(secret).expect(CHECKED);
        Wiped::copy_of(&key.decapsulate_slice(ciphertext).expect(CHECKED))
    }

    fn is_valid(&self, kind: Kind, bytes: &[u8]) -> bool {
        match kind {
            Kind::SecretKey => Self::secret_key(bytes).is_some(),
            // The modulus check of section 7.2.
            Kind::PublicKey => K::EncapsulationKey::new_from_slice(bytes).is_ok(),
            Kind::Ciphertext => true,
        }
    }

    fn expand_seed(&self, bytes: &[u8]) -> Option<Wiped<u8>> {
        let key = <K::DecapsulationKey as KeyInit>::new_from_slice(bytes).ok()?;
        Some(Wiped::copy_of(&key.to_expanded_bytes()))
    }
}
