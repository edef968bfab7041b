//! The random inputs of keys and proofs.

use rand_core::CryptoRng;
use swoosh_base::{Wiped, fill_random};
use zeroize::zeroize_bytes;

use crate::error::Error;

macro_rules! random_bytes {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name(pub(crate) Wiped<u8>);

        impl $name {
            /// Draws the bytes from the operating system.
            pub fn random() -> Result<Self, Error> {
                let mut bytes = Wiped::zeroed(32);
                fill_random(&mut bytes).map_err(|_| Error::Randomness)?;
                Ok(Self(bytes))
            }

            /// Draws the bytes from the caller's generator.
            pub fn from_rng(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
                let mut bytes = Wiped::zeroed(32);
                rng.fill_bytes(&mut bytes);
                Self(bytes)
            }
        }

        impl From<[u8; 32]> for $name {
            fn from(mut bytes: [u8; 32]) -> Self {
                let secret = Self(Wiped::copy_of(&bytes));
                zeroize_bytes(&mut bytes);
                secret
            }
        }
    };
}

random_bytes! {
    /// The 32 uniformly random secret bytes from which a key is made.
    ///
    /// Every function whose name ends in `_with` takes its randomness from the caller, as a `Seed` or an [`Entropy`]. Any
    /// generator of [`rand_core`] can supply both:
    ///
    /// ```
    /// use chacha20::ChaCha20Rng;
    /// use swoosh_core::rand_core::SeedableRng;
    /// use swoosh_core::{Entropy, KeySpec, Seed, Suite};
    ///
    /// let spec = KeySpec::new("alice".parse()?).with_suite(Suite::Ring8kX25519);
    /// let generate = |mut rng: ChaCha20Rng| spec.generate_with(&Seed::from_rng(&mut rng), &Entropy::from_rng(&mut rng));
    ///
    /// // Generators with fixed seeds are for tests.
    /// let (_, public) = generate(ChaCha20Rng::from_seed([1; 32]));
    /// assert_eq!(public, generate(ChaCha20Rng::from_seed([1; 32])).1);
    /// assert_ne!(public, generate(ChaCha20Rng::from_seed([2; 32])).1);
    /// # Ok::<(), swoosh_core::Error>(())
    /// ```
    Seed
}

random_bytes! {
    /// 32 fresh random bytes for one proof or signature. If they repeat, the proof repeats, which leaks nothing unless
    /// a hardware fault strikes too.
    Entropy
}
