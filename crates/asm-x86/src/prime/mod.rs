//! Kernels modulo a 31-bit prime, for both vector widths. They serve the ring suites' five primes and the proof's field.
//!
//! Every modulus q has 2³¹ − 2²⁴ < q < 2³¹ and q ≡ 1 (mod 2¹⁶). Values are below q unless a kernel says otherwise, and
//! slices hold whole vectors.

mod arithmetic;
mod combine;
mod ntt;
mod pointwise;

pub use arithmetic::Factor;
pub use combine::{LimbFactors, combine, combine_limbs};
pub use ntt::{Roots, butterflies, flipped_inverse_ntt, ntt};
pub use pointwise::{block_sums, montgomery_products, scale};
