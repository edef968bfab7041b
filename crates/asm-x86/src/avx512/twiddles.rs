//! The constants of the NTT, laid out in lanes.

use std::array::from_fn;

use super::field::FqLanes;

/// The NTT's constants in lanes.
pub struct Twiddles {
    /// The twiddle of each butterfly, layer by layer. In layer l, butterfly i belongs to block i mod 2ˡ.
    pub(super) forward: [[FqLanes; 8]; 7],
    /// Their inverses. Those of layer 0 are also divided by 128.
    pub(super) inverse: [[FqLanes; 8]; 7],
    /// 1/128 in every lane.
    pub(super) scale: FqLanes,
    /// The value of X² in each slot.
    pub(super) slots: [FqLanes; 16],
}

impl Twiddles {
    /// Takes values below q in little-endian words: the twiddle of block b of layer l at index 2ˡ + b and its inverse,
    /// divided by 128 in layer 0; the value of X² in each slot; and 1/128.
    pub fn new(
        forward: &[[u64; 4]; 128],
        inverse: &[[u64; 4]; 128],
        slots: &[[u64; 4]; 128],
        scale: [u64; 4],
    ) -> Box<Self> {
        let by_layer = |roots: &[[u64; 4]; 128]| {
            let root = |layer: usize, butterfly: usize| roots[(1 << layer) + butterfly % (1 << layer)];
            from_fn(|layer| from_fn(|group| FqLanes::from_words(from_fn(|lane| root(layer, 8 * group + lane)))))
        };
        Box::new(Self {
            forward: by_layer(forward),
            inverse: by_layer(inverse),
            scale: FqLanes::from_words([scale; 8]),
            slots: from_fn(|group| FqLanes::from_words(slots.as_chunks().0[group])),
        })
    }
}
