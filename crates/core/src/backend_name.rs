//! The list of backends, and their names. Errors name a backend, so this stands apart from the code that chooses one.

use std::fmt;

/// An implementation of the arithmetic. All give the same bytes; the fastest that the CPU has is used unless another is
/// [selected](Self::select).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Plain Rust, for any CPU.
    Portable,
    /// x86-64 with AVX2, BMI2 and ADX.
    Avx2,
    /// x86-64 with AVX-512 F, BW and IFMA.
    Avx512,
}

impl Backend {
    /// Every backend, slowest first, whether or not this CPU has it.
    pub const ALL: &[Self] = &[Self::Portable, Self::Avx2, Self::Avx512];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
