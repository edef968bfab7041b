//! Tells valgrind's memcheck which bytes are secret.
//!
//! Memcheck reports every branch and address that depends on undefined memory, so "undefined" can stand for "secret".
//! Outside valgrind a request is five instructions without effect. It therefore stays in release builds, and the
//! constant-time check examines the code that users run.

use std::arch::asm;

/// The base of memcheck's request codes, as `memcheck.h` defines it.
const TOOL: u64 = (b'M' as u64) << 24 | (b'C' as u64) << 16;
const MAKE_UNDEFINED: u64 = TOOL + 1;
const MAKE_DEFINED: u64 = TOOL + 2;

/// From now on, memcheck reports any branch or address that depends on `bytes`.
#[inline]
pub fn mark_secret(bytes: &mut [u8]) {
    request(MAKE_UNDEFINED, bytes);
}

/// Declares `bytes` public. The borrow is mutable so that the compiler reloads them and drops any tainted copy.
#[inline]
pub fn mark_public(bytes: &mut [u8]) {
    request(MAKE_DEFINED, bytes);
}

/// Sends valgrind the client request `code` about `bytes`.
#[inline]
fn request(code: u64, bytes: &mut [u8]) {
    let arguments = [code, bytes.as_mut_ptr().expose_provenance() as u64, bytes.len() as u64, 0, 0, 0];
    // SAFETY: the rotations add up to 128 bits and the exchange is of a register with itself, so only flags change.
    // Valgrind recognises the sequence, reads the six words at rax and writes its answer to rdx.
    unsafe {
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") 0u64 => _,
            options(nostack),
        );
    }
}
