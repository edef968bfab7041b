//! Memory that is wiped, and the one way to declare a secret public.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut, zeroed_slice_box};
use subtle::ConstantTimeEq;
use zeroize::{zeroize_bytes, zeroize_stack};

/// A heap buffer that is wiped on drop. It never grows and moving it moves a pointer, so it leaves no copies.
#[derive(Clone)]
pub struct Wiped<T: Pod>(Box<[T]>);

impl<T: Pod> Wiped<T> {
    /// Allocates `len` zeros.
    pub fn zeroed(len: usize) -> Self {
        Self(zeroed_slice_box(len))
    }

    /// Copies `values`. Wiping the original is left to its owner.
    pub fn copy_of(values: &[T]) -> Self {
        Self(values.into())
    }
}

impl<T: Pod> Deref for Wiped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for Wiped<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Pod> Drop for Wiped<T> {
    fn drop(&mut self) {
        zeroize_bytes(cast_slice_mut(&mut self.0));
    }
}

impl<T: Pod> fmt::Debug for Wiped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

impl PartialEq for Wiped<u8> {
    fn eq(&self, other: &Self) -> bool {
        declassified(self.0.ct_eq(&other.0).unwrap_u8()) == 1
    }
}

impl Eq for Wiped<u8> {}

/// A [`Wiped`] buffer that starts at a cache line, so that no vector straddles two.
pub struct Aligned<T>(Wiped<CacheLine>, PhantomData<T>);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

impl<T: Pod> Aligned<T> {
    /// Allocates `len` zeros, which must fill whole cache lines.
    pub fn zeroed(len: usize) -> Self {
        let bytes = len * size_of::<T>();
        assert!(bytes.is_multiple_of(size_of::<CacheLine>()));
        Self(Wiped::zeroed(bytes / size_of::<CacheLine>()), PhantomData)
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        cast_slice(&self.0)
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.0)
    }
}

/// Declares that `values`, though computed from secrets, may steer branches and addresses. Every call gives its reason.
/// It has an effect only under valgrind, where it is what lets the constant-time check pass.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn declassify<T: Pod>(values: &mut [T]) {
    #[cfg(target_arch = "x86_64")]
    swoosh_asm_x86::memcheck::mark_public(cast_slice_mut(values));
}

/// Returns one value after [`declassify`] has declared it public.
#[inline]
pub fn declassified<T: Pod>(mut value: T) -> T {
    declassify(std::slice::from_mut(&mut value));
    value
}

/// Runs `operation`, then overwrites the stack that it used, where the compiler may have spilled secrets. The deepest
/// operations use about 100 KiB; the program `residue` checks that.
pub fn scrubbing_stack<T>(operation: impl FnOnce() -> T) -> T {
    scrubbing::<{ 128 << 10 }, T>(operation)
}

/// Runs `operation`, then overwrites 32 KiB of stack.
///
/// It is [`scrubbing_stack`] for an operation that takes microseconds, and keeps its secrets within that depth.
pub fn scrubbing_shallow_stack<T>(operation: impl FnOnce() -> T) -> T {
    scrubbing::<{ 32 << 10 }, T>(operation)
}

fn scrubbing<const DEPTH: usize, T>(operation: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn in_own_frame<T>(operation: impl FnOnce() -> T) -> T {
        operation()
    }
    let result = in_own_frame(operation);
    zeroize_stack::<DEPTH>();
    result
}
