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
static KEPT: PerBackend = PerBackend::new();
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
        kept(kernels);
    })
}

/// `sum` ← `sum` + `vector`·A if the vector stands on the left, or `sum` + A·`vector` if on the right.
pub(crate) struct Product<K: Kernels> {
    pub(crate) side: Side,
    pub(crate) vector: Ntt<K>,
    pub(crate) sum: Ntt<K>,
}

/// Computes all of `products` in one pass over the matrix.
pub(crate) fn multiply<K: Kernels>(kernels: K, products: &mut [Product<K>]) {
    if NEEDED_BEFORE.swap(true, Ordering::Relaxed) || KEPT.is_loaded::<K>() {
        kept(kernels).multiply(products);
    } else {
        multiply_streaming(kernels, products);
    }
}

fn multiply_streaming<K: Kernels>(kernels: K, products: &mut [Product<K>]) {
    let mut tile = Tile::new(kernels, TILE);
    for top in (0..RANK).step_by(TILE) {
        for left in (0..RANK).step_by(TILE) {
            tile.expand(kernels, top, left);
            for Product { side, vector, sum } in &mut *products {
                let (input, output) = if *side == Side::Left { (top, left) } else { (left, top) };
                for n in 0..TILE {
                    sum.add_product(output + n, &tile.line(*side, n), &vector.select(input, 1, TILE));
                }
            }
        }
    }
}

fn kept<K: Kernels>(kernels: K) -> &'static Kept<K> {
    KEPT.get_or_load(kernels, || {
        let mut whole = Tile::new(kernels, RANK);
        whole.expand(kernels, 0, 0);
        let surpluses =
            [Side::Left, Side::Right].map(|side| (0..RANK).map(|n| whole.line(side, n).surplus()).collect());
        Kept { whole, surpluses }
    })
}

/// The whole matrix, with the surplus of each column and of each row, which halves the cost of a product.
struct Kept<K: Kernels> {
    whole: Tile<K>,
    surpluses: [Vec<Ntt<K>>; 2],
}

impl<K: Kernels> Kept<K> {
    fn multiply(&self, products: &mut [Product<K>]) {
        for Product { side, vector, sum } in products {
            let vector = vector.vector();
            let surplus = vector.surplus();
            for (n, line_surplus) in self.surpluses[*side as usize].iter().enumerate() {
                sum.add_paired_product(n, (&self.whole.line(*side, n), line_surplus), (&vector, &surplus));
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

    /// Makes it the part whose first entry is A\[top\]\[left\].
    fn expand(&mut self, kernels: K, top: usize, left: usize) {
        let mut bytes = vec![0; KECCAK_LANES * ELEMENT_BYTES];
        for first in (0..self.size * self.size).step_by(KECCAK_LANES) {
            let (i, j) = (top + first / self.size, left + first % self.size);
            let positions: [_; KECCAK_LANES] = std::array::from_fn(|lane| [i as u8, (j + lane) as u8]);
            MATRIX.hash_each(kernels.lanes(), KECCAK_LANES, positions.as_flattened(), &mut bytes);
            self.entries.unpack_at(first, &bytes);
        }
    }

    /// What a vector on `side` meets to give element `n`: a column from the left, a row from the right.
    fn line(&self, side: Side, n: usize) -> Vector<'_, K> {
        match side {
            Side::Left => self.entries.select(n, self.size, self.size),
            Side::Right => self.entries.select(n * self.size, 1, self.size),
        }
    }
}

#[cfg(test)]
mod tests;
