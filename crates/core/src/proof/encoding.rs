//! A proof's parts, and its bytes:
//!
//! ```text
//! u8(1) ‖ root ‖ R ‖ δ ‖ S ‖ T ‖ for each opened column: (salt ‖ values) ‖ siblings
//! ```

use super::merkle::{Hash, Salt};
use super::parameters::{DEGREE_TESTS, PACKING, QUERIES, QUOTIENT_LEN, REPETITIONS, ROW_LEN, Shape};
use crate::small_field::{Fp, P, element_bytes};

const VERSION: u8 = 1;

/// The prover's messages. A list of polynomials lies end to end, each with its lowest coefficient first.
#[derive(Default)]
pub(super) struct Proof {
    /// The root of the Merkle tree over all columns (step 1).
    pub(super) root: Hash,
    /// The 32 masked random combinations R_n of the rows (step 2).
    pub(super) combinations: Vec<Fp>,
    /// The digits of the carries under a one-time pad, δ (step 3).
    pub(super) padded_carries: Vec<Fp>,
    /// The five remainders S_r = F_r mod Z (step 4).
    pub(super) remainders: Vec<Fp>,
    /// The five masked quotients T_r (step 5).
    pub(super) quotients: Vec<Fp>,
    /// The 25 opened columns, in the order of their indices (step 6).
    pub(super) openings: Vec<Opening>,
    /// The nodes of the tree that the verifier cannot compute from those columns (step 6).
    pub(super) siblings: Vec<Hash>,
}

/// One opened column.
pub(super) struct Opening {
    /// The salt of the column's leaf.
    pub(super) salt: Salt,
    /// The values of the [opened rows](Shape::opened_rows).
    pub(super) values: Vec<Fp>,
}

impl Proof {
    /// Encodes the proof.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![VERSION];
        bytes.extend(self.root);
        for message in [&self.combinations, &self.padded_carries, &self.remainders, &self.quotients] {
            bytes.extend(element_bytes(message));
        }
        for opening in &self.openings {
            bytes.extend(opening.salt);
            bytes.extend(element_bytes(&opening.values));
        }
        bytes.extend(self.siblings.as_flattened());
        bytes
    }

    /// Decodes a proof, or returns `None` if it is malformed.
    ///
    /// The number of siblings depends on the challenges, so the verifier checks that itself.
    pub(super) fn parse(shape: Shape, bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes.strip_prefix(&[VERSION])?);
        let root = reader.hash()?;
        let combinations = reader.elements(DEGREE_TESTS * ROW_LEN)?;
        let padded_carries = reader.elements(shape.digits())?;
        let remainders = reader.elements(REPETITIONS * PACKING)?;
        let quotients = reader.elements(REPETITIONS * QUOTIENT_LEN)?;
        let mut openings = Vec::with_capacity(QUERIES);
        for _ in 0..QUERIES {
            let salt = reader.hash()?;
            let values = reader.elements(shape.opened_rows())?;
            openings.push(Opening { salt, values });
        }
        let siblings = reader.remaining_hashes()?;
        Some(Self { root, combinations, padded_carries, remainders, quotients, openings, siblings })
    }
}

/// The bytes of a proof that are not yet decoded.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    /// Takes a hash or a salt.
    fn hash(&mut self) -> Option<Hash> {
        self.0.split_off(..size_of::<Hash>())?.try_into().ok()
    }

    /// Takes all the rest, which must be whole hashes.
    fn remaining_hashes(self) -> Option<Vec<Hash>> {
        match self.0.as_chunks() {
            (hashes, []) => Some(hashes.to_vec()),
            _ => None,
        }
    }

    /// Takes `count` elements, each of which must be below p.
    fn elements(&mut self, count: usize) -> Option<Vec<Fp>> {
        let words = self.0.split_off(..4 * count)?.as_chunks().0;
        let elements: Vec<_> = words.iter().map(|word| Fp(u32::from_le_bytes(*word))).collect();
        elements.iter().all(|element| element.0 < P).then_some(elements)
    }
}
