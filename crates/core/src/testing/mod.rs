//! What the tests share, and the tests that span several modules.

mod exchange;
mod passive_attack;
pub(crate) mod reference;
pub(crate) mod vectors;

use std::cell::Cell;
use std::io::Write;

use swoosh_base::xof::XofReader;

use crate::keystream::Ctr;
use crate::{Backend, KeySpec, Sides, Suite};

thread_local! {
    /// Overrides [`Backend::current`], so that tests on other threads are not affected.
    pub(crate) static BACKEND: Cell<Option<Backend>> = const { Cell::new(None) };
}

/// Runs `test` on every backend that this CPU has, and says which those were, past the harness's capture of output.
pub(crate) fn on_each_backend(test: impl Fn()) {
    let mut report = format!("{}:", std::thread::current().name().unwrap_or("test"));
    for &backend in Backend::ALL {
        if backend.is_available() {
            BACKEND.set(Some(backend));
            test();
        }
        report += &format!(" {backend} {};", status(backend));
    }
    BACKEND.set(None);
    writeln!(std::io::stderr(), "{}", report.trim_end_matches(';')).unwrap();
}

fn status(backend: Backend) -> &'static str {
    match backend {
        _ if !backend.is_available() => "DID NOT RUN (this CPU lacks it)",
        #[cfg(target_arch = "x86_64")]
        Backend::Avx512 if swoosh_asm_x86::Avx512::EMULATED => "ran with IFMA modelled in software",
        _ => "ran",
    }
}

/// A seeded source of test inputs.
pub(crate) struct Rng(Ctr);

impl Rng {
    pub(crate) fn new(seed: u8) -> Self {
        Self(Ctr::new(&[seed; 32], 0, 0))
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.0.read(&mut bytes);
        bytes
    }

    pub(crate) fn array<const N: usize>(&mut self) -> [u8; N] {
        self.bytes(N).try_into().unwrap()
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        (u64::from_le_bytes(self.array()) % bound as u64) as usize
    }
}

pub(crate) fn spec(id: &str, suite: Suite, sides: Sides) -> KeySpec {
    KeySpec::new(id.parse().unwrap()).with_suite(suite).with_sides(sides)
}
