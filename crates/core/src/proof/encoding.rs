//! A proof's parts, and its bytes.

use super::merkle::{Hash, Salt};
use super::parameters::{DEGREE_TESTS, PACKING, QUERIES, QUOTIENT_LEN, REPETITIONS, ROW_LEN, Shape};
use crate::small_field::{Fp, P, element_bytes};

const VERSION: u8 = 1;

#[derive(Default)]
pub(super) struct Proof {
    pub(super) root: Hash,
    /// R.
    pub(super) combinations: Vec<Fp>,
    /// δ.
    pub(super) padded_carries: Vec<Fp>,
    /// S.
    pub(super) remainders: Vec<Fp>,
    /// T.
    pub(super) quotients: Vec<Fp>,
    pub(super) openings: Vec<Opening>,
    pub(super) siblings: Vec<Hash>,
}

pub(super) struct Opening {
    pub(super) salt: Salt,
    /// Those of the [opened rows](Shape::opened_rows).
    pub(super) values: Vec<Fp>,
}

impl Proof {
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

    /// Checks all of the encoding but the number of siblings, which depends on the challenges.
    pub(super) fn parse(shape: Shape, bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes.strip_prefix(&[VERSION])?);
        Some(Self {
            root: reader.hash()?,
            combinations: reader.elements(DEGREE_TESTS * ROW_LEN)?,
            padded_carries: reader.elements(shape.digits())?,
            remainders: reader.elements(REPETITIONS * PACKING)?,
            quotients: reader.elements(REPETITIONS * QUOTIENT_LEN)?,
            openings: (0..QUERIES)
                .map(|_| Some(Opening { salt: reader.hash()?, values: reader.elements(shape.opened_rows())? }))
                .collect::<Option<_>>()?,
            siblings: match reader.0.as_chunks() {
                (siblings, []) => siblings.to_vec(),
                _ => return None,
            },
        })
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn hash(&mut self) -> Option<Hash> {
        self.0.split_off(..size_of::<Hash>())?.try_into().ok()
    }

    fn elements(&mut self, count: usize) -> Option<Vec<Fp>> {
        let words = self.0.split_off(..4 * count)?.as_chunks().0;
        let elements: Vec<_> = words.iter().map(|word| Fp(u32::from_le_bytes(*word))).collect();
        elements.iter().all(|element| element.0 < P).then_some(elements)
    }
}
