//! The format against its definition, and against everything that can happen to a file on its way.

mod reference;
mod streams;
mod vectors;
mod version_1;
mod version_2;

use std::io::{self, Read};

use swoosh_core::{KeySpec, PublicKey, SecretKey, Suite, hazmat};

struct Party {
    seed: [u8; 32],
    secret: SecretKey,
    public: PublicKey,
}

impl Party {
    /// A key without a proof, which is quick to make.
    fn new(id: &str, seed: u8, suite: Suite) -> Self {
        let secret = KeySpec::new(id.parse().unwrap()).with_suite(suite).secret_key(&[seed; 32].into());
        Self { seed: [seed; 32], public: hazmat::dangerously_skip_proof(hazmat::passive_public_key(&secret)), secret }
    }

    /// A key that can stand in a header.
    fn proven(spec: KeySpec, seed: u8) -> Self {
        let (secret, public) = spec.generate_with(&[seed; 32].into(), &[0; 32].into());
        Self { seed: [seed; 32], secret, public }
    }
}

fn spec(id: &str, suite: Suite) -> KeySpec {
    KeySpec::new(id.parse().unwrap()).with_suite(suite)
}

/// Gives a few bytes at a time, and is interrupted in between.
struct Trickle<'a> {
    rest: &'a [u8],
    calls: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.calls += 1;
        match self.calls % 8 {
            0 => Err(io::ErrorKind::Interrupted.into()),
            len => self.rest.by_ref().take(len as u64).read(buffer),
        }
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::TimedOut.into())
    }
}

fn plaintext(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251) as u8).collect()
}
