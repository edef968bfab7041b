//! Keys, ciphertexts and secrets of any scheme. Each holds its scheme's standard bytes, which have been checked.

use std::fmt;

use chacha20::ChaCha20Rng;
use rand_core::{CryptoRng, SeedableRng};
use swoosh_base::{Wiped, fill_random, scrubbing_shallow_stack, scrubbing_stack};

use crate::{Error, Kind, Scheme};

/// A secret key. It is wiped on drop.
#[derive(Debug, PartialEq, Eq)]
pub struct SecretKey {
    scheme: Scheme,
    bytes: Wiped<u8>,
}

/// A public key.
#[derive(Clone, PartialEq, Eq)]
pub struct PublicKey {
    scheme: Scheme,
    bytes: Vec<u8>,
}

/// The message that carries a shared secret to the owner of a public key.
#[derive(Clone, PartialEq, Eq)]
pub struct Ciphertext {
    scheme: Scheme,
    bytes: Vec<u8>,
}

/// The secret that sender and receiver both get. It is wiped on drop, and compares in constant time.
#[derive(Debug, PartialEq, Eq)]
pub struct SharedSecret(Wiped<u8>);

impl Scheme {
    /// Makes a new key pair.
    pub fn generate(self) -> Result<(SecretKey, PublicKey), Error> {
        self.scrubbing(|| Ok(self.generate_unscrubbed(&mut system_rng()?)))
    }

    /// Makes a key pair as [`generate`](Self::generate) does, with randomness from any generator of [`rand_core`].
    ///
    /// ```
    /// use chacha20::ChaCha20Rng;
    /// use swoosh_kem::Scheme;
    /// use swoosh_kem::rand_core::SeedableRng;
    ///
    /// // Generators with fixed seeds are for tests.
    /// let generate = |seed| Scheme::SMAUG_T192.generate_with(&mut ChaCha20Rng::from_seed(seed));
    /// assert_eq!(generate([1; 32]), generate([1; 32]));
    /// assert_ne!(generate([1; 32]), generate([2; 32]));
    /// ```
    pub fn generate_with(self, mut rng: &mut (impl CryptoRng + ?Sized)) -> (SecretKey, PublicKey) {
        self.scrubbing(|| self.generate_unscrubbed(&mut rng))
    }

    fn generate_unscrubbed(self, rng: &mut dyn CryptoRng) -> (SecretKey, PublicKey) {
        let (secret, public) = self.engine.generate(rng);
        (SecretKey { scheme: self, bytes: secret }, PublicKey { scheme: self, bytes: public })
    }

    /// Runs `operation`, and then wipes as much of the stack as this scheme uses.
    fn scrubbing<T>(self, operation: impl FnOnce() -> T) -> T {
        if self.engine.is_shallow() { scrubbing_shallow_stack(operation) } else { scrubbing_stack(operation) }
    }

    /// Checks the length of `bytes`, and whatever else the scheme's standard asks for.
    fn check(self, kind: Kind, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() != self.len_of(kind) {
            return Err(Error::Length { scheme: self, kind, found: bytes.len() });
        }
        if self.engine.is_valid(kind, bytes) { Ok(()) } else { Err(Error::Invalid { scheme: self, kind }) }
    }
}

impl SecretKey {
    /// Reads the scheme's standard bytes. For ML-KEM that is the decapsulation key of FIPS 203, or its seed of 64 bytes.
    pub fn from_raw(scheme: Scheme, bytes: &[u8]) -> Result<Self, Error> {
        scheme.scrubbing(|| {
            let bytes = scheme.engine.expand_seed(bytes).unwrap_or_else(|| Wiped::copy_of(bytes));
            scheme.check(Kind::SecretKey, &bytes)?;
            Ok(Self { scheme, bytes })
        })
    }

    /// Recovers the sender's secret from `ciphertext`.
    ///
    /// If the ciphertext was altered or is for another key of the same scheme, the result is an unrelated secret and no
    /// error.
    pub fn decapsulate(&self, ciphertext: &Ciphertext) -> Result<SharedSecret, Error> {
        if ciphertext.scheme != self.scheme {
            return Err(Error::OtherScheme { key: self.scheme, ciphertext: ciphertext.scheme });
        }
        let secret = self.scheme.scrubbing(|| self.scheme.engine.decapsulate(&self.bytes, &ciphertext.bytes));
        Ok(SharedSecret(secret))
    }
}

impl PublicKey {
    /// Reads the scheme's standard bytes.
    pub fn from_raw(scheme: Scheme, bytes: &[u8]) -> Result<Self, Error> {
        scheme.check(Kind::PublicKey, bytes)?;
        Ok(Self { scheme, bytes: bytes.into() })
    }

    /// Makes a fresh secret, and the ciphertext that carries it to this key's owner.
    pub fn encapsulate(&self) -> Result<(Ciphertext, SharedSecret), Error> {
        self.scheme.scrubbing(|| Ok(self.encapsulate_unscrubbed(&mut system_rng()?)))
    }

    /// Encapsulates as [`encapsulate`](Self::encapsulate) does, with randomness from any generator of [`rand_core`].
    pub fn encapsulate_with(&self, mut rng: &mut (impl CryptoRng + ?Sized)) -> (Ciphertext, SharedSecret) {
        self.scheme.scrubbing(|| self.encapsulate_unscrubbed(&mut rng))
    }

    fn encapsulate_unscrubbed(&self, rng: &mut dyn CryptoRng) -> (Ciphertext, SharedSecret) {
        let (bytes, secret) = self.scheme.engine.encapsulate(&self.bytes, rng);
        (Ciphertext { scheme: self.scheme, bytes }, SharedSecret(secret))
    }
}

impl Ciphertext {
    /// Reads the scheme's standard bytes.
    pub fn from_raw(scheme: Scheme, bytes: &[u8]) -> Result<Self, Error> {
        scheme.check(Kind::Ciphertext, bytes)?;
        Ok(Self { scheme, bytes: bytes.into() })
    }
}

impl SharedSecret {
    /// The secret itself.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

macro_rules! accessors {
    ($($name:ident),*) => {$(
        impl $name {
            /// The scheme that it belongs to.
            pub fn scheme(&self) -> Scheme {
                self.scheme
            }

            /// The scheme's standard bytes, which name neither the scheme nor its release.
            pub fn as_raw(&self) -> &[u8] {
                &self.bytes
            }
        }
    )*};
}

accessors!(SecretKey, PublicKey, Ciphertext);

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicKey").field("scheme", &self.scheme).finish_non_exhaustive()
    }
}

impl fmt::Debug for Ciphertext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ciphertext").field("scheme", &self.scheme).finish_non_exhaustive()
    }
}

/// Returns a generator that is seeded by the operating system.
///
/// The libraries take a generator that cannot fail, so the system's, which can, only seeds one.
fn system_rng() -> Result<ChaCha20Rng, Error> {
    let mut seed = [0; 32];
    fill_random(&mut seed).map_err(|_| Error::Randomness)?;
    Ok(ChaCha20Rng::from_seed(seed))
}
