//! The X25519 exchange of the hybrid suites.

use subtle::ConstantTimeEq;
use swoosh_base::{Wiped, declassified};
use x25519_dalek::StaticSecret;

use crate::Refusal;

/// Computes the shared value of `secret` and the peer's `point`, and refuses the all-zero result.
pub(crate) fn shared_value(secret: &StaticSecret, point: [u8; 32]) -> Result<Wiped<u8>, Refusal> {
    let shared = secret.diffie_hellman(&point.into());
    // The result is zero exactly if the public point has low order.
    if declassified(shared.as_bytes().ct_eq(&[0; 32]).unwrap_u8()) == 1 {
        return Err(Refusal::LowOrderX25519);
    }
    Ok(Wiped::copy_of(shared.as_bytes()))
}

/// Refuses a point of low order, which would give every peer the same shared value.
pub(crate) fn check_order(point: [u8; 32]) -> Result<(), Refusal> {
    // Clamping makes every scalar a multiple of the cofactor, so any one of them exposes a low order.
    shared_value(&[0; 32].into(), point)?;
    Ok(())
}
