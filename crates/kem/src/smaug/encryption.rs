//! The inner public-key encryption, which is secure against passive attackers only.

use std::array::from_fn;

use hybrid_array::Array;
use hybrid_array::typenum::Unsigned;
use kem::Ciphertext;

use super::constants::Constants;
use super::packing::{mask, pack, packed_len, unpack};
use super::product::{add, inner_product};
use super::sampling::{self, is_below};
use super::{DEGREE, ParameterSet, Poly};

/// The message μ that the inner encryption carries.
pub(super) type Message<P> = Array<u8, <P as Constants>::MessageSize>;

/// Encrypts `message` to the public key (A, b), with the coins τ.
///
/// ```text
/// c1_i = Scale_{q→p}(Σ_j A[j][i]·r_j)
/// c2   = Scale_{q→p′}(Σ_j b_j·r_j + Encode(μ))
/// ```
pub(super) fn encrypt<P: ParameterSet>(a: &[Poly], b: &[Poly], message: &Message<P>, tau: &[u8; 32]) -> Ciphertext<P> {
    let r = sampling::ephemeral::<P>(tau);
    let mut ciphertext = Ciphertext::<P>::default();
    let (c1, c2) = ciphertext.split_at_mut(P::RANK * packed_len(P::LOG_P));
    for (i, c1) in c1.chunks_exact_mut(packed_len(P::LOG_P)).enumerate() {
        let column = a[i..].iter().step_by(P::RANK);
        pack(P::LOG_P, &round_off(P::LOG_Q - P::LOG_P, &inner_product(column, &r)), c1);
    }
    let masked = add(&inner_product(b, &r), &encode::<P>(message));
    pack(P::LOG_P_PRIME, &round_off(P::LOG_Q - P::LOG_P_PRIME, &masked), c2);
    ciphertext
}

/// Decrypts `ciphertext` with the secret s.
///
/// ```text
/// μ = Decode(((p/p′)·c2 + Σ_j c1_j·s_j) mod p)
/// ```
pub(super) fn decrypt<P: ParameterSet>(s: &[Poly], ciphertext: &Ciphertext<P>) -> Message<P> {
    let (c1, c2) = ciphertext.split_at(P::RANK * packed_len(P::LOG_P));
    let c1: Vec<_> = c1.chunks_exact(packed_len(P::LOG_P)).map(|packed| unpack(P::LOG_P, packed)).collect();
    let c2 = unpack(P::LOG_P_PRIME, c2).map(|value| value << (P::LOG_P - P::LOG_P_PRIME));
    let w = add(&c2, &inner_product(&c1, s)).map(|value| value & mask(P::LOG_P));
    decode::<P>(&w)
}

/// Divides each coefficient by 2^`bits`, rounding halves up.
///
/// That is the specification's Scale, but for the last reduction, which packing does.
#[inline(always)]
fn round_off(bits: usize, poly: &Poly) -> Poly {
    from_fn(|t| poly[t].wrapping_add(1 << (bits - 1)) >> bits)
}

/// Whether each bit of the message is sent twice, as in TiMER, whose message has only 128 bits.
const fn is_doubled<P: ParameterSet>() -> bool {
    8 * P::MessageSize::USIZE < DEGREE
}

/// Spreads the message over a polynomial: coefficient t is q/2 if bit t is set, and 0 otherwise.
fn encode<P: ParameterSet>(message: &Message<P>) -> Poly {
    // TiMER has q/2 − 1 instead, as in its reference code.
    let one = (1 << (P::LOG_Q - 1)) - u16::from(is_doubled::<P>());
    let mut poly = [0; DEGREE];
    for (group, &byte) in poly.as_chunks_mut::<8>().0.iter_mut().zip(message.iter().cycle()) {
        // The barrier keeps the compiler from seeing a choice between two values, which it may turn into a branch.
        let bits: [u16; 8] = std::hint::black_box(from_fn(|t| u16::from(byte >> t & 1)));
        *group = bits.map(|bit| bit.wrapping_mul(one));
    }
    poly
}

/// Reads the message from `w`, which is reduced mod p.
///
/// Bit t is set if p/4 ≤ w\[t\] < 3p/4. In TiMER it is set if the distances of its two values from p/2 add up to less
/// than p/2.
pub(super) fn decode<P: ParameterSet>(w: &Poly) -> Message<P> {
    let half = 1 << (P::LOG_P - 1);
    let bit = |t: usize| {
        if !is_doubled::<P>() {
            // Adding p/4 moves that interval to [p/2, p), where the top bit is set.
            return w[t].wrapping_add(half / 2) >> (P::LOG_P - 1) & 1;
        }
        let alpha = w[t];
        let beta = w[t + DEGREE / 2];
        // A tie counts as a one if both values are low.
        let bound = half.wrapping_add(is_below(alpha | beta, half));
        is_below(distance(alpha, half).wrapping_add(distance(beta, half)), bound)
    };
    Array::from_fn(|byte| (0..8).fold(0, |bits, t| bits | (bit(8 * byte + t) as u8) << t))
}

/// Returns |a − b|, without a branch.
fn distance(a: u16, b: u16) -> u16 {
    let negative = is_below(a, b).wrapping_neg();
    (a.wrapping_sub(b) ^ negative).wrapping_sub(negative)
}
