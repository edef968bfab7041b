//! Random bytes from the operating system.

/// The operating system gave no random bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the system's random number generator is not available")]
pub struct NoRandomness;

/// Fills `bytes` from the operating system.
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub fn fill_random(bytes: &mut [u8]) -> Result<(), NoRandomness> {
    getrandom::fill(bytes).map_err(|_| NoRandomness)
}

/// Always fails. Bare WebAssembly has no operating system, so its callers supply their own random bytes.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub fn fill_random(_: &mut [u8]) -> Result<(), NoRandomness> {
    Err(NoRandomness)
}
