//! End-to-end tests of the real programs. They form one binary, because linking is slow.

mod bench;
mod derive;
mod examples;
mod harness;
mod input;
mod inspect;
mod keygen;
mod output;
mod usage;
mod vectors;
mod verify;
