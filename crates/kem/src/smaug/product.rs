//! Products in Z\[x\]/(x²⁵⁶ + 1), mod 2¹⁶.
//!
//! Multiplying by a polynomial is multiplying by a Toeplitz matrix. An n×n one is kept as its diagonals: entry (i, j) is
//! `diagonals[n + i − j]`, and index 0 is unused. Halving it twice leaves nine products of size 64 in place of sixteen,
//! and needs no division, so it is exact mod 2¹⁶.

use std::array::from_fn;

use super::{DEGREE, Poly};

/// Computes Σ aⱼ·bⱼ, with the fastest kernel that may run.
pub(super) fn inner_product<'a>(a: impl IntoIterator<Item = &'a Poly>, b: &[Poly]) -> Poly {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = swoosh_asm_x86::Avx2::detect()
        && swoosh_base::vector_code::is_allowed()
    {
        return inner_product_over(|diagonals, vector| avx2.toeplitz(diagonals, vector), a, b);
    }
    inner_product_over(plain_toeplitz, a, b)
}

/// Computes Σ aⱼ·bⱼ, with `base` for the products of size 64.
pub(super) fn inner_product_over<'a>(
    base: impl Fn(&[u16; 128], &[u16; 64]) -> [u16; 64],
    a: impl IntoIterator<Item = &'a Poly>,
    b: &[Poly],
) -> Poly {
    let mut sum = [0; DEGREE];
    for (a, b) in a.into_iter().zip(b) {
        // x²⁵⁶ = −1, so what wraps around is negated.
        let mut diagonals = [0; 2 * DEGREE];
        let (wrapped, direct) = diagonals.split_at_mut(DEGREE);
        for (wrapped, a) in wrapped.iter_mut().zip(a) {
            *wrapped = a.wrapping_neg();
        }
        direct.copy_from_slice(a);
        let product = halving::<512, 256, 128>(&diagonals, b, |diagonals, vector| halving(diagonals, vector, &base));
        sum = add(&sum, &product);
    }
    sum
}

/// Multiplies a Toeplitz matrix by a vector, with three products of half the size.
///
/// With blocks \[T₁ T₀; T₂ T₁\] and P = T₁·(v₀ + v₁), the product is (P + (T₀ − T₁)·v₁, P + (T₂ − T₁)·v₀).
#[inline(always)]
fn halving<const TWICE: usize, const N: usize, const HALF: usize>(
    diagonals: &[u16; TWICE],
    vector: &[u16; N],
    half_product: impl Fn(&[u16; N], &[u16; HALF]) -> [u16; HALF],
) -> [u16; N] {
    const { assert!(TWICE == 2 * N && N == 2 * HALF) };
    let [t0, t1, t2] = [0, HALF, N].map(|start| diagonals[start..].first_chunk::<N>().expect("TWICE = 2N"));
    let [v0, v1] = [0, HALF].map(|start| vector[start..].first_chunk::<HALF>().expect("N = 2·HALF"));
    let common = half_product(t1, &add(v0, v1));
    let mut product = [0; N];
    product[..HALF].copy_from_slice(&add(&common, &half_product(&subtract(t0, t1), v1)));
    product[HALF..].copy_from_slice(&add(&common, &half_product(&subtract(t2, t1), v0)));
    product
}

/// Multiplies a 64×64 Toeplitz matrix by a vector in plain Rust. The AVX2 kernel gives the same result.
pub(super) fn plain_toeplitz(diagonals: &[u16; 128], vector: &[u16; 64]) -> [u16; 64] {
    let mut sums = [0u16; 64];
    for (j, &factor) in vector.iter().enumerate() {
        for (sum, entry) in sums.iter_mut().zip(&diagonals[64 - j..][..64]) {
            *sum = sum.wrapping_add(entry.wrapping_mul(factor));
        }
    }
    sums
}

#[inline(always)]
pub(super) fn add<const N: usize>(a: &[u16; N], b: &[u16; N]) -> [u16; N] {
    from_fn(|i| a[i].wrapping_add(b[i]))
}

#[inline(always)]
pub(super) fn subtract<const N: usize>(a: &[u16; N], b: &[u16; N]) -> [u16; N] {
    from_fn(|i| a[i].wrapping_sub(b[i]))
}
