//! The specification's byte streams: XOF128 and XOF256, singly or many at once, and CTR.

use std::sync::OnceLock;

use aes::Aes256;
use aes::cipher::{KeyIvInit, StreamCipher};
use bytemuck::bytes_of_mut;
use cshake::digest::{ExtendableOutput, Update, XofReader};
use cshake::{CShake, CShakeReader};
use zeroize::zeroize_bytes;

use crate::backend::{KECCAK_LANES, KeccakStates, Kernels};
use crate::secret::Wiped;

const PREFIX: &str = "swoosh-v1 ";

pub(crate) type Xof128 = Xof<168>;
pub(crate) type Xof256 = Xof<136>;

/// cSHAKE under one label. Absorbing the label costs a permutation, so a `static` of this type keeps the result.
pub(crate) struct Xof<const RATE: usize> {
    label: &'static str,
    single: OnceLock<CShake<RATE>>,
    batched: OnceLock<[u64; 25]>,
}

/// Aligned, so that no vector straddles two cache lines.
#[repr(align(64))]
struct Sponges(KeccakStates);

impl<const RATE: usize> Xof<RATE> {
    pub(crate) const fn new(label: &'static str) -> Self {
        Self { label, single: OnceLock::new(), batched: OnceLock::new() }
    }

    /// The output for the concatenation of `parts`.
    pub(crate) fn reader(&self, parts: &[&[u8]]) -> CShakeReader<RATE> {
        let labelled = || CShake::new_with_function_name(b"", [PREFIX, self.label].concat().as_bytes());
        let mut sponge = self.single.get_or_init(labelled).clone();
        parts.iter().for_each(|part| sponge.update(part));
        sponge.finalize_xof()
    }

    pub(crate) fn hash<const N: usize>(&self, parts: &[&[u8]]) -> [u8; N] {
        let mut out = [0; N];
        self.reader(parts).read(&mut out);
        out
    }

    pub(crate) fn secret(&self, parts: &[&[u8]], len: usize) -> Wiped<u8> {
        let mut out = Wiped::zeroed(len);
        self.reader(parts).read(&mut out);
        out
    }

    /// Hashes `count` messages of one length, laid end to end, to as many outputs of one length.
    pub(crate) fn hash_each(&self, kernels: impl Kernels, count: usize, messages: &[u8], outputs: &mut [u8]) {
        let (message_len, output_len) = (messages.len() / count, outputs.len() / count);
        let mut sponges = Sponges([[0; KECCAK_LANES]; 25]);
        let batches = messages.chunks(KECCAK_LANES * message_len).zip(outputs.chunks_mut(KECCAK_LANES * output_len));
        for (messages, outputs) in batches {
            if messages.len() == KECCAK_LANES * message_len {
                self.hash_batch(kernels, &mut sponges.0, messages, outputs);
            } else {
                let mut padded = Wiped::zeroed(KECCAK_LANES * (message_len + output_len));
                let (all_messages, all_outputs) = padded.split_at_mut(KECCAK_LANES * message_len);
                all_messages[..messages.len()].copy_from_slice(messages);
                self.hash_batch(kernels, &mut sponges.0, all_messages, all_outputs);
                outputs.copy_from_slice(&all_outputs[..outputs.len()]);
            }
        }
        zeroize_bytes(bytes_of_mut(&mut sponges.0));
    }

    fn hash_batch(&self, kernels: impl Kernels, states: &mut KeccakStates, messages: &[u8], outputs: &mut [u8]) {
        let (message_len, output_len) = (messages.len() / KECCAK_LANES, outputs.len() / KECCAK_LANES);
        for (lanes, &word) in states.iter_mut().zip(self.batched.get_or_init(|| self.labelled_state())) {
            *lanes = [word; KECCAK_LANES];
        }

        let tail = message_len % RATE;
        for offset in (0..message_len - tail).step_by(RATE) {
            kernels.absorb(states, &messages[offset..], message_len, RATE);
            kernels.keccak_f(states);
        }
        kernels.absorb(states, &messages[message_len - tail..], message_len, tail);
        // cSHAKE's suffix 00, then the padding 10*1.
        states[tail / 8] = states[tail / 8].map(|word| word ^ 0x04 << (8 * (tail % 8)));
        states[RATE / 8 - 1] = states[RATE / 8 - 1].map(|word| word ^ 1 << 63);

        for offset in (0..output_len).step_by(RATE) {
            kernels.keccak_f(states);
            kernels.squeeze(states, &mut outputs[offset..], output_len, RATE.min(output_len - offset));
        }
    }

    /// The state after bytepad(encode_string("") ‖ encode_string(customization), RATE) of NIST SP 800-185, section 3.3.
    fn labelled_state(&self) -> [u64; 25] {
        let bits = u16::try_from(8 * (PREFIX.len() + self.label.len())).expect("labels are short").to_be_bytes();
        let bits = &bits[usize::from(bits[0] == 0)..];
        let mut block =
            [&[1, RATE as u8, 1, 0, bits.len() as u8], bits, PREFIX.as_bytes(), self.label.as_bytes()].concat();
        assert!(block.len() <= RATE, "labels are short");
        block.resize(200, 0);
        let mut state = std::array::from_fn(|i| u64::from_le_bytes(block.as_chunks().0[i]));
        keccak::Keccak::new().with_f1600(|permute| permute(&mut state));
        state
    }
}

/// CTR(key, a, b): the AES-256 keystream whose first counter block starts with the bytes a and b.
pub(crate) struct Ctr(ctr::Ctr128BE<Aes256>);

impl Ctr {
    pub(crate) fn new(key: &[u8], a: u8, b: u8) -> Self {
        let mut counter = [0; 16];
        counter[..2].copy_from_slice(&[a, b]);
        Self(ctr::Ctr128BE::new_from_slices(key, &counter).expect("keys have 32 bytes"))
    }
}

impl XofReader for Ctr {
    fn read(&mut self, out: &mut [u8]) {
        self.0.write_keystream(out);
    }
}
