//! Choosing the backend that runs, and dispatching to its kernels.

use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Backend, Error, Usage};

/// An index into [`Backend::ALL`], or out of its range until one is selected.
static SELECTED: AtomicUsize = AtomicUsize::new(usize::MAX);

impl Backend {
    /// The backend that the next operation will use.
    pub fn current() -> Self {
        #[cfg(test)]
        if let Some(backend) = crate::testing::BACKEND.get() {
            return backend;
        }
        if let Some(&selected) = Self::ALL.get(SELECTED.load(Ordering::Relaxed)) {
            return selected;
        }
        let fastest = Self::ALL.iter().rfind(|backend| backend.is_available());
        *fastest.unwrap_or(&Self::Portable)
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
