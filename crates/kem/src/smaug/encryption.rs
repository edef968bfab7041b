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

/// μ.
pub(super) type Message<P> = Array<u8, <P as Constants>::MessageSize>;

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

pub(super) fn decrypt<P: ParameterSet>(s: &[Poly], ciphertext: &Ciphertext<P>) -> Message<P> {
    let (c1, c2) = ciphertext.split_at(P::RANK * packed_len(P::LOG_P));
    let c1: Vec<_> = c1.chunks_exact(packed_len(P::LOG_P)).map(|packed| unpack(P::LOG_P, packed)).collect();
    let c2 = unpack(P::LOG_P_PRIME, c2).map(|value| value << (P::LOG_P - P::LOG_P_PRIME));
    decode::<P>(&add(&c2, &inner_product(&c1, s)).map(|value| value & mask(P::LOG_P)))
}

/// Scale, but for the last reduction, which packing does.
#[inline(always)]
fn round_off(bits: usize, poly: &Poly) -> Poly {
    from_fn(|t| poly[t].wrapping_add(1 << (bits - 1)) >> bits)
}

/// TiMER's message has 128 bits, and each is sent twice.
const fn is_doubled<P: ParameterSet>() -> bool {
    8 * P::MessageSize::USIZE < DEGREE
}

fn encode<P: ParameterSet>(message: &Message<P>) -> Poly {
    // TiMER's q/2 − 1 is as its reference code has it.
    let one = (1 << (P::LOG_Q - 1)) - u16::from(is_doubled::<P>());
    let mut poly = [0; DEGREE];
    for (group, &byte) in poly.as_chunks_mut::<8>().0.iter_mut().zip(message.iter().cycle()) {
        // The barrier keeps the compiler from seeing a choice between two values, which it may turn into a branch.
        let bits: [u16; 8] = std::hint::black_box(from_fn(|t| u16::from(byte >> t & 1)));
        *group = bits.map(|bit| bit.wrapping_mul(one));
    }
    poly
}

/// `w` is reduced mod p.
pub(super) fn decode<P: ParameterSet>(w: &Poly) -> Message<P> {
    let half = 1 << (P::LOG_P - 1);
    let bit = |t: usize| {
        if !is_doubled::<P>() {
            return w[t].wrapping_add(half / 2) >> (P::LOG_P - 1) & 1;
        }
        let (alpha, beta) = (w[t], w[t + DEGREE / 2]);
        // A tie counts as a one if both values are low.
        let bound = half.wrapping_add(is_below(alpha | beta, half));
        is_below(distance(alpha, half).wrapping_add(distance(beta, half)), bound)
    };
    Array::from_fn(|byte| (0..8).fold(0, |bits, t| bits | (bit(8 * byte + t) as u8) << t))
}

fn distance(a: u16, b: u16) -> u16 {
    let negative = is_below(a, b).wrapping_neg();
    (a.wrapping_sub(b) ^ negative).wrapping_sub(negative)
}
