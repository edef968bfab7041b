//! The two lattices, behind one interface. Keys, files and the proof are written once over it.
//!
//! In both, a *half* of a public key is b = a·s + e, where a is public and s and e are noise. Two parties multiply their
//! own s by the other's b, and get values that are close enough to round to the same key.

mod folded;
mod half;
pub(crate) mod noise;
pub(crate) mod paper;
pub(crate) mod ring;

pub(crate) use folded::{CarryTerm, FoldedEquations, ProofSizes};
pub(crate) use half::{Half, PublicHalf, SecretHalf};

use crate::spec::{LatticeKind, Side, Sides, Suite};
use swoosh_base::Wiped;
use swoosh_base::xof::{Xof128, Xof256};

static OFFSET: Xof256 = Xof256::new("offset");
static RING_CHALLENGE: Xof128 = Xof128::new("proof ring challenge");

/// The fingerprints of the keys that play left and right.
pub(crate) type FingerprintPair = [[u8; 32]; 2];

/// The number of bits in a shared key, and so of coefficients that are rounded.
const KEY_BITS: usize = 256;
/// The number of streams from which the offset of those coefficients is drawn.
const OFFSET_STREAMS: usize = 8;

/// The operations that keys and proofs need of a lattice. Each runs on the current backend.
pub(crate) trait Lattice: Sync {
    /// The halves of a key with these sides, in the order of its file.
    fn halves(&self, sides: Sides) -> &'static [Half];

    /// The half that plays `side`.
    fn half_for(&self, side: Side) -> Half;

    /// The number of coefficients in one s, or in one e.
    fn noise_len(&self) -> usize;

    /// The length of a half in a file.
    fn half_bytes(&self) -> usize;

    /// The length of the pieces of a half that its fingerprint hashes apart.
    fn chunk_bytes(&self) -> usize;

    /// Whether every value in a half of the right length is below its modulus.
    fn is_reduced(&self, half: &[u8]) -> bool;

    /// Announces a proof, so that the lattice can cache what proving needs twice.
    fn prepare_to_prove(&self) {}

    /// Computes the bytes of b = a·s + e for each of `halves`. `witness` holds s and then e for each.
    fn make_halves(&self, halves: &[Half], witness: &[i8]) -> Vec<Vec<u8>>;

    /// Computes the shared key k: s·b plus the offset of this pair, rounded.
    fn shared_key(&self, own: SecretHalf<'_>, peer: &PublicHalf, pair: &FingerprintPair) -> Wiped<u8>;

    /// The sizes that the lattice gives the proof.
    fn proof_sizes(&self) -> ProofSizes;

    /// Step 3 of the proof: folds the key's equations by the challenge that `h2` stands for.
    fn fold(&self, halves: &[PublicHalf], h2: &[u8; 32]) -> FoldedEquations;

    /// The two carries in equation j, with their factors.
    fn carry_terms(&self, j: usize) -> [CarryTerm; 2];

    /// Computes the carries that make the equations hold, from their [`FoldedEquations::differences`]. Both are secret.
    fn carries(&self, differences: &[i32]) -> Wiped<i32>;
}

/// Returns the lattice of a suite.
pub(crate) fn of(suite: Suite) -> &'static dyn Lattice {
    match suite.lattice() {
        LatticeKind::Paper => &paper::Paper,
        LatticeKind::Ring8k => &ring::RING_8K,
        LatticeKind::Ring16k => &ring::RING_16K,
    }
}

/// Returns the input of each stream i of the offset: pair ‖ u8(i).
fn offset_messages(pair: &FingerprintPair) -> [[u8; 65]; OFFSET_STREAMS] {
    let mut messages = [[0; 65]; OFFSET_STREAMS];
    for (i, message) in messages.iter_mut().enumerate() {
        message[..64].copy_from_slice(pair.as_flattened());
        message[64] = i as u8;
    }
    messages
}

/// Returns the input of each stream i of a challenge, end to end: h2 ‖ u8(`label`) ‖ u8(i).
fn challenge_messages(h2: &[u8; 32], label: u8, streams: usize) -> Vec<u8> {
    (0..streams as u8).flat_map(|i| h2.iter().copied().chain([label, i])).collect()
}
