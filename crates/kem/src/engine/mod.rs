//! Each family's implementation, behind one trait over standard bytes.

mod frodo;
mod ml_kem;
mod smaug;
mod sntrup;

use std::panic::RefUnwindSafe;

use rand_core::CryptoRng;
use swoosh_base::Wiped;

pub(crate) use self::ml_kem::MlKem;
pub(crate) use self::smaug::Smaug;
pub(crate) use self::sntrup::Sntrup;
use crate::Kind;

/// The operations of one scheme, on keys and ciphertexts in its standard bytes.
///
/// Every key and ciphertext that an engine is given has its stated length and, once it is put to use, is valid.
pub(crate) trait Engine: Sync + RefUnwindSafe {
    /// Returns the scheme's family, release and sizes.
    fn properties(&self) -> Properties;

    /// Makes a key pair, and returns the secret key and the public one.
    fn generate(&self, rng: &mut dyn CryptoRng) -> (Wiped<u8>, Vec<u8>);

    /// Makes a secret for the key `public`, and returns the ciphertext and that secret.
    fn encapsulate(&self, public: &[u8], rng: &mut dyn CryptoRng) -> (Vec<u8>, Wiped<u8>);

    /// Returns the shared secret that `ciphertext` carries to the key `secret`.
    fn decapsulate(&self, secret: &[u8], ciphertext: &[u8]) -> Wiped<u8>;

    /// Whether its operations use so little stack that the cheaper wiping will do.
    fn is_shallow(&self) -> bool {
        false
    }

    /// Whether the bytes pass the checks that the standard asks for besides the length.
    fn is_valid(&self, _: Kind, _: &[u8]) -> bool {
        true
    }

    /// Returns the whole secret key, if the standard has a short form of it and `bytes`, of any length, is one.
    fn expand_seed(&self, _bytes: &[u8]) -> Option<Wiped<u8>> {
        None
    }
}

/// The fixed properties of a scheme. Lengths are in bytes.
pub(crate) struct Properties {
    pub(crate) family: &'static str,
    pub(crate) release: &'static str,
    pub(crate) secret_key_len: usize,
    pub(crate) public_key_len: usize,
    pub(crate) ciphertext_len: usize,
    pub(crate) shared_secret_len: usize,
}

/// Why an engine may expect its library to accept the bytes that it is given.
const CHECKED: &str = "keys and ciphertexts are checked when they are read";
