//! The proof's field in sixteen lanes.

use std::arch::x86_64::{
    _mm512_add_epi32 as add, _mm512_add_epi64 as add_wide, _mm512_min_epu32 as min, _mm512_mul_epu32 as mul_even,
    _mm512_mullo_epi32 as mul_low, _mm512_sub_epi32 as sub, *,
};

crate::small_field::define_small_field!("avx512f", __m512i, 16);

#[inline]
#[target_feature(enable = "avx512f")]
fn splat(x: u32) -> __m512i {
    _mm512_set1_epi32(x.cast_signed())
}

#[inline]
#[target_feature(enable = "avx512f")]
fn odd_to_even(x: __m512i) -> __m512i {
    _mm512_shuffle_epi32::<_MM_PERM_DDBB>(x)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn high_halves(even: __m512i, odd: __m512i) -> __m512i {
    _mm512_mask_shuffle_epi32::<_MM_PERM_DDBB>(odd, 0x5555, even)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn low_halves(even: __m512i, odd: __m512i) -> __m512i {
    _mm512_mask_shuffle_epi32::<_MM_PERM_CCAA>(even, 0xaaaa, odd)
}
