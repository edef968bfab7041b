//! FrodoKEM with its salt, as in ISO/IEC 18033-2, from `frodo-kem-rs`. Without the salt a key could serve only a few times.

use frodo_kem_rs::Algorithm;
use rand_core::CryptoRng;
use swoosh_base::Wiped;
use zeroize::Zeroize;

use super::{CHECKED, Engine, Properties};

impl Engine for Algorithm {
    fn properties(&self) -> Properties {
        let parameters = self.params();
        Properties {
            family: "plain LWE",
            release: "iso-18033-2",
            secret_key_len: parameters.decryption_key_length,
            public_key_len: parameters.encryption_key_length,
            ciphertext_len: parameters.ciphertext_length,
            shared_secret_len: parameters.shared_secret_length,
        }
    }

    fn generate(&self, rng: &mut dyn CryptoRng) -> (Wiped<u8>, Vec<u8>) {
        let (public, secret) = self.generate_keypair(rng);
        (Wiped::copy_of(secret.value()), public.value().into())
    }

    fn encapsulate(&self, public: &[u8], rng: &mut dyn CryptoRng) -> (Vec<u8>, Wiped<u8>) {
        let public = self.encryption_key_from_bytes(public).expect(CHECKED);
        let (ciphertext, secret) = public.encapsulate_with_rng(rng).expect(CHECKED);
        (ciphertext.value().into(), Wiped::copy_of(secret.value()))
    }

    fn decapsulate(&self, secret: &[u8], ciphertext: &[u8]) -> Wiped<u8> {
        let key = self.decryption_key_from_bytes(secret).expect(CHECKED);
        let ciphertext = self.ciphertext_from_bytes(ciphertext).expect(CHECKED);
        let (secret, mut message) = Algorithm::decapsulate(self, &key, &ciphertext).expect(CHECKED);
        message.zeroize();
        Wiped::copy_of(secret.value())
    }
}
