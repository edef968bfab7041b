//! Whether this process may use vector kernels.
//!
//! `swoosh_core::Backend::select` makes that choice. It is kept here because `swoosh-kem` obeys it too, and does not
//! depend on `swoosh-core`.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_ALLOWED: AtomicBool = AtomicBool::new(true);

/// Allows or forbids vector kernels in every operation that starts from now on.
pub fn set_allowed(is_allowed: bool) {
    IS_ALLOWED.store(is_allowed, Ordering::Relaxed);
}

/// Whether vector kernels may run, if the CPU has their instructions.
pub fn is_allowed() -> bool {
    IS_ALLOWED.load(Ordering::Relaxed)
}
