//! Reduction mod q, and Peikert's reconciliation with randomised doubling. Every input may be secret, so nothing divides.

/// The modulus, a prime of 15 bits.
pub(super) const Q: u32 = 31751;

/// A multiple of q that makes every sum positive. Sums stay within ±(N + 1)·q = ±1,453·q, and 4,096·q < 2²⁷.
const OFFSET: i32 = 2048 * Q as i32;

/// Returns x mod q, for |x| ≤ 2048·q.
pub(super) fn reduce(x: i32) -> u16 {
    let x = (x + OFFSET).cast_unsigned();
    (x - Q * divide(x)) as u16
}

/// Returns the hint and four key bits for v < q. This is HelpRec. `a` and `b` are fresh secret bits.
///
/// ```text
/// x    = (2v − a + b) mod 2q
/// cell = ⌊16x/q⌋, one of 32
/// hint = cell mod 2,    key = ⌊(cell + 1)/2⌋ mod 16
/// ```
pub(super) fn help_reconcile(v: u16, a: u8, b: u8) -> (u8, u8) {
    // 2q is 32 cells, so reducing the cell's number stands for reducing x.
    let x = 2 * (u32::from(v) + Q) - u32::from(a) + u32::from(b);
    let cell = divide(16 * x) as u8;
    (cell & 1, (cell + 1) >> 1 & 15)
}

/// Returns the key bits of the cell nearest to v < q whose parity is the hint. This is Rec.
///
/// ```text
/// key = ⌊(64v + (1 + 2·hint)·q)/4q⌋ mod 16
/// ```
pub(super) fn reconcile(v: u16, hint: u8) -> u8 {
    (divide(64 * u32::from(v) + (1 + 2 * u32::from(hint)) * Q) >> 2) as u8 & 15
}

/// Returns ⌊x/q⌋ for x < 2²⁷, by a multiplication.
///
/// The reciprocal is above 2⁴²/q by less than 1, so the product is above x/q by less than 2²⁷/2⁴² < 1/q. That cannot
/// reach the next integer.
fn divide(x: u32) -> u32 {
    const RECIPROCAL: u64 = (1u64 << 42).div_ceil(Q as u64);
    debug_assert!(x < 1 << 27);
    ((u64::from(x) * RECIPROCAL) >> 42) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_is_exact_on_its_whole_range() {
        // It is monotonic, so the two sides of every step decide it.
        for quotient in 1..=(1 << 27) / Q {
            assert_eq!([divide(quotient * Q - 1), divide(quotient * Q)], [quotient - 1, quotient]);
        }
        for x in [-OFFSET, -31752, -1, 0, 31750, 31751, OFFSET] {
            assert_eq!(i32::from(reduce(x)), x.rem_euclid(Q as i32));
        }
    }

    #[test]
    fn the_examples_of_the_specification() {
        let examples = [
            (0, 0, 0, 0),
            (0, 1, 1, 0),
            (992, 0, 0, 0),
            (992, -1, 1, 1),
            (15875, 0, 1, 8),
            (20000, 1, 0, 10),
            (31750, -1, 1, 0),
        ];
        for (v, difference, hint, key) in examples {
            assert_eq!(help_reconcile(v, u8::from(difference > 0), u8::from(difference < 0)), (hint, key));
        }
        for (v, hint, key) in [(495, 1, 0), (497, 1, 1), (1488, 0, 0), (1489, 0, 1), (31750, 1, 0)] {
            assert_eq!(reconcile(v, hint), key);
        }
    }

    #[test]
    fn every_value_reconciles_with_every_value_within_495() {
        let q = Q as i32;
        let keys = [0, 1].map(|hint| (0..q).map(|v| reconcile(v as u16, hint)).collect::<Vec<_>>());
        let mut fails_at_496 = false;
        for (v, (a, b)) in (0..q).flat_map(|v| [(0, 0), (0, 1), (1, 0), (1, 1)].map(|bits| (v, bits))) {
            let (hint, key) = help_reconcile(v as u16, a, b);
            let cell = 16 * (2 * v - i32::from(a) + i32::from(b)).rem_euclid(2 * q) / q;
            assert_eq!((i32::from(hint), i32::from(key)), (cell % 2, (cell + 1) / 2 % 16));

            let agrees = |offset: i32| keys[usize::from(hint)][(v + offset).rem_euclid(q) as usize] == key;
            assert!((-495..=495).all(agrees), "{v}");
            fails_at_496 |= !agrees(496) || !agrees(-496);
        }
        assert!(fails_at_496);
    }
}
