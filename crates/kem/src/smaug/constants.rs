//! The numbers that make up a parameter set.

use hybrid_array::ArraySize;

/// The numbers of one parameter set. It cannot be named outside this crate, which seals
/// [`ParameterSet`](super::ParameterSet).
#[allow(unreachable_pub)]
pub trait Constants {
    /// k, the number of polynomials in a vector.
    const RANK: usize;
    /// ℓq, the bits of a coefficient of the public key.
    const LOG_Q: usize;
    /// ℓp, the bits of a coefficient of c1, the first part of a ciphertext.
    const LOG_P: usize;
    /// ℓp′, the bits of a coefficient of c2, the second part.
    const LOG_P_PRIME: usize;
    /// h, the number of non-zero coefficients in each secret polynomial.
    const WEIGHT: usize;
    /// η, the number of random bits behind each coefficient of r.
    const ETA: usize;
    /// The length of the message μ, in bytes.
    type MessageSize: ArraySize;
    /// The length of a public key: 32 + 32·k·ℓq bytes.
    type PublicKeySize: ArraySize;
    /// The length of a secret key: 64·k + 32 bytes, and the public key.
    type SecretKeySize: ArraySize;
}
