//! Which backend runs.

use std::any::Any;
use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Kernels;
use crate::{Error, Usage};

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

/// An index into [`Backend::ALL`], or out of its range until one is selected.
static SELECTED: AtomicUsize = AtomicUsize::new(usize::MAX);

impl Backend {
    /// Every backend, slowest first, whether or not this CPU has it.
    pub const ALL: &[Self] = &[Self::Portable, Self::Avx2, Self::Avx512];

    /// The backend that the next operation will use.
    pub fn current() -> Self {
        #[cfg(test)]
        if let Some(backend) = crate::testing::BACKEND.get() {
            return backend;
        }
        let fastest = || Self::ALL.iter().rfind(|backend| backend.is_available());
        *Self::ALL.get(SELECTED.load(Ordering::Relaxed)).or_else(fastest).unwrap_or(&Self::Portable)
    }

    /// Whether this CPU can run it.
    pub fn is_available(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => swoosh_asm_x86::Avx2::detect().is_some(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => swoosh_asm_x86::Avx512::detect().is_some(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }

    /// Makes it the backend of every operation that this process starts from now on.
    pub fn select(self) -> Result<(), Error> {
        if !self.is_available() {
            return Err(Usage::UnavailableBackend(self).into());
        }
        SELECTED.store(self as usize, Ordering::Relaxed);
        swoosh_base::vector_code::set_allowed(self != Self::Portable);
        Ok(())
    }

    fn as_str(self) -> &'static str {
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

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|backend| backend.as_str() == name).ok_or(Usage::UnknownBackend.into())
    }
}

/// Evaluates `$body` with `$kernels` bound to the current backend's [`Kernels`], compiling it once for each.
macro_rules! with_kernels {
    (|$kernels:ident| $body:expr) => {
        match $crate::Backend::current() {
            #[cfg(target_arch = "x86_64")]
            $crate::Backend::Avx512 => {
                let $kernels = swoosh_asm_x86::Avx512::detect().expect("the current backend is available");
                $body
            }
            #[cfg(target_arch = "x86_64")]
            $crate::Backend::Avx2 => {
                let $kernels = swoosh_asm_x86::Avx2::detect().expect("the current backend is available");
                $body
            }
            _ => {
                let $kernels = $crate::backend::Portable;
                $body
            }
        }
    };
}
pub(crate) use with_kernels;

/// A value that is computed on first use, once for each backend, because its layout is the backend's own.
#[derive(Default)]
pub(crate) struct PerBackend([OnceLock<Box<dyn Any + Send + Sync>>; Backend::ALL.len()]);

impl PerBackend {
    pub(crate) const fn new() -> Self {
        Self([const { OnceLock::new() }; _])
    }

    pub(crate) fn is_loaded<K: Kernels>(&self) -> bool {
        self.0[K::BACKEND as usize].get().is_some()
    }

    pub(crate) fn get_or_load<K: Kernels, T: Any + Send + Sync>(&self, _: K, load: impl FnOnce() -> T) -> &T {
        let value = self.0[K::BACKEND as usize].get_or_init(|| Box::new(load()));
        value.downcast_ref().expect("a cache holds one type for each backend")
    }
}

// A panic while loading leaves the slot empty, and loaded values never change.
impl std::panic::UnwindSafe for PerBackend {}
impl std::panic::RefUnwindSafe for PerBackend {}

#[test]
fn the_default_is_the_fastest_available() {
    use std::io::Write;

    let default = Backend::current();
    writeln!(std::io::stderr(), "the default backend is {default}").unwrap();
    assert!(default.is_available());
    for faster in &Backend::ALL[default as usize + 1..] {
        assert_eq!(faster.select(), Err(Usage::UnavailableBackend(*faster).into()));
    }
}
