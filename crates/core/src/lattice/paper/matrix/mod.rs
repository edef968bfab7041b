//! The public matrix A, and products with it.
//!
//! A takes 8 to 10 MB. A process that needs it once does better to multiply small tiles as it expands them, in cache
//! and without the page faults. So the first product streams, and the second keeps the matrix for good.

use std::sync::atomic::{AtomicBool, Ordering};

use super::elements::{Ntt, RANK, Vector};
use crate::backend::{ELEMENT_BYTES, KECCAK_LANES, Kernels, PerBackend, with_kernels};
use crate::spec::Side;
use swoosh_base::xof::Xof128;

static MATRIX: Xof128 = Xof128::new("matrix");
/// The whole matrix, once it has been expanded for good.
static CACHED: PerBackend = PerBackend::new();
/// Whether this process has multiplied by the matrix before.
static NEEDED_BEFORE: AtomicBool = AtomicBool::new(false);

/// The side of a streamed tile: one batch of hashes expands one of its rows.
const TILE: usize = KECCAK_LANES;
const _: () = assert!(RANK.is_multiple_of(TILE) && RANK <= 64);

/// Expands the public matrix of the paper's suites now, and keeps it in memory (about 10 MB) for the life of the process.
///
/// This happens by itself when the matrix is needed for the second time. Call it before verifying many keys, or to take
/// the cost out of a server's first requests. Deriving does not need the matrix, nor does anything in a ring suite.
pub fn preload_matrix() {
    with_kernels!(|kernels| {
        cached(kernels);
    })
}

/// One product to compute: `vector`·A if the vector stands on the left, or A·`vector` if on the right.
///
/// The result is added to `sum`.
pub(crate) struct Product<K: Kernels> {
    pub(crate) side: Side,
    pub(crate) vector: Ntt<K>,
    pub(crate) sum: Ntt<K>,
}

/// Computes all of `products` in one pass over the matrix.
pub(crate) fn multiply<K: Kernels>(kernels: K, products: &mut [Product<K>]) {
    if NEEDED_BEFORE.swap(true, Ordering::Relaxed) || CACHED.is_loaded::<K>() {
        cached(kernels).multiply(products);
    } else {
        multiply_streaming(kernels, products);
    }
}

/// Computes all of `products` while expanding the matrix one tile at a time.
fn multiply_streaming<K: Kernels>(kernels: K, products: &mut [Product<K>]) {
    let mut tile = Tile::new(kernels, TILE);
    for top in (0..RANK).step_by(TILE) {
        for left in (0..RANK).step_by(TILE) {
            tile.expand(kernels, top, left);
            for Product { side, vector, sum } in &mut *products {
                // From the left, the vector runs down the rows and the sum along the columns. From the right they swap.
                let (input, output) = if *side == Side::Left { (top, left) } else { (left, top) };
                for n in 0..TILE {
                    sum.add_product(output + n, &tile.line(*side, n), &vector.select(input, 1, TILE));
                }
            }
        }
    }
}

/// Returns the whole matrix, which it expands on first use.
fn cached<K: Kernels>(kernels: K) -> &'static CachedMatrix<K> {
    CACHED.get_or_load(kernels, || {
        let mut whole = Tile::new(kernels, RANK);
        whole.expand(kernels, 0, 0);
        let corrections =
            [Side::Left, Side::Right].map(|side| (0..RANK).map(|n| whole.line(side, n).correction()).collect());
        CachedMatrix { whole, corrections }
    })
}

/// The whole matrix, with the correction of each column and of each row, which halves the cost of a product.
struct CachedMatrix<K: Kernels> {
    whole: Tile<K>,
    corrections: [Vec<Ntt<K>>; 2],
}

impl<K: Kernels> CachedMatrix<K> {
    fn multiply(&self, products: &mut [Product<K>]) {
        for Product { side, vector, sum } in products {
            let vector = vector.vector();
            let correction = vector.correction();
            for (n, line_correction) in self.corrections[*side as usize].iter().enumerate() {
                sum.add_paired_product(n, (&self.whole.line(*side, n), line_correction), (&vector, &correction));
            }
        }
    }
}

/// A square part of A, row by row.
struct Tile<K: Kernels> {
    entries: Ntt<K>,
    size: usize,
}

impl<K: Kernels> Tile<K> {
    fn new(kernels: K, size: usize) -> Self {
        Self { entries: Ntt::zero(kernels, size * size), size }
    }

    /// Expands the tile whose first entry is A\[top\]\[left\]. A\[i\]\[j\] is uniform(XOF128("matrix", u8(i) ‖ u8(j))).
    fn expand(&mut self, kernels: K, top: usize, left: usize) {
        let mut bytes = vec![0; KECCAK_LANES * ELEMENT_BYTES];
        for first in (0..self.size * self.size).step_by(KECCAK_LANES) {
            let i = top + first / self.size;
            let j = left + first % self.size;
            let positions: [_; KECCAK_LANES] = std::array::from_fn(|lane| [i as u8, (j + lane) as u8]);
            MATRIX.hash_each(kernels.lanes(), KECCAK_LANES, positions.as_flattened(), &mut bytes);
            self.entries.unpack_at(first, &bytes);
        }
    }

    /// Returns what a vector on `side` is multiplied by for element `n`: a column from the left, a row from the right.
    fn line(&self, side: Side, n: usize) -> Vector<'_, K> {
        match side {
            Side::Left => self.entries.select(n, self.size, self.size),
            Side::Right => self.entries.select(n * self.size, 1, self.size),
        }
    }
}

#[cfg(test)]
mod tests;
