//! End-to-end tests of the real programs. They form one binary, because linking is slow.

mod bench;
mod confined;
mod daemon;
mod damaged_state;
mod derive;
mod encrypt;
mod encrypt_registry;
mod examples;
mod fleet;
mod harness;
mod input;
mod inspect;
mod install;
mod kem;
mod keygen;
mod liar;
mod lies;
mod members;
mod newer;
mod outages;
mod output;
mod passphrase;
mod passwd;
mod prompt;
mod proxies;
mod reading;
mod recipients;
mod registry_files;
mod released;
mod ring;
mod secrets;
mod session;
mod signals;
mod state;
mod suites;
#[allow(dead_code, reason = "the tests of the daemon use the rest")]
#[path = "../daemon/tools.rs"]
mod tools;
mod trust;
mod usage;
mod vectors;
mod verify;
mod wireguard;
