//! End-to-end tests of the real programs. They form one binary, because linking is slow.

mod bench;
mod daemon;
mod derive;
mod examples;
mod harness;
mod input;
mod inspect;
mod keygen;
mod liar;
mod lies;
mod members;
mod output;
mod registry_files;
mod state;
mod trust;
mod usage;
mod vectors;
mod verify;
