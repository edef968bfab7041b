//! The RFC 6962 tree, of which only the right edge is kept.

use tlog_tiles::{HashReader, stored_hashes, sub_tree_index, tree_hash};

use super::Head;
use crate::Hash;

/// The roots of the complete subtrees, largest first: one for each set bit of the size. Appending needs no more.
#[derive(Clone, Default)]
pub(crate) struct Tree {
    size: u64,
    edge: Vec<[u8; 32]>,
}

impl Tree {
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

    pub(crate) fn push(&mut self, leaf: &[u8]) {
        // The leaf's hash, then that of each subtree that it completes, which swallows one from the edge.
        let hashes = stored_hashes(self.size, leaf, self).expect("appending reads only the edge");
        self.edge.truncate(self.edge.len() + 1 - hashes.len());
        self.edge.extend(hashes.last().map(|hash| hash.0));
        self.size += 1;
    }

    pub(crate) fn head(&self) -> Head {
        Head { size: self.size, root: Hash(tree_hash(self.size, self).expect("the root needs only the edge").0) }
    }
}

impl HashReader for Tree {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<tlog_tiles::Hash>, tlog_tiles::Error> {
        let kept = sub_tree_index(0, self.size, Vec::new());
        let read = |index| kept.binary_search(index).map(|position| tlog_tiles::Hash(self.edge[position]));
        indexes.iter().map(read).collect::<Result<_, _>>().map_err(|_| tlog_tiles::Error::MalformedHash)
    }
}
