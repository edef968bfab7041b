//! The commitment to the columns: salted leaves under a binary tree.

use super::parameters::POINTS;
use crate::backend::Kernels;
use crate::small_field::{Fp, write_elements};
use swoosh_base::Wiped;
use swoosh_base::xof::Xof128;

static LEAF: Xof128 = Xof128::new("proof leaf");
static NODE: Xof128 = Xof128::new("proof node");

pub(super) type Hash = [u8; 32];
pub(super) type Salt = [u8; 32];

/// The messages of some leaves, to be hashed together.
pub(super) struct Leaves {
    messages: Wiped<u8>,
    message_len: usize,
}

impl Leaves {
    pub(super) fn new(count: usize, rows: usize) -> Self {
        let message_len = size_of::<Salt>() + 8 + 4 * rows;
        Self { messages: Wiped::zeroed(count * message_len), message_len }
    }

    /// Makes leaf `n` of the batch the one for the column at x_j.
    pub(super) fn set(&mut self, n: usize, j: usize, salt: &Salt, column: &[Fp]) {
        let message = &mut self.messages[n * self.message_len..][..self.message_len];
        message[..32].copy_from_slice(salt);
        message[32..40].copy_from_slice(&(j as u64).to_le_bytes());
        write_elements(&mut message[40..], column);
    }

    pub(super) fn hash(&self, kernels: impl Kernels, out: &mut [Hash]) {
        LEAF.hash_each(kernels.lanes(), out.len(), &self.messages, out.as_flattened_mut());
    }
}

/// Every level, from the leaves to the root.
pub(super) struct Tree(Vec<Vec<Hash>>);

impl Tree {
    pub(super) fn new(kernels: impl Kernels, leaves: Vec<Hash>) -> Self {
        let above = |level: &Vec<Hash>| (level.len() > 1).then(|| parents(kernels, level));
        Self(std::iter::successors(Some(leaves), above).collect())
    }

    pub(super) fn root(&self) -> Hash {
        self.0[self.0.len() - 1][0]
    }

    /// The nodes that a verifier who has the leaves at `indices` cannot compute.
    pub(super) fn siblings(&self, indices: &[usize]) -> Vec<Hash> {
        let missing = |(level, children): (&Vec<Hash>, Vec<Child>)| -> Vec<Hash> {
            children.iter().filter(|child| !child.known).map(|child| level[child.index]).collect()
        };
        self.0.iter().zip(paths(indices)).flat_map(missing).collect()
    }
}

pub(super) fn sibling_count(indices: &[usize]) -> usize {
    paths(indices).flatten().filter(|child| !child.known).count()
}

/// The root above the `leaves` at `indices`, given exactly [`sibling_count`] siblings.
pub(super) fn root_above(kernels: impl Kernels, indices: &[usize], leaves: Vec<Hash>, siblings: &[Hash]) -> Hash {
    let mut siblings = siblings.iter();
    let top = paths(indices).fold(leaves, |known, children| {
        let mut known = known.iter();
        let next = |child: &Child| if child.known { known.next() } else { siblings.next() }.copied();
        parents(kernels, &children.iter().map(next).collect::<Option<Vec<_>>>().expect("the nodes were counted"))
    });
    top[0]
}

struct Child {
    index: usize,
    /// Whether it lies on the path from an opened leaf.
    known: bool,
}

/// For each level below the root, both children of every node on the paths from the increasing `indices`.
fn paths(indices: &[usize]) -> impl Iterator<Item = Vec<Child>> {
    (0..POINTS.ilog2()).map(move |level| {
        let known: Vec<usize> = indices.iter().map(|index| index >> level).collect();
        let families = known.chunk_by(|a, b| a / 2 == b / 2);
        let children = |family: &[usize]| {
            [family[0] & !1, family[0] | 1].map(|index| Child { index, known: family.contains(&index) })
        };
        families.flat_map(children).collect()
    })
}

fn parents(kernels: impl Kernels, children: &[Hash]) -> Vec<Hash> {
    let mut parents = vec![[0; 32]; children.len() / 2];
    NODE.hash_each(kernels.lanes(), parents.len(), children.as_flattened(), parents.as_flattened_mut());
    parents
}
