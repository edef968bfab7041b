//! Sixteen lanes of 32 bits.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::vector;
use crate::Avx512;
use crate::lanes::{Lanes, instructions};

impl Lanes for Avx512 {
    type Vector = __m512i;

    #[inline(always)]
    fn vectorise<T>(self, body: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw")]
        fn with_avx512<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        // SAFETY: the token proves AVX-512 F and BW.
        unsafe { with_avx512(body) }
    }

    instructions! {
        add => _mm512_add_epi32,
        sub => _mm512_sub_epi32,
        min => _mm512_min_epu32,
        mul_low => _mm512_mullo_epi32,
        mul_pairs => _mm512_madd_epi16,
        mul_even => vpmuludq,
        add_wide => _mm512_add_epi64,
        sub_wide => _mm512_sub_epi64,
    }

    #[inline(always)]
    fn splat(self, word: u32) -> __m512i {
        // SAFETY: the token proves AVX-512 F.
        unsafe { _mm512_set1_epi32(word.cast_signed()) }
    }

    #[inline(always)]
    fn repeat(self, words: &[u32]) -> __m512i {
        let bytes = bytemuck::cast_slice(words);
        // SAFETY: the token proves AVX-512 F.
        unsafe {
            match words.len() {
                2 => _mm512_set1_epi64(bytemuck::pod_read_unaligned(bytes)),
                4 => _mm512_broadcast_i32x4(bytemuck::pod_read_unaligned(bytes)),
                8 => _mm512_broadcast_i64x4(bytemuck::pod_read_unaligned(bytes)),
                _ => bytemuck::pod_read_unaligned(bytes),
            }
        }
    }

    #[inline(always)]
    fn wide_totals(self, vectors: &[__m512i]) -> __m512i {
        let [a, b, c, d, e, f, g, h] = *vectors else { panic!("there are eight wide lanes") };
        let first = self.add_neighbours(self.add_neighbours(a, b), self.add_neighbours(c, d));
        let second = self.add_neighbours(self.add_neighbours(e, f), self.add_neighbours(g, h));
        self.add_neighbours(first, second)
    }

    #[inline(always)]
    fn odd_to_even(self, x: __m512i) -> __m512i {
        // SAFETY: the token proves AVX-512 F.
        unsafe { _mm512_shuffle_epi32::<_MM_PERM_DDBB>(x) }
    }

    #[inline(always)]
    fn high_halves(self, even: __m512i, odd: __m512i) -> __m512i {
        // SAFETY: the token proves AVX-512 F.
        unsafe { _mm512_mask_shuffle_epi32::<_MM_PERM_DDBB>(odd, 0x5555, even) }
    }

    #[inline(always)]
    fn interleave(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        let first = self.pick(a, b, [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]);
        let second = self.pick(a, b, [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31]);
        [first, second]
    }

    #[inline(always)]
    fn deinterleave(self, first: __m512i, second: __m512i) -> [__m512i; 2] {
        let a = self.pick(first, second, [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30]);
        let b = self.pick(first, second, [1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31]);
        [a, b]
    }
}

impl Avx512 {
    /// Returns the lanes of `a` ‖ `b` that `indices` name.
    #[inline(always)]
    fn pick(self, a: __m512i, b: __m512i, indices: [u32; 16]) -> __m512i {
        // SAFETY: the token proves AVX-512 F.
        unsafe { _mm512_permutex2var_epi32(a, cast(indices), b) }
    }

    /// Returns a₀+a₁, a₂+a₃, …, b₆+b₇, in wide lanes.
    #[inline(always)]
    fn add_neighbours(self, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: the token proves AVX-512 F.
        let (even, odd) = unsafe { vector::deinterleave(a, b) };
        self.add_wide(even, odd)
    }
}

/// Multiplies the even lanes, with the instruction written out. The compiler rearranges the intrinsic into something
/// slower.
#[inline]
#[target_feature(enable = "avx512f")]
fn vpmuludq(a: __m512i, b: __m512i) -> __m512i {
    let product;
    // SAFETY: this function's target feature has the instruction, which touches only the registers that are declared.
    unsafe {
        asm!(
            "vpmuludq {}, {}, {}",
            lateout(zmm_reg) product, in(zmm_reg) a, in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}
