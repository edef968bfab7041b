//! The X25519 exchange of the hybrid suites.

use curve25519_dalek::MontgomeryPoint;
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
    // The curve's cofactor is 8 and its twist's is 4. So multiplying by 8 exposes a low order, as any clamped scalar does
    // at many times the cost.
    let eight = [true, false, false, false];
    if MontgomeryPoint(point).mul_bits_be(eight.into_iter()).to_bytes() == [0; 32] {
        return Err(Refusal::LowOrderX25519);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::EIGHT_TORSION;

    use super::*;

    #[test]
    fn the_check_refuses_exactly_the_points_that_give_zero() {
        // The numbers around 0 and around p = 2²⁵⁵ − 19 include the twist's points of low order, and second encodings.
        let near_zero = (0..=u8::MAX).map(|low| std::array::from_fn(|i| if i == 0 { low } else { 0 }));
        let near_p = (0..=u8::MAX).map(|low| std::array::from_fn(|i| if i == 0 { low } else { 0xff }));
        let torsion = EIGHT_TORSION.map(|point| point.to_montgomery().to_bytes());
        let mut refused = std::collections::BTreeSet::new();
        for mut point in near_zero.chain(near_p).chain(torsion) {
            for ignored_bit in [0, 0x80] {
                point[31] = point[31] & 0x7f | ignored_bit;
                let verdict = check_order(point);
                assert_eq!(verdict, shared_value(&[7; 32].into(), point).map(drop), "{point:02x?}");
                refused.extend(verdict.err().map(|_| point));
            }
        }
        // 0, 1, p − 1, p, p + 1 and the two of order 8, each with and without the ignored bit.
        assert_eq!(refused.len(), 14);
    }
}
