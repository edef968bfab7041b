//! Eight lanes of 32 bits.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use crate::Avx2;
use crate::lanes::{Lanes, instructions};

impl Lanes for Avx2 {
    type Vector = __m256i;

    #[inline(always)]
    fn vectorise<T>(self, body: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        // SAFETY: the token proves AVX2.
        unsafe { with_avx2(body) }
    }

    instructions! {
        add => _mm256_add_epi32,
        sub => _mm256_sub_epi32,
        min => _mm256_min_epu32,
        mul_low => _mm256_mullo_epi32,
        mul_pairs => _mm256_madd_epi16,
        mul_even => vpmuludq,
        add_wide => _mm256_add_epi64,
        sub_wide => _mm256_sub_epi64,
    }

    #[inline(always)]
    fn splat(self, word: u32) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_set1_epi32(word.cast_signed()) }
    }

    #[inline(always)]
    fn repeat(self, words: &[u32]) -> __m256i {
        let bytes = bytemuck::cast_slice(words);
        // SAFETY: the token proves AVX2.
        unsafe {
            match words.len() {
                2 => _mm256_set1_epi64x(bytemuck::pod_read_unaligned(bytes)),
                4 => _mm256_broadcastsi128_si256(bytemuck::pod_read_unaligned(bytes)),
                _ => bytemuck::pod_read_unaligned(bytes),
            }
        }
    }

    #[inline(always)]
    fn wide_totals(self, vectors: &[__m256i]) -> __m256i {
        let [a, b, c, d] = *vectors else { panic!("there are four wide lanes") };
        // SAFETY: the token proves AVX2.
        unsafe {
            // a₀+a₁, b₀+b₁, a₂+a₃, b₂+b₃, and the same for c and d.
            let ab = self.add_wide(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
            let cd = self.add_wide(_mm256_unpacklo_epi64(c, d), _mm256_unpackhi_epi64(c, d));
            self.add_wide(_mm256_blend_epi32::<0xf0>(ab, cd), _mm256_permute2x128_si256::<0x21>(ab, cd))
        }
    }

    #[inline(always)]
    fn odd_to_even(self, x: __m256i) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_shuffle_epi32::<0b11_11_01_01>(x) }
    }

    #[inline(always)]
    fn high_halves(self, even: __m256i, odd: __m256i) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_blend_epi32::<0xaa>(self.odd_to_even(even), odd) }
    }

    #[inline(always)]
    fn interleave(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        // SAFETY: the token proves AVX2.
        unsafe {
            // a₀ b₀ a₁ b₁ a₄ b₄ a₅ b₅, and a₂ b₂ a₃ b₃ a₆ b₆ a₇ b₇.
            let low = _mm256_unpacklo_epi32(a, b);
            let high = _mm256_unpackhi_epi32(a, b);
            [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)]
        }
    }

    #[inline(always)]
    fn deinterleave(self, first: __m256i, second: __m256i) -> [__m256i; 2] {
        // SAFETY: the token proves AVX2.
        unsafe {
            // a₀ b₀ a₁ b₁ a₄ b₄ a₅ b₅, and a₂ b₂ a₃ b₃ a₆ b₆ a₇ b₇.
            let low = cast(_mm256_permute2x128_si256::<0x20>(first, second));
            let high = cast(_mm256_permute2x128_si256::<0x31>(first, second));
            [cast(_mm256_shuffle_ps::<0b10_00_10_00>(low, high)), cast(_mm256_shuffle_ps::<0b11_01_11_01>(low, high))]
        }
    }
}

/// Multiplies the even lanes, with the instruction written out.
///
/// The compiler takes its intrinsic for a 64-bit multiplication, rearranges sums of those, and then needs two or three
/// instructions for each.
#[inline]
#[target_feature(enable = "avx2")]
fn vpmuludq(a: __m256i, b: __m256i) -> __m256i {
    let product;
    // SAFETY: this function's target feature has the instruction, which touches only the registers that are declared.
    unsafe {
        asm!(
            "vpmuludq {}, {}, {}",
            lateout(ymm_reg) product, in(ymm_reg) a, in(ymm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    product
}
