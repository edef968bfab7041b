//! The four samplers. The index byte is k·i for s and e, but i for r.

use std::array::from_fn;

use swoosh_base::{Wiped, declassified, declassify};

use super::packing::{packed_len, unpack};
use super::shake::{SHAKE128, SHAKE256, shake_each};
use super::{DEGREE, ParameterSet, Poly};

/// The number of spare words in the stream of a secret polynomial, to stand in for biased ones.
const SPARES: usize = 52;
/// The length of that stream: a 16-bit word for each coefficient, the spares, and a sign bit for each coefficient.
pub(super) const SECRET_STREAM_LEN: usize = 2 * (DEGREE + SPARES) + DEGREE / 8;
/// The number of random bits behind each coefficient of e.
const ERROR_BITS: usize = 10;

/// Expands the public matrix, row by row: A\[i\]\[j\] = Unpack(SHAKE128(ρ ‖ i ‖ j)).
pub(super) fn matrix<P: ParameterSet>(rho: &[u8; 32]) -> Vec<Poly> {
    let positions: Vec<_> = (0..P::RANK as u8).flat_map(|i| (0..P::RANK as u8).map(move |j| [i, j])).collect();
    let len = packed_len(P::LOG_Q);
    shake_each(&SHAKE128, rho, &positions, len).chunks_exact(len).map(|entry| unpack(P::LOG_Q, entry)).collect()
}

/// Draws the secret s. Exactly h coefficients of each polynomial are ±1, and the rest are zero.
pub(super) fn secret<P: ParameterSet>(sigma: &[u8; 32]) -> Wiped<Poly> {
    let mut s = Wiped::<Poly>::zeroed(P::RANK);
    let mut pending: Vec<_> = (0..P::RANK).collect();
    for attempt in 0..=u8::MAX {
        let suffixes: Vec<_> = (0..P::RANK).map(|i| [(P::RANK * i) as u8, attempt]).collect();
        let streams = shake_each(&SHAKE256, sigma, &suffixes, SECRET_STREAM_LEN);
        let mut failed = Vec::new();
        for i in pending {
            match fixed_weight(P::WEIGHT, &streams.as_chunks().0[i]) {
                Some(poly) => s[i] = poly,
                None => failed.push(i),
            }
        }
        pending = failed;
        if pending.is_empty() {
            return s;
        }
    }
    unreachable!("each of 256 attempts needed more than {SPARES} spares, where 0.2 are expected")
}

/// Draws a polynomial with `weight` coefficients of ±1 from `stream`, or returns `None` if the spares run out.
///
/// With m places and z zeros left, the next coefficient is zero with probability z/m.
pub(super) fn fixed_weight(weight: usize, stream: &[u8; SECRET_STREAM_LEN]) -> Option<Poly> {
    let (words, signs) = stream.split_at(2 * (DEGREE + SPARES));
    let (words, spares) = words.as_chunks().0.split_at(DEGREE);
    let mut words: Poly = from_fn(|t| u16::from_le_bytes(words[t]));
    let mut spares = spares.iter().map(|&bytes| u16::from_le_bytes(bytes));

    // Whether a word is discarded says nothing about the value that is kept in its place.
    let mut discarded: [u8; DEGREE] = from_fn(|t| is_biased(words[t], t));
    declassify(&mut discarded);
    for t in (0..DEGREE).filter(|&t| discarded[t] == 1) {
        words[t] = spares.find(|&spare| declassified(is_biased(spare, t)) == 0)?;
    }

    let mut zeros_left = (DEGREE - weight) as i32;
    let mut poly = [0; DEGREE];
    for (t, coefficient) in poly.iter_mut().enumerate() {
        let uniform = (i32::from(words[t]) * (DEGREE - t) as i32) >> 16;
        // −1, which is all ones, if the coefficient is zero. Otherwise 0.
        let is_zero = (uniform - zeros_left) >> 31;
        zeros_left += is_zero;
        // The signs lie in two blocks of 16 bytes, and each block is read one bit plane at a time.
        let sign = u16::from(signs[16 * (t / 128) + t % 16] >> (t / 16 % 8) & 1);
        *coefficient = (2 * sign).wrapping_sub(1) & !is_zero as u16;
    }
    Some(poly)
}

/// Returns 1 if ⌊word·m/2¹⁶⌋ must not serve as a uniform value below m = 256 − t, and 0 otherwise.
///
/// By Lemire's rule, that is so if (word·m mod 2¹⁶) < (2¹⁶ mod m).
#[inline]
fn is_biased(word: u16, t: usize) -> u8 {
    const THRESHOLDS: Poly = {
        let mut thresholds = [0; DEGREE];
        let mut t = 0;
        while t < DEGREE {
            thresholds[t] = ((1 << 16) % (DEGREE - t)) as u16;
            t += 1;
        }
        thresholds
    };
    is_below(word.wrapping_mul((DEGREE - t) as u16), THRESHOLDS[t]) as u8
}

/// Draws the error e. Nine bits u give the size of a coefficient, and a tenth gives its sign.
///
/// | u | 0 to 190 | 191 to 437 | 438 to 504 | 505 to 511 |
/// |---|---|---|---|---|
/// | size | 0 | 1 | 2 | 3 |
pub(super) fn error<P: ParameterSet>(sigma: &[u8; 32]) -> Wiped<Poly> {
    let suffixes: Vec<_> = (0..P::RANK).map(|i| [(P::RANK * i) as u8]).collect();
    let streams = shake_each(&SHAKE256, sigma, &suffixes, packed_len(ERROR_BITS));
    let mut e = Wiped::<Poly>::zeroed(P::RANK);
    for (group, planes) in
        e.as_flattened_mut().as_chunks_mut::<8>().0.iter_mut().zip(streams.as_chunks::<ERROR_BITS>().0)
    {
        // Byte j holds bit j of eight coefficients. Comparing them plane by plane treats all eight at once.
        let at_least = |bound: u16| {
            (0..9).fold(0xff, |so_far, j| if bound >> j & 1 == 1 { planes[j] & so_far } else { planes[j] | so_far })
        };
        let [one, two, three] = [at_least(191), at_least(438), at_least(505)];
        *group = from_fn(|t| {
            let bit = |plane: u8| u16::from(plane >> t & 1);
            negated_if(bit(planes[9]), bit(one) + bit(two) + bit(three))
        });
    }
    e
}

/// Draws the ephemeral secret r, whose coefficients are −1, 0 or 1. Each comes from η bits y.
///
/// | η | coefficient | chance of +1, and of −1 |
/// |---|---|---|
/// | 2 | y₀ − y₁ | 1/4 |
/// | 3 | y₀·y₁·(1 − 2y₂) | 1/8 |
/// | 4 | (y₀ or y₁)·y₂·(1 − 2y₃) | 3/16 |
pub(super) fn ephemeral<P: ParameterSet>(tau: &[u8; 32]) -> Wiped<Poly> {
    let suffixes: Vec<_> = (0..P::RANK as u8).map(|i| [i]).collect();
    let streams = shake_each(&SHAKE256, tau, &suffixes, packed_len(P::ETA));
    let mut r = Wiped::<Poly>::zeroed(P::RANK);
    for (poly, stream) in r.iter_mut().zip(streams.chunks_exact(packed_len(P::ETA))) {
        *poly = unpack(P::ETA, stream).map(|bits| {
            let y = |j: usize| bits >> j & 1;
            match P::ETA {
                2 => y(0).wrapping_sub(y(1)),
                3 => negated_if(y(2), y(0) & y(1)),
                _ => negated_if(y(3), (y(0) | y(1)) & y(2)),
            }
        });
    }
    r
}

/// Returns −`value` if `bit` is 1, and `value` if it is 0, without a branch.
#[inline]
fn negated_if(bit: u16, value: u16) -> u16 {
    (value ^ bit.wrapping_neg()).wrapping_add(bit)
}

/// Returns 1 if a < b, and 0 otherwise, without a branch.
#[inline]
pub(super) fn is_below(a: u16, b: u16) -> u16 {
    (u32::from(a).wrapping_sub(b.into()) >> 31) as u16
}
