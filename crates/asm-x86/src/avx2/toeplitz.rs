//! A 64×64 Toeplitz matrix times a vector, mod 2¹⁶: the base case of SMAUG-T's polynomial product.

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

/// Multiplies the matrix with these `diagonals` by `vector`.
///
/// Columns sixteen apart hold the same values one register lower, so seven loads serve sixteen products.
#[target_feature(enable = "avx2")]
pub(super) fn product(diagonals: &[u16; 128], vector: &[u16; 64]) -> [u16; 64] {
    let mut sums = [_mm256_setzero_si256(); 4];
    for offset in 0..16 {
        let windows: [__m256i; 7] = pod_read_unaligned(bytemuck::cast_slice(&diagonals[16 - offset..][..112]));
        for column in 0..4 {
            let factor = _mm256_set1_epi16(vector[16 * column + offset].cast_signed());
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum = _mm256_add_epi16(*sum, _mm256_mullo_epi16(windows[3 + row - column], factor));
            }
        }
    }
    cast(sums)
}
