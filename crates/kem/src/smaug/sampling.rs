//! The four samplers. The index byte is k·i for s and e, but i for r.

use std::array::from_fn;

use swoosh_base::{Wiped, declassified, declassify};

use super::packing::{packed_len, unpack};
use super::shake::{SHAKE128, SHAKE256, shake_each};
use super::{DEGREE, ParameterSet, Poly};

const SPARES: usize = 52;
/// The words, their spares, and a sign bit for each coefficient.
pub(super) const SECRET_STREAM_LEN: usize = 2 * (DEGREE + SPARES) + DEGREE / 8;
const ERROR_BITS: usize = 10;

/// A, row by row.
pub(super) fn matrix<P: ParameterSet>(rho: &[u8; 32]) -> Vec<Poly> {
    let positions: Vec<_> = (0..P::RANK as u8).flat_map(|i| (0..P::RANK as u8).map(move |j| [i, j])).collect();
    let len = packed_len(P::LOG_Q);
    shake_each(&SHAKE128, rho, &positions, len).chunks_exact(len).map(|entry| unpack(P::LOG_Q, entry)).collect()
}

/// s: exactly h coefficients of each polynomial are ±1.
pub(super) fn secret<P: ParameterSet>(sigma: &[u8; 32]) -> Wiped<Poly> {
    let attempts = (0..=u8::MAX).map(|attempt| {
        let suffixes: Vec<_> = (0..P::RANK).map(|i| [(P::RANK * i) as u8, attempt]).collect();
        shake_each(&SHAKE256, sigma, &suffixes, SECRET_STREAM_LEN)
    });
    let mut s = Wiped::<Poly>::zeroed(P::RANK);
    let mut pending: Vec<_> = (0..P::RANK).collect();
    for streams in attempts {
        let streams = streams.as_chunks().0;
        pending.retain(|&i| fixed_weight(P::WEIGHT, &streams[i]).map(|poly| s[i] = poly).is_none());
        if pending.is_empty() {
            return s;
        }
    }
    unreachable!("each of 256 attempts needed more than {SPARES} spares, where 0.2 are expected")
}

/// One attempt, or nothing if the spares run out.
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
    Some(from_fn(|t| {
        let uniform = (i32::from(words[t]) * (DEGREE - t) as i32) >> 16;
        let is_zero = (uniform - zeros_left) >> 31;
        zeros_left += is_zero;
        let sign = u16::from(signs[16 * (t / 128) + t % 16] >> (t / 16 % 8) & 1);
        (2 * sign).wrapping_sub(1) & !is_zero as u16
    }))
}

/// 1 if ⌊word·m / 2¹⁶⌋ must not serve as a uniform value below m = 256 − t, by Lemire's rule.
#[inline]
fn is_biased(word: u16, t: usize) -> u8 {
    const THRESHOLDS: Poly = {
        let (mut thresholds, mut t) = ([0; DEGREE], 0);
        while t < DEGREE {
            thresholds[t] = ((1 << 16) % (DEGREE - t)) as u16;
            t += 1;
        }
        thresholds
    };
    is_below(word.wrapping_mul((DEGREE - t) as u16), THRESHOLDS[t]) as u8
}

/// e: |e| is 0, 1, 2 and 3 for 191, 247, 67 and 7 of the 512 values of nine bits, and the tenth bit is the sign.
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
        let (one, two, three) = (at_least(191), at_least(438), at_least(505));
        *group = from_fn(|t| {
            let bit = |plane: u8| u16::from(plane >> t & 1);
            negated_if(bit(planes[9]), bit(one) + bit(two) + bit(three))
        });
    }
    e
}

/// r: ternary, and sparse on average.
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

#[inline]
fn negated_if(bit: u16, value: u16) -> u16 {
    (value ^ bit.wrapping_neg()).wrapping_add(bit)
}

/// 1 if a < b, and 0 otherwise.
#[inline]
pub(super) fn is_below(a: u16, b: u16) -> u16 {
    (u32::from(a).wrapping_sub(b.into()) >> 31) as u16
}
