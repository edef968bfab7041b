//! The kernels that the engine is written over, and the choice between their implementations.

mod choice;
mod lanes;
mod per_backend;
mod portable;
mod portable_primes;
mod prime_kernels;
#[cfg(test)]
mod prime_tests;
mod roots;
#[cfg(test)]
mod tests;
mod words;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
mod x86_primes;

use bytemuck::Pod;

pub(crate) use choice::with_kernels;
use lanes::KeccakLanes;
pub(crate) use per_backend::PerBackend;
pub(crate) use portable::Portable;
pub(crate) use prime_kernels::{LimbPair, PrimeKernels, Roots, VECTOR_WORDS};

use crate::Backend;
use crate::field::VALUE_BYTES;

/// The number of coefficients in an element of the paper's ring.
pub(crate) const DEGREE: usize = 256;
/// The length of such an element in a file.
pub(crate) const ELEMENT_BYTES: usize = DEGREE * VALUE_BYTES;

/// How many Keccak states are permuted together.
pub(crate) const KECCAK_LANES: usize = 8;
/// Several Keccak states, word by word: `states[i][lane]` is word i of one state.
pub(crate) type KeccakStates = [[u64; KECCAK_LANES]; 25];

/// Operations on whole polynomials of the paper's ring and on whole batches of hashes. All run in constant time, and all
/// backends give the same bytes.
pub(crate) trait Kernels: PrimeKernels + Send + Sync + 'static {
    /// The backend that these kernels belong to.
    const BACKEND: Backend;

    /// 256 values modulo q, in the backend's own limbs and not necessarily reduced. All-zero bytes are zero.
    type Poly: Pod + Send + Sync;

    /// Reads 256 values, ignoring the top two bits of each.
    fn unpack(self, out: &mut Self::Poly, bytes: &[u8; ELEMENT_BYTES]);

    /// Writes the representatives below q.
    fn pack(self, bytes: &mut [u8; ELEMENT_BYTES], poly: &Self::Poly);

    /// Takes small signed integers modulo q.
    fn lift(self, out: &mut Self::Poly, values: &[i8; DEGREE]);

    /// Adds `other` to `sum`.
    fn add(self, sum: &mut Self::Poly, other: &Self::Poly);

    /// Subtracts `other` from `difference`.
    fn subtract(self, difference: &mut Self::Poly, other: &Self::Poly);

    /// Turns coefficients into NTT entries: 128 slots, each a polynomial modulo X² − γ.
    fn ntt(self, poly: &mut Self::Poly);

    /// Turns NTT entries into coefficients.
    fn inverse_ntt(self, poly: &mut Self::Poly);

    /// Adds the products of at most 64 pairs to `sum`, all in NTT form.
    fn inner_product(self, sum: &mut Self::Poly, terms: &[(&Self::Poly, &Self::Poly)]);

    /// Adds (a₀ + b₁)·(a₁ + b₀) to `sum` for each two consecutive terms (a₀, b₀) and (a₁, b₁), of at most 64.
    fn paired_product(self, sum: &mut Self::Poly, terms: &[(&Self::Poly, &Self::Poly)]);

    /// Returns fresh Keccak states, with which to hash many messages at once.
    fn lanes(self) -> KeccakLanes<Self> {
        KeccakLanes::new(self)
    }

    /// Applies Keccak-f\[1600\] to every state.
    fn keccak_f(self, states: &mut KeccakStates);

    /// XORs `len` bytes, at most the rate, from `messages[lane·stride..]` into the start of each state.
    fn absorb(self, states: &mut KeccakStates, messages: &[u8], stride: usize, len: usize) {
        portable::absorb(states, messages, stride, len);
    }

    /// Copies the first `len` bytes, at most the rate, of each state to `outputs[lane·stride..]`.
    fn squeeze(self, states: &KeccakStates, outputs: &mut [u8], stride: usize, len: usize) {
        portable::squeeze(states, outputs, stride, len);
    }
}
