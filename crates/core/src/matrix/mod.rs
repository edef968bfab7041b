//! The public matrix A, and products with it.
//!
//! A takes 8 to 10 MB. A process that needs it once does better to multiply small tiles as it expands them, in cache
//! and without the page faults. So the first product streams, and the second keeps the matrix for good.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::backend::{KECCAK_LANES, Kernels, PerBackend, with_kernels};
use crate::key::Side;
use crate::ring::{ELEMENT_BYTES, Ntt, RANK};
use crate::stream::Xof128;

static MATRIX: Xof128 = Xof128::new("matrix");
static KEPT: PerBackend = PerBackend::new();
static NEEDED_BEFORE: AtomicBool = AtomicBool::new(false);

/// The side of a streamed tile: one batch of hashes expands one of its rows.
const TILE: usize = KECCAK_LANES;
const _: () = assert!(RANK.is_multiple_of(TILE) && RANK <= 64);

/// Expands the public matrix now, and keeps it in memory (about 10 MB) for the life of the process.
///
/// This happens by itself when the matrix is needed for the second time. Call it before verifying many keys, or to take
/// the cost out of a server's first requests. Deriving does not need the matrix.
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
            tile.multiply(products);
        }
    }
}

fn kept<K: Kernels>(kernels: K) -> &'static Tile<K> {
    KEPT.get_or_load(kernels, || {
        let mut whole = Tile::new(kernels, RANK);
        whole.expand(kernels, 0, 0);
        whole
    })
}

/// A square part of A, row by row, whose first entry is A\[top\]\[left\].
struct Tile<K: Kernels> {
    entries: Ntt<K>,
    size: usize,
    top: usize,
    left: usize,
}

impl<K: Kernels> Tile<K> {
    fn new(kernels: K, size: usize) -> Self {
        Self { entries: Ntt::zero(kernels, size * size), size, top: 0, left: 0 }
    }

    fn expand(&mut self, kernels: K, top: usize, left: usize) {
        (self.top, self.left) = (top, left);
        let mut bytes = vec![0; KECCAK_LANES * ELEMENT_BYTES];
        for first in (0..self.size * self.size).step_by(KECCAK_LANES) {
            let (i, j) = (top + first / self.size, left + first % self.size);
            let positions: [_; KECCAK_LANES] = std::array::from_fn(|lane| [i as u8, (j + lane) as u8]);
            MATRIX.hash_each(kernels, KECCAK_LANES, positions.as_flattened(), &mut bytes);
            self.entries.unpack_at(first, &bytes);
        }
    }

    fn multiply(&self, products: &mut [Product<K>]) {
        let Self { entries, size, top, left } = self;
        for Product { side, vector, sum } in products {
            for n in 0..*size {
                match side {
                    Side::Left => {
                        sum.accumulate(left + n, entries, vector, (0..*size).map(|i| (i * size + n, top + i)))
                    }
                    Side::Right => {
                        sum.accumulate(top + n, entries, vector, (0..*size).map(|j| (n * size + j, left + j)))
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
