use super::*;
use crate::backend::{DEGREE, Portable};
use crate::field::Fq;
use crate::lattice::paper::elements::VECTOR_BYTES;
use crate::testing::reference::{self, SLOTS, decode};
use crate::testing::vectors::{VECTORS, assert_sha256, assert_starts};
use crate::testing::{Rng, on_each_backend};

#[test]
fn matches_the_vectors() {
    on_each_backend(|| {
        let bytes = with_kernels!(|kernels| cached(kernels).whole.entries.pack());
        assert_starts(decode(&bytes[ELEMENT_BYTES..][..ELEMENT_BYTES]), &VECTORS["ring"]["matrix_0_1_starts"]);
        assert_sha256(&bytes, &VECTORS["ring"]["matrix_sha256"]);
    });
}

#[test]
fn streamed_and_kept_products_match_the_definition() {
    let matrix = decode(&cached(Portable).whole.entries.pack());
    let bytes = Ntt::unpack(Portable, &Rng::new(1).bytes(VECTOR_BYTES)).pack();
    let vector = decode(&bytes);
    // Each product is added to the vector itself.
    let expected = [(RANK, 1), (1, RANK)].map(|(along, across)| {
        let element = |n: usize| {
            let entry = |k: usize| &matrix[(k * along + n * across) * DEGREE..][..DEGREE];
            let products = vector.chunks(DEGREE).enumerate().map(|(k, v)| reference::slot_product(entry(k), v));
            products.fold(vector[n * DEGREE..][..DEGREE].to_vec(), |sum, product| reference::sum(&sum, &product))
        };
        (0..RANK).flat_map(element).collect::<Vec<_>>()
    });
    on_each_backend(|| {
        with_kernels!(|kernels| {
            for streaming in [true, false] {
                let load = || Ntt::unpack(kernels, &bytes);
                let mut products = [Side::Left, Side::Right].map(|side| Product { side, vector: load(), sum: load() });
                if streaming {
                    multiply_streaming(kernels, &mut products)
                } else {
                    cached(kernels).multiply(&mut products)
                }
                assert!(products.map(|product| decode(&product.sum.pack())) == expected);
            }
        });
    });
}

/// R is the product of 128 fields F_q\[X\]/(X² − γ), so A is invertible if it is in each. Elimination without division
/// multiplies the determinant by pivots, which are not zero.
#[test]
fn is_invertible() {
    let bytes = cached(Portable).whole.entries.pack();
    let values: Vec<_> = bytes.as_chunks().0.iter().map(Fq::from_bytes).collect();
    for (slot, gamma) in SLOTS.iter().enumerate() {
        let half_order = (&*reference::Q - 1u8) / 2u8;
        assert_eq!(gamma.modpow(&half_order, &reference::Q), reference::signed(-1), "γ is not a square");
        let gamma = Fq::from_bytes(&reference::encode(std::slice::from_ref(gamma)).try_into().unwrap());
        let times =
            |[a, b]: [Fq; 2], [c, d]: [Fq; 2]| [a.times(c).plus(b.times(d).times(gamma)), a.times(d).plus(b.times(c))];

        let entries: Vec<_> = values.chunks(DEGREE).map(|entry| [entry[2 * slot], entry[2 * slot + 1]]).collect();
        let mut rows: Vec<_> = entries.chunks(RANK).map(<[_]>::to_vec).collect();
        while let Some(pivot) = rows.pop() {
            assert!(pivot[0].iter().any(|value| value.canonical().0 != [0; 4]), "slot {slot}");
            for row in &mut rows {
                let eliminate = |j: usize| {
                    let kept = times(row[j], pivot[0]);
                    let removed = times(pivot[j], row[0]);
                    [0, 1].map(|part| kept[part].plus(Fq::multiple_of_q(2)).minus(removed[part]))
                };
                *row = (1..pivot.len()).map(eliminate).collect();
            }
        }
    }
}
