//! The Fiat–Shamir transcript: the chain of hashes h0 to h5, and the challenges drawn from it.
//!
//! Prover and verifier share it. Each message moves the chain on, and the next challenge comes from the new hash:
//!
//! ```text
//! h_n = XOF256("proof round n", h_{n−1} ‖ message n)[:32]
//! ```

use swoosh_base::xof::XofReader;
use zeroize::zeroize_bytes;

use super::merkle::Hash;
use super::parameters::{DEGREE_TESTS, POINTS, QUERIES, REPETITIONS, Shape};
use crate::Fingerprint;
use crate::small_field::{Fp, P, element_bytes};
use swoosh_base::declassified;
use swoosh_base::xof::{Xof128, Xof256};

static STATEMENT: Xof256 = Xof256::new("proof statement");
static ROUND_1: Xof256 = Xof256::new("proof round 1");
static ROUND_2: Xof256 = Xof256::new("proof round 2");
static ROUND_3: Xof256 = Xof256::new("proof round 3");
static ROUND_4: Xof256 = Xof256::new("proof round 4");
static ROUND_5: Xof256 = Xof256::new("proof round 5");
static DEGREE_CHALLENGE: Xof128 = Xof128::new("proof degree challenge");
static LINEAR_CHALLENGE: Xof128 = Xof128::new("proof linear challenge");
static CUBIC_CHALLENGE: Xof128 = Xof128::new("proof cubic challenge");
static QUERY_CHALLENGE: Xof128 = Xof128::new("proof query challenge");

/// What a proof is bound to, beside the key.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// The proof that is attached to a key.
    Key,
    /// A signature on a message of swoosh's own protocols.
    Signature(&'a [u8]),
    /// An application's signature on a message.
    SignatureInContext { context: &'a [u8], message: &'a [u8] },
}

/// The state of the chain. Each method takes the prover's next message, and returns the next challenge.
#[derive(Clone)]
pub(super) struct Transcript {
    shape: Shape,
    /// The latest of h0 to h5.
    pub(super) hash: Hash,
}

impl Transcript {
    /// Starts the chain at h0 = XOF256("proof statement", fingerprint ‖ purpose).
    pub(super) fn new(shape: Shape, fingerprint: Fingerprint, purpose: Purpose<'_>) -> Self {
        let hash = match purpose {
            Purpose::Key => STATEMENT.hash(&[fingerprint.as_bytes(), &[0]]),
            Purpose::Signature(message) => STATEMENT.hash(&[fingerprint.as_bytes(), &[1], message]),
            Purpose::SignatureInContext { context, message } => {
                let context_len = (context.len() as u64).to_le_bytes();
                STATEMENT.hash(&[fingerprint.as_bytes(), &[2], &context_len, context, message])
            }
        };
        Self { shape, hash }
    }

    /// Takes the root and returns Γ: for each of the 32 degree tests, a factor for each data row.
    pub(super) fn degree_challenge(&mut self, root: &Hash) -> Vec<Fp> {
        self.hash = ROUND_1.hash(&[&self.hash, root]);
        self.draw(&DEGREE_CHALLENGE, DEGREE_TESTS * self.shape.data_rows())
    }

    /// Takes R and returns h2, from which the lattice draws its challenge ρ.
    pub(super) fn ring_challenge(&mut self, combinations: &[Fp]) -> Hash {
        self.absorb(&ROUND_2, combinations);
        self.hash
    }

    /// Takes δ and returns β: for each repetition, a factor for each equation.
    pub(super) fn linear_challenge(&mut self, padded_carries: &[Fp]) -> Vec<Fp> {
        self.absorb(&ROUND_3, padded_carries);
        self.draw(&LINEAR_CHALLENGE, REPETITIONS * self.shape.equations())
    }

    /// Takes S and returns α: for each repetition, a factor for each row W_i.
    pub(super) fn cubic_challenge(&mut self, remainders: &[Fp]) -> Vec<Fp> {
        self.absorb(&ROUND_4, remainders);
        self.draw(&CUBIC_CHALLENGE, REPETITIONS * self.shape.ternary_rows())
    }

    /// Takes T and returns the indices of the 25 columns to open, in increasing order.
    pub(super) fn query_challenge(&mut self, quotients: &[Fp]) -> Vec<usize> {
        self.absorb(&ROUND_5, quotients);
        let mut stream = QUERY_CHALLENGE.reader(&[&self.hash]);
        let mut indices = std::collections::BTreeSet::new();
        while indices.len() < QUERIES {
            let mut bytes = [0; 2];
            stream.read(&mut bytes);
            indices.insert(usize::from(u16::from_le_bytes(bytes)) % POINTS);
        }
        indices.into_iter().collect()
    }

    /// Moves the chain on by one message.
    fn absorb(&mut self, round: &Xof256, message: &[Fp]) {
        self.hash = round.hash(&[&self.hash, &element_bytes(message)]);
    }

    /// Draws `count` elements from the stream of `challenge` on the latest hash.
    fn draw(&self, challenge: &Xof128, count: usize) -> Vec<Fp> {
        let mut elements = vec![Fp::ZERO; count];
        draw(&mut challenge.reader(&[&self.hash]), &mut elements);
        elements
    }
}

/// Fills `out` with uniform elements by rejection sampling, and reads no further than the last of them.
///
/// This is the specification's `draw`: read a `u32`, clear its top bit, and read again while the result is p or more.
pub(super) fn draw(stream: &mut impl XofReader, mut out: &mut [Fp]) {
    const BATCH: usize = 256;
    let mut buffer = [[0; 4]; BATCH];
    while !out.is_empty() {
        let words = &mut buffer[..out.len().min(BATCH)];
        stream.read(words.as_flattened_mut());
        let mut filled = 0;
        for word in words {
            let candidate = u32::from_le_bytes(*word) & (u32::MAX >> 1);
            out[filled] = Fp(candidate);
            // That a candidate was skipped says nothing about those that were kept.
            filled += usize::from(declassified(u8::from(candidate < P)));
        }
        out = &mut out[filled..];
    }
    zeroize_bytes(buffer.as_flattened_mut());
}
