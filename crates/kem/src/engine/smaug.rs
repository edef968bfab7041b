//! SMAUG-T, from this crate.

use hybrid_array::typenum::Unsigned;
use kem::{Decapsulate, Decapsulator, Encapsulate, Generate, KeyExport, KeySizeUser, TryKeyInit};
use rand_core::CryptoRng;
use swoosh_base::Wiped;

use super::{CHECKED, Engine, Properties};
use crate::Kind;
use crate::smaug::{DecapsulationKey, EncapsulationKey, ParameterSet};

pub(crate) struct Smaug<P>(pub(crate) P);

impl<P: ParameterSet + std::panic::RefUnwindSafe> Engine for Smaug<P> {
    fn properties(&self) -> Properties {
        Properties {
            family: "module LWE and LWR",
            release: "1.2.0",
            secret_key_len: DecapsulationKey::<P>::key_size(),
            public_key_len: EncapsulationKey::<P>::key_size(),
            ciphertext_len: P::CiphertextSize::USIZE,
            shared_secret_len: P::SharedKeySize::USIZE,
        }
    }

    fn generate(&self, rng: &mut dyn CryptoRng) -> (Wiped<u8>, Vec<u8>) {
        let key = DecapsulationKey::<P>::generate_from_rng(rng);
        (Wiped::copy_of(&key.to_bytes()), key.encapsulation_key().to_bytes().to_vec())
    }

    fn encapsulate(&self, public: &[u8], rng: &mut dyn CryptoRng) -> (Vec<u8>, Wiped<u8>) {
        let key = EncapsulationKey::<P>::new_from_slice(public).expect(CHECKED);
        let (ciphertext, secret) = key.encapsulate_with_rng(rng);
        (ciphertext.to_vec(), Wiped::copy_of(&secret))
    }

    fn decapsulate(&self, secret: &[u8], ciphertext: &[u8]) -> Wiped<u8> {
        let key = DecapsulationKey::<P>::new_from_slice(secret).expect(CHECKED);
        Wiped::copy_of(&key.decapsulate_slice(ciphertext).expect(CHECKED))
    }

    fn is_shallow(&self) -> bool {
        true
    }

    fn is_valid(&self, kind: Kind, bytes: &[u8]) -> bool {
        kind != Kind::SecretKey || DecapsulationKey::<P>::new_from_slice(bytes).is_ok()
    }
}
