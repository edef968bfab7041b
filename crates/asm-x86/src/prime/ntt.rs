//! The number-theoretic transform modulo Xⁿ + 1, for n a power of two from 128 on.
//!
//! The transform is a binary tree of blocks. Node 1 is the whole polynomial, and the halves of node t are the nodes 2t
//! and 2t + 1. Splitting node t multiplies its upper half by root t.
//!
//! Large blocks are split in memory, a layer at a time. A *tile* of eight vectors is then finished in registers. Its last
//! layers pair words that lie in one vector, so two vectors are interleaved before each: that brings the partners into
//! the same lane of the two, and puts the blocks in the order in which their roots lie in the table.

use super::arithmetic::{Factor, Modulus};
use crate::lanes::{Lanes, Stored, vectors_mut};

/// The number of vectors in a tile.
const TILE: usize = 8;

/// The roots of the nodes 1 to n − 1, at those indices. Root t is ψ^rev(t).
#[derive(Clone, Copy)]
pub struct Roots<'a> {
    /// Each root's [`Factor::value`].
    pub values: &'a [u32],
    /// Each root's [`Factor::quotient`].
    pub quotients: &'a [u32],
}

/// Sets each pair (low, high) to (low + twiddle·high, low − twiddle·high).
pub fn butterflies<L: Lanes>(lanes: L, q: u32, low: &mut [u32], high: &mut [u32], twiddle: Factor) {
    lanes.vectorise(
        #[inline(always)]
        || {
            let modulus = Modulus::new(lanes, q);
            butterflies_in_memory::<L, Forward>(modulus, vectors_mut::<L>(low), vectors_mut::<L>(high), twiddle);
        },
    );
}

/// Turns coefficients into entries: entry i is the value at ψ^(2·rev(i) + 1).
pub fn ntt<L: Lanes>(lanes: L, q: u32, values: &mut [u32], roots: Roots<'_>) {
    lanes.vectorise(
        #[inline(always)]
        || {
            let transform = Transform { modulus: Modulus::new(lanes, q), roots };
            let values = vectors_mut::<L>(values);
            let tiles = values.len() / TILE;
            for depth in 0..tiles.ilog2() {
                transform.layer_in_memory::<Forward>(values, depth);
            }
            for (tile, node) in values.as_chunks_mut().0.iter_mut().zip(tiles..) {
                transform.forward_tile(tile, node);
            }
        },
    );
}

/// Turns the entries of f into n times the coefficients of f(1/X).
///
/// It undoes each step with the same root, where the true inverse would take its reciprocal. That is what turns X into
/// 1/X.
pub fn flipped_inverse_ntt<L: Lanes>(lanes: L, q: u32, values: &mut [u32], roots: Roots<'_>) {
    lanes.vectorise(
        #[inline(always)]
        || {
            let transform = Transform { modulus: Modulus::new(lanes, q), roots };
            let values = vectors_mut::<L>(values);
            let tiles = values.len() / TILE;
            for (tile, node) in values.as_chunks_mut().0.iter_mut().zip(tiles..) {
                transform.backward_tile(tile, node);
            }
            for depth in (0..tiles.ilog2()).rev() {
                transform.layer_in_memory::<Backward>(values, depth);
            }
        },
    );
}

/// One step of a transform, on two vectors.
trait Butterfly {
    fn apply<L: Lanes>(modulus: Modulus<L>, pair: [L::Vector; 2], root: Factor<L::Vector>) -> [L::Vector; 2];
}

/// The Cooley–Tukey butterfly: (a + w·b, a − w·b).
enum Forward {}

impl Butterfly for Forward {
    #[inline(always)]
    fn apply<L: Lanes>(modulus: Modulus<L>, [a, b]: [L::Vector; 2], root: Factor<L::Vector>) -> [L::Vector; 2] {
        let product = modulus.scale(b, root);
        [modulus.add(a, product), modulus.sub(a, product)]
    }
}

/// The Gentleman–Sande butterfly: (a + b, w·(a − b)).
enum Backward {}

impl Butterfly for Backward {
    #[inline(always)]
    fn apply<L: Lanes>(modulus: Modulus<L>, [a, b]: [L::Vector; 2], root: Factor<L::Vector>) -> [L::Vector; 2] {
        [modulus.add(a, b), modulus.scale(modulus.unreduced_sub(a, b), root)]
    }
}

#[inline(always)]
fn butterflies_in_memory<L: Lanes, B: Butterfly>(
    modulus: Modulus<L>,
    low: &mut [Stored<L::Vector>],
    high: &mut [Stored<L::Vector>],
    root: Factor,
) {
    let root = modulus.splat(root);
    for (low, high) in low.iter_mut().zip(high) {
        [low.0, high.0] = B::apply(modulus, [low.0, high.0], root);
    }
}

/// The modulus and roots of one transform.
#[derive(Clone, Copy)]
struct Transform<'a, L: Lanes> {
    modulus: Modulus<L>,
    roots: Roots<'a>,
}

impl<L: Lanes> Transform<'_, L> {
    /// Applies the butterflies of all the nodes at one depth of the tree.
    #[inline(always)]
    fn layer_in_memory<B: Butterfly>(self, values: &mut [Stored<L::Vector>], depth: u32) {
        let block_len = values.len() >> depth;
        for (block, node) in values.chunks_exact_mut(block_len).zip(1 << depth..) {
            let (low, high) = block.split_at_mut(block_len / 2);
            butterflies_in_memory::<L, B>(self.modulus, low, high, self.root(node));
        }
    }

    /// Applies all remaining layers to the tile at `node`, in registers.
    #[inline(always)]
    fn forward_tile(self, stored: &mut [Stored<L::Vector>; TILE], node: usize) {
        let mut tile: [L::Vector; TILE] = bytemuck::cast(*stored);
        self.layer_across_vectors::<Forward, 1>(&mut tile, node);
        self.layer_across_vectors::<Forward, 2>(&mut tile, node);
        self.layer_across_vectors::<Forward, 4>(&mut tile, node);
        self.interleave(&mut tile);
        self.layer_within_vectors::<Forward, 2>(&mut tile, node);
        self.interleave(&mut tile);
        self.layer_within_vectors::<Forward, 4>(&mut tile, node);
        self.interleave(&mut tile);
        self.layer_within_vectors::<Forward, 8>(&mut tile, node);
        self.interleave(&mut tile);
        if L::COUNT == 16 {
            self.layer_within_vectors::<Forward, 16>(&mut tile, node);
            self.interleave(&mut tile);
        }
        *stored = bytemuck::cast(tile);
    }

    /// Takes the steps of [`forward_tile`](Self::forward_tile), last first.
    #[inline(always)]
    fn backward_tile(self, stored: &mut [Stored<L::Vector>; TILE], node: usize) {
        let mut tile: [L::Vector; TILE] = bytemuck::cast(*stored);
        if L::COUNT == 16 {
            self.deinterleave(&mut tile);
            self.layer_within_vectors::<Backward, 16>(&mut tile, node);
        }
        self.deinterleave(&mut tile);
        self.layer_within_vectors::<Backward, 8>(&mut tile, node);
        self.deinterleave(&mut tile);
        self.layer_within_vectors::<Backward, 4>(&mut tile, node);
        self.deinterleave(&mut tile);
        self.layer_within_vectors::<Backward, 2>(&mut tile, node);
        self.deinterleave(&mut tile);
        self.layer_across_vectors::<Backward, 4>(&mut tile, node);
        self.layer_across_vectors::<Backward, 2>(&mut tile, node);
        self.layer_across_vectors::<Backward, 1>(&mut tile, node);
        *stored = bytemuck::cast(tile);
    }

    /// Applies the layer at which the tile has `BLOCKS` blocks, of two vectors or more.
    #[inline(always)]
    fn layer_across_vectors<B: Butterfly, const BLOCKS: usize>(self, tile: &mut [L::Vector; TILE], node: usize) {
        let half = TILE / BLOCKS / 2;
        for block in 0..BLOCKS {
            let root = self.modulus.splat(self.root(BLOCKS * node + block));
            for low in 2 * half * block..2 * half * block + half {
                [tile[low], tile[low + half]] = B::apply(self.modulus, [tile[low], tile[low + half]], root);
            }
        }
    }

    /// Applies the layer at which each pair of vectors has `BLOCKS` blocks. Lane i of the pair belongs to block i mod
    /// `BLOCKS`.
    #[inline(always)]
    fn layer_within_vectors<B: Butterfly, const BLOCKS: usize>(self, tile: &mut [L::Vector; TILE], node: usize) {
        const PAIRS: usize = TILE / 2;
        let lanes = self.modulus.lanes;
        let values = &self.roots.values[node * PAIRS * BLOCKS..][..PAIRS * BLOCKS];
        let quotients = &self.roots.quotients[node * PAIRS * BLOCKS..][..PAIRS * BLOCKS];
        for (n, pair) in tile.as_chunks_mut().0.iter_mut().enumerate() {
            let value = lanes.repeat(&values[n * BLOCKS..][..BLOCKS]);
            let quotient = lanes.repeat(&quotients[n * BLOCKS..][..BLOCKS]);
            *pair = B::apply(self.modulus, *pair, Factor { value, quotient });
        }
    }

    #[inline(always)]
    fn interleave(self, tile: &mut [L::Vector; TILE]) {
        for pair in tile.as_chunks_mut().0 {
            *pair = self.modulus.lanes.interleave(pair[0], pair[1]);
        }
    }

    #[inline(always)]
    fn deinterleave(self, tile: &mut [L::Vector; TILE]) {
        for pair in tile.as_chunks_mut().0 {
            *pair = self.modulus.lanes.deinterleave(pair[0], pair[1]);
        }
    }

    #[inline(always)]
    fn root(self, node: usize) -> Factor {
        Factor { value: self.roots.values[node], quotient: self.roots.quotients[node] }
    }
}
