//! The Keccak sponge (FIPS 202) on many messages at once, one in each lane of the CPU's vectors.

use crate::secret::Wiped;

/// One Keccak state.
pub type State = [u64; 25];

/// Several states that are permuted together. The caller chooses their layout and their kernels.
pub trait Lanes {
    /// The number of states.
    fn count(&self) -> usize;

    /// Sets every state to `state`.
    fn reset(&mut self, state: &State);

    /// XORs `len` bytes, at most the rate, from `messages[lane·stride..]` into the start of each state.
    fn absorb(&mut self, messages: &[u8], stride: usize, len: usize);

    /// XORs `bits` into word `index` of every state.
    fn xor_word(&mut self, index: usize, bits: u64);

    /// Applies Keccak-f\[1600\] to every state.
    fn permute(&mut self);

    /// Copies the first `len` bytes, at most the rate, of each state to `outputs[lane·stride..]`.
    fn squeeze(&self, outputs: &mut [u8], stride: usize, len: usize);
}

/// One function of the Keccak family, which takes and gives `RATE` bytes for each permutation.
pub struct Sponge<const RATE: usize> {
    start: State,
    /// The function's own suffix, lowest bit first, and then the first 1 of the padding 10*1.
    suffix: u8,
}

impl<const RATE: usize> Sponge<RATE> {
    /// SHAKE, whose suffix is 1111.
    pub const SHAKE: Self = Self { start: [0; 25], suffix: 0b1_1111 };

    /// cSHAKE, whose suffix is 00. `start` is the state once its customization string is absorbed.
    pub(crate) fn cshake(start: State) -> Self {
        Self { start, suffix: 0b1_00 }
    }

    /// Hashes `count` messages of one length, laid end to end, to as many outputs of one length.
    #[inline]
    pub fn hash_each(&self, mut lanes: impl Lanes, count: usize, messages: &[u8], outputs: &mut [u8]) {
        let batch_messages_len = lanes.count() * (messages.len() / count);
        let batch_outputs_len = lanes.count() * (outputs.len() / count);
        for (messages, outputs) in messages.chunks(batch_messages_len).zip(outputs.chunks_mut(batch_outputs_len)) {
            if messages.len() == batch_messages_len {
                self.hash_batch(&mut lanes, messages, outputs);
            } else {
                // The last batch leaves lanes over. They hash zeros, and their outputs are dropped.
                let mut padded = Wiped::zeroed(batch_messages_len + batch_outputs_len);
                let (all_messages, all_outputs) = padded.split_at_mut(batch_messages_len);
                all_messages[..messages.len()].copy_from_slice(messages);
                self.hash_batch(&mut lanes, all_messages, all_outputs);
                outputs.copy_from_slice(&all_outputs[..outputs.len()]);
            }
        }
    }

    /// Hashes one message in each lane.
    #[inline]
    fn hash_batch(&self, lanes: &mut impl Lanes, messages: &[u8], outputs: &mut [u8]) {
        let message_len = messages.len() / lanes.count();
        let output_len = outputs.len() / lanes.count();
        lanes.reset(&self.start);

        let tail_len = message_len % RATE;
        let tail_start = message_len - tail_len;
        for offset in (0..tail_start).step_by(RATE) {
            lanes.absorb(&messages[offset..], message_len, RATE);
            lanes.permute();
        }
        lanes.absorb(&messages[tail_start..], message_len, tail_len);
        // The suffix follows the message, and the padding's last 1 is the block's last bit.
        lanes.xor_word(tail_len / 8, u64::from(self.suffix) << (8 * (tail_len % 8)));
        lanes.xor_word(RATE / 8 - 1, 1 << 63);

        for offset in (0..output_len).step_by(RATE) {
            lanes.permute();
            lanes.squeeze(&mut outputs[offset..], output_len, RATE.min(output_len - offset));
        }
    }
}
