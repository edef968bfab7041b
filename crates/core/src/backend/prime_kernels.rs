//! The kernels modulo a 31-bit prime.

use crate::prime::{Factor, Prime};
use crate::small_field::Fp;

/// The number of 32-bit values in the widest vector. The kernels take slices whose lengths are multiples of it.
pub(crate) const VECTOR_WORDS: usize = 16;

/// Two signed limbs that stand at the same place in two consecutive equations.
pub(crate) type LimbPair = [i16; 2];
/// The number of limb pairs in one line of [`PrimeKernels::combine_limbs`].
pub(crate) const LIMB_LINE: usize = 128;

/// The roots of a number-theoretic transform: root t is ψ^rev(t). The table for 2n values starts with that for n.
#[derive(Clone, Copy)]
pub(crate) struct Roots<'a> {
    /// Each root's [`Factor::value`].
    pub(crate) values: &'a [u32],
    /// Each root's [`Factor::quotient`].
    pub(crate) quotients: &'a [u32],
}

/// Operations on whole slices modulo a prime. All run in constant time. Values are below the prime unless a kernel says
/// otherwise.
pub(crate) trait PrimeKernels: Copy {
    /// Runs plain Rust that the compiler may vectorise with this backend's instructions. Only code that is inlined gains
    /// them, so mark the closure and all that it calls `#[inline(always)]`.
    fn vectorise<T>(self, body: impl FnOnce() -> T) -> T;

    /// Sets `out[i]` to `input[i]`·`factor`, for any 32-bit inputs.
    fn scale(self, prime: Prime, out: &mut [u32], input: &[u32], factor: Factor);

    /// Sets `out[i]` to `a[i]`·`b[i]`/2³².
    fn montgomery_products(self, prime: Prime, out: &mut [u32], a: &[u32], b: &[u32]);

    /// Sets `out[i]` to Σ `a[j]`·`b[j]`/2³², over the i-th block of `BLOCK` places j. `BLOCK` is 32 or 64, and `b` holds
    /// little-endian words.
    fn block_sums<const BLOCK: usize>(self, prime: Prime, out: &mut [u32], a: &[u32], b: &[[u8; 4]]);

    /// Sets each pair (low, high) to (low + twiddle·high, low − twiddle·high).
    fn butterflies(self, prime: Prime, low: &mut [u32], high: &mut [u32], twiddle: Factor);

    /// Turns the n coefficients of f into its entries f(ψ^(2·rev(i) + 1)), for n a power of two from 128 on.
    fn prime_ntt(self, prime: Prime, values: &mut [u32], roots: Roots<'_>);

    /// Turns the n entries of f into n times the coefficients of f(1/X), which are (f₀, −fₙ₋₁, …, −f₁).
    fn flipped_inverse_ntt(self, prime: Prime, values: &mut [u32], roots: Roots<'_>);

    /// Sets `out[i]` to Σₖ `factors[k]`·`lines[k·stride + i]`, in the proof's field.
    fn combine(self, out: &mut [Fp], lines: &[Fp], stride: usize, factors: &[Fp]);

    /// The factors of [`combine_limbs`](Self::combine_limbs), in the form in which this backend multiplies by them.
    type LimbFactors;

    /// Prepares a factor for each limb of at most 31 lines.
    fn limb_factors(self, factors: &[[Fp; 2]]) -> Self::LimbFactors;

    /// Sets `out[i]` to Σₖ,ₕ `factors[k][h]`·`lines[k][i][h]`, in the proof's field. There are as many lines as factors.
    fn combine_limbs(self, out: &mut [Fp; LIMB_LINE], lines: &[[LimbPair; LIMB_LINE]], factors: &Self::LimbFactors);
}
