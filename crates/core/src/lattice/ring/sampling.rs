//! Public values drawn from hashes: the element a, the offset, and the proof's challenges.

use bytemuck::{Zeroable, cast_slice_mut};

use super::KeyResidues;
use super::primes::PRIMES;
use super::residue::Entry;
use crate::backend::{Kernels, PrimeKernels};
use crate::lattice::{
    FingerprintPair, KEY_BITS, OFFSET, OFFSET_STREAMS, RING_CHALLENGE, challenge_messages, offset_messages,
};
use crate::prime::Prime;
use swoosh_base::xof::{Xof, Xof128};

static GENERATOR: Xof128 = Xof128::new("ring generator");

/// The number of entries that come from one stream.
const STREAM_LEN: usize = 1024;
/// The mask that clears the top bit of a word.
const LOW_31_BITS: u32 = u32::MAX >> 1;

/// Draws the entries of a modulo q_k. Stream j is XOF128("ring generator", u8(n/1024) ‖ u8(k) ‖ u8(j)).
pub(super) fn generator(kernels: impl Kernels, k: usize, degree: usize) -> Vec<Entry> {
    let streams = degree / STREAM_LEN;
    let messages: Vec<u8> = (0..streams).flat_map(|j| [streams as u8, k as u8, j as u8]).collect();
    let mut entries = vec![Entry(0); degree];
    draw_from_each(kernels, &GENERATOR, streams, &messages, STREAM_LEN, |j, stream| {
        below(kernels, stream, PRIMES[k], cast_slice_mut(&mut entries[j * STREAM_LEN..][..STREAM_LEN]))
    });
    entries
}

/// Draws the offset r, which moves the product away from the rounding edges whatever the two keys are.
///
/// Stream i is XOF256("offset", pair ‖ u8(i)). It gives 32 values modulo q₀, then the same 32 modulo q₁, and so on.
pub(super) fn offset(kernels: impl Kernels, pair: &FingerprintPair) -> KeyResidues {
    const VALUES_PER_STREAM: usize = KEY_BITS / OFFSET_STREAMS;
    let messages = offset_messages(pair);
    let mut offset = KeyResidues::zeroed();
    draw_from_each(
        kernels,
        &OFFSET,
        OFFSET_STREAMS,
        messages.as_flattened(),
        VALUES_PER_STREAM * PRIMES.len(),
        |i, stream| {
            for (residues, prime) in offset.iter_mut().zip(PRIMES) {
                below(
                    kernels,
                    stream,
                    prime,
                    cast_slice_mut(&mut residues[i * VALUES_PER_STREAM..][..VALUES_PER_STREAM]),
                )?;
            }
            Some(())
        },
    );
    offset
}

/// Sets `out` to the 31-bit values that give the entries of ρ_r modulo every prime. None is skipped.
pub(super) fn challenge(kernels: impl Kernels, h2: &[u8; 32], r: usize, out: &mut [u32]) {
    let streams = out.len() / STREAM_LEN;
    RING_CHALLENGE.hash_each(kernels.lanes(), streams, &challenge_messages(h2, r as u8, streams), cast_slice_mut(out));
    for word in out {
        *word = u32::from_le(*word) & LOW_31_BITS;
    }
}

/// Whether every little-endian word is below the prime.
pub(super) fn all_below(kernels: impl PrimeKernels, words: &[[u8; 4]], prime: Prime) -> bool {
    kernels.vectorise(
        #[inline(always)]
        || {
            // Without an early exit, the loop vectorises.
            let mut any_too_large = false;
            for word in words {
                any_too_large |= u32::from_le_bytes(*word) >= prime.q;
            }
            !any_too_large
        },
    )
}

/// Hashes `count` messages side by side, and hands `draw` the number and the words of each stream.
///
/// `draw` wants `wanted` words, and a few more for those that it skips. The rest of the sponge's last block nearly always
/// covers them. If it does not, `draw` returns `None`, and everything is drawn again from streams that are a block longer.
pub(super) fn draw_from_each<const RATE: usize>(
    kernels: impl Kernels,
    xof: &Xof<RATE>,
    count: usize,
    messages: &[u8],
    wanted: usize,
    mut draw: impl FnMut(usize, &mut &[[u8; 4]]) -> Option<()>,
) {
    for blocks in (4 * wanted).div_ceil(RATE).. {
        let mut bytes = vec![0; count * blocks * RATE];
        xof.hash_each(kernels.lanes(), count, messages, &mut bytes);
        let mut streams = bytes.chunks(blocks * RATE).enumerate();
        if streams.all(|(i, stream)| draw(i, &mut stream.as_chunks().0).is_some()) {
            return;
        }
    }
}

/// Fills `out` by the specification's `below`: it clears each word's top bit, and skips those that are not below the
/// prime. It moves `stream` past the words that it has read, and returns `None` if they run out.
pub(super) fn below(kernels: impl PrimeKernels, stream: &mut &[[u8; 4]], prime: Prime, out: &mut [u32]) -> Option<()> {
    // The least prime is 2³¹ − 2,686,975, so at most one word in 799 is skipped. Most runs of this length can be copied
    // whole.
    const RUN: usize = 32;
    for out in out.chunks_mut(RUN) {
        let words = stream.get(..out.len())?;
        let none_skipped = kernels.vectorise(
            #[inline(always)]
            || {
                let mut any_too_large = false;
                for (out, word) in out.iter_mut().zip(words) {
                    *out = u32::from_le_bytes(*word) & LOW_31_BITS;
                    any_too_large |= *out >= prime.q;
                }
                !any_too_large
            },
        );
        if none_skipped {
            *stream = &stream[out.len()..];
            continue;
        }
        for out in out {
            *out = loop {
                let candidate = u32::from_le_bytes(*stream.split_off_first()?) & LOW_31_BITS;
                if candidate < prime.q {
                    break candidate;
                }
            };
        }
    }
    Some(())
}
