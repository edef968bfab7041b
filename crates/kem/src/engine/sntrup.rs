//! Streamlined NTRU Prime, from `sntrup`.

use std::marker::PhantomData;

use rand_core::CryptoRng;
use sntrup::{Ciphertext, DecapsulationKey, EncapsulationKey, SntrupKem, SntrupParams};
use swoosh_base::Wiped;

use super::{CHECKED, Engine, Properties};

pub(crate) struct Sntrup<P>(PhantomData<fn() -> P>);

impl<P> Sntrup<P> {
    pub(crate) const NEW: Self = Self(PhantomData);
}

impl<P: SntrupParams> Engine for Sntrup<P> {
    fn properties(&self) -> Properties {
        Properties {
            family: "NTRU",
            release: "round-3",
            secret_key_len: P::SK_BYTES,
            public_key_len: P::PK_BYTES,
            ciphertext_len: P::CT_BYTES,
            shared_secret_len: P::SS_BYTES,
        }
    }

    fn generate(&self, mut rng: &mut dyn CryptoRng) -> (Wiped<u8>, Vec<u8>) {
        let (public, secret) = SntrupKem::<P>::generate_key(&mut rng);
        (Wiped::copy_of(secret.as_ref()), public.as_ref().into())
    }

    fn encapsulate(&self, public: &[u8], mut rng: &mut dyn CryptoRng) -> (Vec<u8>, Wiped<u8>) {
        let (ciphertext, secret) = EncapsulationKey::<P>::try_from(public).expect(CHECKED).encapsulate(&mut rng);
        (ciphertext.as_ref().into(), Wiped::copy_of(secret.as_ref()))
    }

    fn decapsulate(&self, secret: &[u8], ciphertext: &[u8]) -> Wiped<u8> {
        let key = DecapsulationKey::<P>::try_from(secret).expect(CHECKED);
        Wiped::copy_of(key.decapsulate(&Ciphertext::try_from(ciphertext).expect(CHECKED)).as_ref())
    }
}
