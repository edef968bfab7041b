//! The commitment to the columns: a Merkle tree with salted leaves.
//!
//! ```text
//! leaf_j = XOF128("proof leaf", salt_j ‖ u64(j) ‖ column j)[:32]
//! node   = XOF128("proof node", left child ‖ right child)[:32]
//! ```

use super::parameters::POINTS;
use crate::backend::Kernels;
use crate::small_field::{Fp, write_elements};
use swoosh_base::Wiped;
use swoosh_base::xof::Xof128;

static LEAF: Xof128 = Xof128::new("proof leaf");
static NODE: Xof128 = Xof128::new("proof node");

/// A leaf or an inner node.
pub(super) type Hash = [u8; 32];
/// The random bytes that hide a column until it is opened.
pub(super) type Salt = [u8; 32];

/// The messages of some leaves, to be hashed together.
pub(super) struct LeafBatch {
    messages: Wiped<u8>,
    message_len: usize,
}

impl LeafBatch {
    /// Makes room for `count` leaves, whose columns have `rows` values.
    pub(super) fn new(count: usize, rows: usize) -> Self {
        let message_len = size_of::<Salt>() + size_of::<u64>() + rows * size_of::<Fp>();
        Self { messages: Wiped::zeroed(count * message_len), message_len }
    }

    /// Makes leaf `n` of the batch the one for the column at x_j.
    pub(super) fn set(&mut self, n: usize, j: usize, salt: &Salt, column: &[Fp]) {
        let message = &mut self.messages[n * self.message_len..][..self.message_len];
        message[..32].copy_from_slice(salt);
        message[32..40].copy_from_slice(&(j as u64).to_le_bytes());
        write_elements(&mut message[40..], column);
    }

    /// Hashes every message of the batch to its leaf.
    pub(super) fn hash(&self, kernels: impl Kernels, out: &mut [Hash]) {
        LEAF.hash_each(kernels.lanes(), out.len(), &self.messages, out.as_flattened_mut());
    }
}

/// The whole tree, as its levels from the leaves to the root.
pub(super) struct MerkleTree(Vec<Vec<Hash>>);

impl MerkleTree {
    /// Builds the tree over `leaves`, whose number is a power of two.
    pub(super) fn new(kernels: impl Kernels, leaves: Vec<Hash>) -> Self {
        let mut levels = vec![leaves];
        while let Some(top) = levels.last()
            && top.len() > 1
        {
            levels.push(parents(kernels, top));
        }
        Self(levels)
    }

    pub(super) fn root(&self) -> Hash {
        self.0[self.0.len() - 1][0]
    }

    /// Returns the nodes that a verifier who has the leaves at `indices` cannot compute.
    ///
    /// They come level by level from the leaves up, and from left to right within a level.
    pub(super) fn siblings(&self, indices: &[usize]) -> Vec<Hash> {
        let mut siblings = Vec::new();
        for (level, children) in self.0.iter().zip(paths(indices)) {
            for child in children.iter().filter(|child| !child.is_on_path) {
                siblings.push(level[child.index]);
            }
        }
        siblings
    }
}

/// Counts the siblings that a proof needs for the leaves at `indices`.
pub(super) fn sibling_count(indices: &[usize]) -> usize {
    paths(indices).flatten().filter(|child| !child.is_on_path).count()
}

/// Computes the root from the `leaves` at `indices`, given exactly [`sibling_count`] siblings.
pub(super) fn root_above(kernels: impl Kernels, indices: &[usize], leaves: Vec<Hash>, siblings: &[Hash]) -> Hash {
    let mut siblings = siblings.iter();
    let mut computed = leaves;
    for children in paths(indices) {
        let mut on_paths = computed.iter();
        let mut level = Vec::with_capacity(children.len());
        for child in children {
            let node = if child.is_on_path { on_paths.next() } else { siblings.next() };
            level.push(*node.expect("the nodes were counted"));
        }
        computed = parents(kernels, &level);
    }
    computed[0]
}

/// A node whose parent lies on the path from an opened leaf to the root.
struct Child {
    /// Its place in its level.
    index: usize,
    /// Whether it lies on such a path itself, so that the verifier computes it.
    is_on_path: bool,
}

/// Lists, for each level below the root, both children of every node on the paths from the increasing `indices`.
fn paths(indices: &[usize]) -> impl Iterator<Item = Vec<Child>> {
    (0..POINTS.ilog2()).map(move |level| {
        let on_paths: Vec<usize> = indices.iter().map(|index| index >> level).collect();
        let mut children = Vec::with_capacity(2 * indices.len());
        for with_one_parent in on_paths.chunk_by(|a, b| a / 2 == b / 2) {
            let parent = with_one_parent[0] / 2;
            for index in [2 * parent, 2 * parent + 1] {
                children.push(Child { index, is_on_path: with_one_parent.contains(&index) });
            }
        }
        children
    })
}

/// Hashes each two consecutive `children` to their parent.
fn parents(kernels: impl Kernels, children: &[Hash]) -> Vec<Hash> {
    let mut parents = vec![[0; 32]; children.len() / 2];
    NODE.hash_each(kernels.lanes(), parents.len(), children.as_flattened(), parents.as_flattened_mut());
    parents
}
