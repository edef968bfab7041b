//! The four parameter sets.

use hybrid_array::sizes::{U32, U608, U672, U832, U992, U1088, U1312, U1376, U1440, U1728};
use hybrid_array::typenum::U16;
use kem::Kem;

use super::constants::Constants;
use super::{DecapsulationKey, EncapsulationKey, ParameterSet};

macro_rules! parameter_sets {
    ($($(#[$doc:meta])* $name:ident: $k:literal, $log_q:literal, $log_p:literal, $log_p_prime:literal, $h:literal,
       $eta:literal, $message:ty, $public:ty, $ciphertext:ty, $secret:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name;

        impl ParameterSet for $name {}

        impl Constants for $name {
            const RANK: usize = $k;
            const LOG_Q: usize = $log_q;
            const LOG_P: usize = $log_p;
            const LOG_P_PRIME: usize = $log_p_prime;
            const WEIGHT: usize = $h;
            const ETA: usize = $eta;
            type MessageSize = $message;
            type PublicKeySize = $public;
            type SecretKeySize = $secret;
        }

        impl Kem for $name {
            type DecapsulationKey = DecapsulationKey<Self>;
            type EncapsulationKey = EncapsulationKey<Self>;
            type SharedKeySize = U32;
            type CiphertextSize = $ciphertext;
        }
    )*};
}

// The columns are k, ℓq, ℓp, ℓp′, h and η, then the sizes of μ, the public key, the ciphertext and the secret key.
parameter_sets! {
    /// SMAUG-T128, for which its authors claim NIST category 1.
    T128: 2, 10, 8, 5, 70, 3, U32, U672, U672, U832;
    /// SMAUG-T192, for which its authors claim NIST category 3.
    T192: 3, 11, 9, 4, 88, 2, U32, U1088, U992, U1312;
    /// SMAUG-T256, for which its authors claim NIST category 5.
    T256: 4, 11, 9, 7, 87, 4, U32, U1440, U1376, U1728;
    /// TiMER: SMAUG-T128 with a shorter ciphertext. Its secrets have only 128 bits of entropy and no salt, so one of N
    /// secrets under one public key can be found in about 2¹²⁸/N trials. Prefer another set.
    Timer: 2, 10, 8, 3, 70, 3, U16, U672, U608, U832;
}
