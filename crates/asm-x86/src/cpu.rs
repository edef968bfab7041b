//! CPU detection. The tokens have a private field, so holding one proves that its instructions exist.

use std::arch::is_x86_feature_detected;

/// Proof that the CPU has AVX2, BMI2 and ADX: Broadwell, Zen and later.
#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    /// The token, if this CPU and its operating system can run the kernels.
    #[inline]
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("adx"))
            .then_some(Self(()))
    }
}

/// Proof that the CPU has AVX-512 F, BW and IFMA: Ice Lake, Zen 4 and later.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    /// Whether this is a test build that models the two IFMA instructions, so that older AVX-512 CPUs can run the rest.
    pub const EMULATED: bool = cfg!(swoosh_emulate_ifma);

    /// The token, if this CPU and its operating system can run the kernels.
    #[inline]
    pub fn detect() -> Option<Self> {
        let ifma = Self::EMULATED || is_x86_feature_detected!("avx512ifma");
        (ifma && is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw")).then_some(Self(()))
    }
}
