//! The x86-64 kernels of `swoosh-core` and `swoosh-kem`, and the only crate of the project with `unsafe` code.
//!
//! Every kernel is a safe function that takes a token, [`Avx2`] or [`Avx512`], which only CPU detection can make. The
//! ranges that a kernel states decide whether its result is right, never whether it is memory safe. Each has a plain twin
//! in the crate that uses it, whose tests compare the two.
//!
//! This crate is internal and has no stable interface. It is empty on other CPUs.

#![cfg(target_arch = "x86_64")]

mod avx2;
mod avx512;
mod cpu;
mod keccak;
mod lanes;
pub mod memcheck;
pub mod prime;

pub use avx512::{Poly, Twiddles};
pub use cpu::{Avx2, Avx512};
pub use lanes::Lanes;
