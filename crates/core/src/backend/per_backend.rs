//! A cache with one slot for each backend.

use std::any::Any;
use std::sync::OnceLock;

use super::{Backend, Kernels};

/// A value that is computed on first use, once for each backend, because its layout is the backend's own.
#[derive(Default)]
pub(crate) struct PerBackend([OnceLock<Box<dyn Any + Send + Sync>>; Backend::ALL.len()]);

impl PerBackend {
    pub(crate) const fn new() -> Self {
        Self([const { OnceLock::new() }; _])
    }

    /// Whether the value for the backend `K` has been computed.
    pub(crate) fn is_loaded<K: Kernels>(&self) -> bool {
        self.0[K::BACKEND as usize].get().is_some()
    }

    /// Returns the value for the backend `K`, which `load` computes on first use.
    pub(crate) fn get_or_load<K: Kernels, T: Any + Send + Sync>(&self, _: K, load: impl FnOnce() -> T) -> &T {
        let value = self.0[K::BACKEND as usize].get_or_init(|| Box::new(load()));
        value.downcast_ref().expect("a cache holds one type for each backend")
    }
}

// A panic while loading leaves the slot empty, and loaded values never change.
impl std::panic::UnwindSafe for PerBackend {}
impl std::panic::RefUnwindSafe for PerBackend {}
