//! The ring modulo one prime, Z_{q_k}\[X\]/(Xⁿ + 1). An element is a slice of n words, whose type gives its form.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::primes::{NON_RESIDUES, PRIMES};
use crate::backend::{PrimeKernels, Roots, VECTOR_WORDS};
use crate::lattice::KEY_BITS;
use crate::prime::{Factor, Prime};
use swoosh_base::Aligned;

/// A coefficient, below the prime.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Coefficient(pub(super) u32);

/// An entry of the NTT, below the prime.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Entry(pub(super) u32);

/// An entry times 2³², which is what Montgomery's multiplication divides by.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct MontgomeryEntry(u32);

/// An entry divided by n, which is what the inverse transform multiplies by.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct ScaledEntry(u32);

/// The entries that a [`MontgomeryEntry`] can multiply. The product has the same form.
pub(super) trait Multiplicand: Pod {}
impl Multiplicand for Entry {}
impl Multiplicand for ScaledEntry {}

/// The constants of the transforms for one prime and one degree.
pub(super) struct RootTable {
    prime: Prime,
    /// The root ψ^rev(t) at index t, where ψ has order 2n and rev reverses log₂ n bits.
    values: Aligned<u32>,
    /// Each root's [`Factor::quotient`].
    quotients: Aligned<u32>,
    /// 1/n.
    degree_inverse: Factor,
}

impl RootTable {
    /// Computes the table for the prime q_k.
    pub(super) fn new(kernels: impl PrimeKernels, k: usize, degree: usize) -> Self {
        let prime = PRIMES[k];
        let mut values = Aligned::zeroed(degree);
        values[0] = 1;
        // For j < m = 2^depth, rev(m + j) = rev(m) + rev(j), and ψ^rev(m) has order 4m.
        for depth in 0..degree.ilog2() {
            let step = prime.factor(prime.pow(NON_RESIDUES[k], (prime.q - 1) >> (depth + 2)));
            let (known, next) = values[..2 << depth].split_at_mut(1 << depth);
            if known.len() >= VECTOR_WORDS {
                kernels.scale(prime, next, known, step);
            } else {
                for (next, known) in next.iter_mut().zip(known) {
                    *next = prime.scale(*known, step);
                }
            }
        }

        let mut quotients = Aligned::zeroed(degree);
        kernels.vectorise(
            #[inline(always)]
            || {
                for (quotient, &value) in quotients.iter_mut().zip(values.iter()) {
                    *quotient = prime.factor(value).quotient;
                }
            },
        );
        Self { prime, values, quotients, degree_inverse: prime.inverse(degree as u32) }
    }

    pub(super) fn roots(&self) -> Roots<'_> {
        Roots { values: &self.values, quotients: &self.quotients }
    }
}

/// The operations on elements modulo one prime. All run in constant time.
#[derive(Clone, Copy)]
pub(super) struct ResidueRing<'a, K> {
    kernels: K,
    prime: Prime,
    table: &'a RootTable,
}

impl<'a, K: PrimeKernels> ResidueRing<'a, K> {
    pub(super) fn new(kernels: K, table: &'a RootTable) -> Self {
        Self { kernels, prime: table.prime, table }
    }

    /// Sets `out` to the NTT of the element with these small coefficients.
    pub(super) fn transform_noise(self, out: &mut [Entry], noise: &[i8]) {
        let Self { kernels, prime, table } = self;
        let words: &mut [u32] = cast_slice_mut(out);
        kernels.vectorise(
            #[inline(always)]
            || {
                for (word, &coefficient) in words.iter_mut().zip(noise) {
                    *word = prime.lift(coefficient.into());
                }
            },
        );
        kernels.prime_ntt(prime, words, table.roots());
    }

    /// Sets `out` to `entries` in Montgomery's form.
    pub(super) fn to_montgomery(self, out: &mut [MontgomeryEntry], entries: &[Entry]) {
        self.kernels.scale(self.prime, cast_slice_mut(out), cast_slice(entries), self.prime.two_to_the_32);
    }

    /// Sets `out` to the element whose entries are congruent to `words`, which may be any 32-bit values.
    pub(super) fn reduce_and_scale(self, out: &mut [ScaledEntry], words: &[u32]) {
        self.kernels.scale(self.prime, cast_slice_mut(out), words, self.table.degree_inverse);
    }

    /// Sets `out` to a·b.
    pub(super) fn multiply<T: Multiplicand>(self, out: &mut [T], a: &[MontgomeryEntry], b: &[T]) {
        self.kernels.montgomery_products(self.prime, cast_slice_mut(out), cast_slice(a), cast_slice(b));
    }

    /// Adds `other` to `sum`.
    pub(super) fn add(self, sum: &mut [Coefficient], other: &[Coefficient]) {
        for (sum, other) in sum.iter_mut().zip(other) {
            sum.0 = self.prime.add(sum.0, other.0);
        }
    }

    /// Writes a + b as it stands in a file.
    pub(super) fn write_sum(self, out: &mut [[u8; 4]], a: &[Entry], b: &[Entry]) {
        let prime = self.prime;
        self.kernels.vectorise(
            #[inline(always)]
            || {
                for (out, (a, b)) in out.iter_mut().zip(a.iter().zip(b)) {
                    *out = prime.add(a.0, b.0).to_le_bytes();
                }
            },
        );
    }

    /// Turns the entries of f, in place, into flip(f) = (f₀, −fₙ₋₁, …, −f₁).
    pub(super) fn flip(self, entries: &mut [ScaledEntry]) -> &[Coefficient] {
        self.kernels.flipped_inverse_ntt(self.prime, cast_slice_mut(entries), self.table.roots());
        cast_slice(entries)
    }

    /// Computes the constant coefficient of a·b, which is the mean of its entries. `b` is as it stands in a file.
    pub(super) fn constant_coefficient_of_product(self, a: &[ScaledEntry], b: &[[u8; 4]]) -> Coefficient {
        let sums = self.block_sums(cast_slice(a), b);
        let total = sums.into_iter().map(u64::from).sum();
        // `a` comes divided by n, so the total is the mean. The block sums and this reduction each divide it by 2³².
        let reduced = self.prime.montgomery_reduce(total);
        let times_2_to_the_32 = |x| self.prime.scale(x, self.prime.two_to_the_32);
        Coefficient(times_2_to_the_32(times_2_to_the_32(reduced)))
    }

    /// Sets `out` to every d-th coefficient of a·b, with d = n/256. `b` is as it stands in a file.
    ///
    /// The sum of entries di to di + d − 1 of the product is d times entry i of the 256-point NTT of those coefficients.
    /// So a transform of 256 points finds them, and none of n is needed.
    pub(super) fn spaced_coefficients_of_product(self, out: &mut [Coefficient; KEY_BITS], a: &[Entry], b: &[[u8; 4]]) {
        let Self { kernels, prime, table } = self;
        let mut sums = self.block_sums(cast_slice(a), b);
        // The entries of f(1/X) are those of f in reverse, so this cancels the flip of the inverse transform.
        sums.reverse();
        // The block sums came divided by 2³² and multiplied by d, and the transform multiplies by 256.
        // As 256·d = n, the factor 2³²/n undoes all three.
        let correction = prime.factor(prime.scale(table.degree_inverse.value, prime.two_to_the_32));
        kernels.scale(prime, cast_slice_mut(out), &sums, correction);
        kernels.flipped_inverse_ntt(prime, cast_slice_mut(out), table.roots());
    }

    /// Computes Σ `a[j]`·`b[j]`/2³² over each of 256 equal blocks.
    fn block_sums(self, a: &[u32], b: &[[u8; 4]]) -> [u32; KEY_BITS] {
        let mut sums = [0; KEY_BITS];
        match a.len() / KEY_BITS {
            32 => self.kernels.block_sums::<32>(self.prime, &mut sums, a, b),
            64 => self.kernels.block_sums::<64>(self.prime, &mut sums, a, b),
            _ => unreachable!("the degree is 8,192 or 16,384"),
        }
        sums
    }
}
