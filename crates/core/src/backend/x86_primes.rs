//! The kernels modulo a 31-bit prime from `swoosh-asm-x86`, which has them once for both of its backends.

use bytemuck::{cast_mut, cast_slice, cast_slice_mut};
use swoosh_asm_x86::{Lanes, prime as kernels};

use super::prime_kernels::{LIMB_LINE, LimbPair, PrimeKernels, Roots};
use crate::prime::{Factor, Prime};
use crate::small_field::Fp;

impl<L: Lanes> PrimeKernels for L {
    #[inline(always)]
    fn vectorise<T>(self, body: impl FnOnce() -> T) -> T {
        Lanes::vectorise(self, body)
    }

    fn scale(self, prime: Prime, out: &mut [u32], input: &[u32], factor: Factor) {
        kernels::scale(self, prime.q, out, input, kernel_factor(factor));
    }

    fn montgomery_products(self, prime: Prime, out: &mut [u32], a: &[u32], b: &[u32]) {
        kernels::montgomery_products(self, prime.q, out, a, b);
    }

    fn block_sums<const BLOCK: usize>(self, prime: Prime, out: &mut [u32], a: &[u32], b: &[[u8; 4]]) {
        kernels::block_sums::<L, BLOCK>(self, prime.q, out, a, b);
    }

    fn butterflies(self, prime: Prime, low: &mut [u32], high: &mut [u32], twiddle: Factor) {
        kernels::butterflies(self, prime.q, low, high, kernel_factor(twiddle));
    }

    fn prime_ntt(self, prime: Prime, values: &mut [u32], roots: Roots<'_>) {
        kernels::ntt(self, prime.q, values, kernel_roots(roots));
    }

    fn flipped_inverse_ntt(self, prime: Prime, values: &mut [u32], roots: Roots<'_>) {
        kernels::flipped_inverse_ntt(self, prime.q, values, kernel_roots(roots));
    }

    fn combine(self, out: &mut [Fp], lines: &[Fp], stride: usize, factors: &[Fp]) {
        kernels::combine(self, cast_slice_mut(out), cast_slice(lines), stride, cast_slice(factors));
    }

    type LimbFactors = kernels::LimbFactors;

    fn limb_factors(self, factors: &[[Fp; 2]]) -> Self::LimbFactors {
        kernels::LimbFactors::new(cast_slice(factors))
    }

    fn combine_limbs(self, out: &mut [Fp; LIMB_LINE], lines: &[[LimbPair; LIMB_LINE]], factors: &Self::LimbFactors) {
        kernels::combine_limbs(self, cast_mut(out), lines, factors);
    }
}

fn kernel_factor(Factor { value, quotient }: Factor) -> kernels::Factor {
    kernels::Factor { value, quotient }
}

fn kernel_roots(Roots { values, quotients }: Roots<'_>) -> kernels::Roots<'_> {
    kernels::Roots { values, quotients }
}
