//! The ring on big integers, straight from its definition. It shares no arithmetic with the engine.

use std::sync::LazyLock;

use num_bigint::BigUint;

pub(crate) static Q: LazyLock<BigUint> = LazyLock::new(|| power_of_two(214) - 255u8);

/// The value of X² in each slot.
pub(crate) static SLOTS: LazyLock<Vec<BigUint>> = LazyLock::new(|| {
    let zeta: BigUint = "201672252035340054691925067809869273728229400462693823634312002".parse().unwrap();
    let rev = |i: u32| i.reverse_bits() >> 25;
    (0..128).map(|i| zeta.modpow(&(2 * rev(i) + 1).into(), &Q)).collect()
});

pub(crate) fn power_of_two(exponent: usize) -> BigUint {
    BigUint::from(1u8) << exponent
}

pub(crate) fn decode(bytes: &[u8]) -> Vec<BigUint> {
    bytes.chunks(27).map(BigUint::from_bytes_le).collect()
}

pub(crate) fn encode(values: &[BigUint]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_bytes_le().into_iter().chain([0; 27]).take(27)).collect()
}

pub(crate) fn signed(value: i64) -> BigUint {
    (if value < 0 { &*Q - value.unsigned_abs() } else { value.unsigned_abs().into() }) % &*Q
}

/// f mod (X² − γ) for each slot's γ, by Horner's rule.
pub(crate) fn ntt(f: &[BigUint]) -> Vec<BigUint> {
    let remainder = |gamma: &BigUint, parity| {
        f.iter().skip(parity).step_by(2).rfold(BigUint::ZERO, |sum, coefficient| (sum * gamma + coefficient) % &*Q)
    };
    SLOTS.iter().flat_map(|gamma| [remainder(gamma, 0), remainder(gamma, 1)]).collect()
}

/// The product of two elements in NTT form.
pub(crate) fn slot_product(a: &[BigUint], b: &[BigUint]) -> Vec<BigUint> {
    let slots = a.chunks(2).zip(b.chunks(2)).zip(SLOTS.iter());
    slots
        .flat_map(|((a, b), gamma)| [&a[0] * &b[0] + &a[1] * &b[1] * gamma, &a[0] * &b[1] + &a[1] * &b[0]])
        .map(|x| x % &*Q)
        .collect()
}

pub(crate) fn sum(a: &[BigUint], b: &[BigUint]) -> Vec<BigUint> {
    a.iter().zip(b).map(|(a, b)| (a + b) % &*Q).collect()
}

pub(crate) fn round(v: &BigUint) -> bool {
    *Q <= v * 4u8 && v * 4u8 <= &*Q * 3u8
}
