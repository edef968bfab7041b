//! The zero-knowledge proof of a well-formed key, and with a message the signature. `docs/proof.md` defines it, and
//! explains the names used here.

#[cfg(test)]
mod dishonest;
mod encoding;
mod equations;
mod merkle;
pub(crate) mod parameters;
mod prover;
mod table;
#[cfg(test)]
mod tests;
mod transcript;
mod verifier;

pub(crate) use prover::prove;
pub(crate) use transcript::Purpose;
pub(crate) use verifier::verify;
