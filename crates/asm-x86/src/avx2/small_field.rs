//! The proof's field in eight lanes.

use std::arch::x86_64::{
    _mm256_add_epi32 as add, _mm256_add_epi64 as add_wide, _mm256_min_epu32 as min, _mm256_mul_epu32 as mul_even,
    _mm256_mullo_epi32 as mul_low, _mm256_sub_epi32 as sub, *,
};

crate::small_field::define_small_field!("avx2", __m256i, 8);

#[inline]
#[target_feature(enable = "avx2")]
fn splat(x: u32) -> __m256i {
    _mm256_set1_epi32(x.cast_signed())
}

#[inline]
#[target_feature(enable = "avx2")]
fn odd_to_even(x: __m256i) -> __m256i {
    _mm256_shuffle_epi32::<0b11_11_01_01>(x)
}

#[inline]
#[target_feature(enable = "avx2")]
fn high_halves(even: __m256i, odd: __m256i) -> __m256i {
    _mm256_blend_epi32::<0xaa>(odd_to_even(even), odd)
}

#[inline]
#[target_feature(enable = "avx2")]
fn low_halves(even: __m256i, odd: __m256i) -> __m256i {
    _mm256_blend_epi32::<0xaa>(even, _mm256_slli_epi64::<32>(odd))
}
