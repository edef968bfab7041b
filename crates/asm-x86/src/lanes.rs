//! Vectors of 32-bit words, as far as the kernels in [`prime`](crate::prime) need them. Those are written once over this
//! trait, which each token implements for its own width.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

/// The instructions of one vector width. Holding a value of the type proves that the CPU has them.
///
/// A *wide* lane has 64 bits: an even lane is its low half, and the next odd lane its high half.
pub trait Lanes: Copy {
    /// One register.
    type Vector: Pod;
    /// The words in a vector: 8 or 16.
    const COUNT: usize = size_of::<Self::Vector>() / size_of::<u32>();

    /// Runs `body` in a function that may use this width's instructions. Only code that is inlined into that function
    /// gains them, so mark the closure and all that it calls `#[inline(always)]`.
    fn vectorise<T>(self, body: impl FnOnce() -> T) -> T;

    /// `word` in every lane.
    fn splat(self, word: u32) -> Self::Vector;
    /// Lane i gets `words[i % words.len()]`. The length is a power of two from 2 to [`COUNT`](Self::COUNT).
    fn repeat(self, words: &[u32]) -> Self::Vector;

    /// a + b mod 2³².
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a − b mod 2³².
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The lesser of a and b, unsigned.
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a·b mod 2³².
    fn mul_low(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a₀·b₀ + a₁·b₁, where each lane is read as two signed 16-bit numbers.
    fn mul_pairs(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// The products of the even lanes, in wide lanes.
    fn mul_even(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a + b mod 2⁶⁴, in wide lanes.
    fn add_wide(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a − b mod 2⁶⁴, in wide lanes.
    fn sub_wide(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Wide lane i gets the sum of all wide lanes of `vectors[i]`. There are as many vectors as wide lanes.
    fn wide_totals(self, vectors: &[Self::Vector]) -> Self::Vector;

    /// Copies each odd lane into the even lane below it.
    fn odd_to_even(self, x: Self::Vector) -> Self::Vector;
    /// The high halves of the wide lanes: those of `even` in the even lanes, and those of `odd` in the odd lanes.
    fn high_halves(self, even: Self::Vector, odd: Self::Vector) -> Self::Vector;
    /// a₀ b₀ a₁ b₁ …, in two vectors.
    fn interleave(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// The inverse of [`interleave`](Self::interleave).
    fn deinterleave(self, first: Self::Vector, second: Self::Vector) -> [Self::Vector; 2];
}

/// A vector in memory, at any address.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Stored<V>(pub(crate) V);

/// Views `values` as vectors. Panics unless they fill whole ones.
#[inline(always)]
pub(crate) fn vectors<L: Lanes>(values: &[impl Pod]) -> &[Stored<L::Vector>] {
    cast_slice(values)
}

/// [`vectors`], for writing.
#[inline(always)]
pub(crate) fn vectors_mut<L: Lanes>(values: &mut [u32]) -> &mut [Stored<L::Vector>] {
    cast_slice_mut(values)
}

/// Implements methods of [`Lanes`] that are each one instruction on two vectors.
macro_rules! instructions {
    ($($method:ident => $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
            // SAFETY: the token proves that the CPU has the instruction, which touches no memory.
            unsafe { $intrinsic(a, b) }
        }
    )*};
}
pub(crate) use instructions;
