//! The RFC 6962 tree, of which only the right edge is kept.

use tlog_tiles::{HashReader, stored_hashes, sub_tree_index, tree_hash};

use super::Head;
use crate::Hash;

/// A Merkle tree that can be appended to, and that keeps only its right edge.
#[derive(Clone, Default)]
pub(crate) struct Tree {
    size: u64,
    /// The roots of the complete subtrees, largest first: one for each set bit of the size.
    edge: Vec<[u8; 32]>,
}

impl Tree {
    /// Restores a tree from its [`size`](Self::size) and [`edge`](Self::edge), if the two fit each other.
    pub(crate) fn from_edge(size: u64, edge: &[u8]) -> Option<Self> {
        let is_whole = size <= super::MAX_ENTRIES && edge.len() == 32 * size.count_ones() as usize;
        is_whole.then(|| Self { size, edge: edge.as_chunks().0.to_vec() })
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn edge(&self) -> &[u8] {
        self.edge.as_flattened()
    }

    /// Appends a leaf.
    pub(crate) fn push(&mut self, leaf: &[u8]) {
        // These are the leaf's hash, and then the root of each subtree that it completes. Each such subtree takes in one
        // root from the end of the edge, and the last hash stands for all of them.
        let hashes = stored_hashes(self.size, leaf, self).expect("appending reads only the edge");
        let completed_subtrees = hashes.len() - 1;
        self.edge.truncate(self.edge.len() - completed_subtrees);
        self.edge.extend(hashes.last().map(|hash| hash.0));
        self.size += 1;
    }

    pub(crate) fn head(&self) -> Head {
        let root = tree_hash(self.size, self).expect("the root needs only the edge");
        Head { size: self.size, root: Hash(root.0) }
    }
}

impl HashReader for Tree {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<tlog_tiles::Hash>, tlog_tiles::Error> {
        let kept = sub_tree_index(0, self.size, Vec::new());
        let read = |index| kept.binary_search(index).map(|position| tlog_tiles::Hash(self.edge[position]));
        indexes.iter().map(read).collect::<Result<_, _>>().map_err(|_| tlog_tiles::Error::MalformedHash)
    }
}
