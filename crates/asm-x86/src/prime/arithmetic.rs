//! Arithmetic modulo q on one vector. As 2q < 2³², the sum of two values fits a lane.

use crate::Lanes;

/// A public multiplier, prepared for Shoup's method.
#[derive(Clone, Copy)]
pub struct Factor<T = u32> {
    /// The multiplier w, below q.
    pub value: T,
    /// The precomputed quotient ⌊w·2³²/q⌋.
    pub quotient: T,
}

impl Factor {
    /// Prepares `value`. It divides, so it is for constants.
    #[inline(always)]
    pub(super) const fn new(value: u32, q: u32) -> Self {
        Self { value, quotient: (((value as u64) << 32) / q as u64) as u32 }
    }
}

/// The modulus, in every lane.
#[derive(Clone, Copy)]
pub(super) struct Modulus<L: Lanes> {
    pub(super) lanes: L,
    q: L::Vector,
}

impl<L: Lanes> Modulus<L> {
    #[inline(always)]
    pub(super) fn new(lanes: L, q: u32) -> Self {
        Self { lanes, q: lanes.splat(q) }
    }

    /// Puts `factor` in every lane.
    #[inline(always)]
    pub(super) fn splat(self, factor: Factor) -> Factor<L::Vector> {
        Factor { value: self.lanes.splat(factor.value), quotient: self.lanes.splat(factor.quotient) }
    }

    /// Returns x mod q, for x < 2q. If x < q, then x − q wraps round and loses the comparison.
    #[inline(always)]
    fn reduce_once(self, x: L::Vector) -> L::Vector {
        self.lanes.min(x, self.lanes.sub(x, self.q))
    }

    /// Returns a + b mod q.
    #[inline(always)]
    pub(super) fn add(self, a: L::Vector, b: L::Vector) -> L::Vector {
        self.reduce_once(self.lanes.add(a, b))
    }

    /// Returns a − b mod q. If a < b, the difference wraps round, and the one with q added wins the comparison.
    #[inline(always)]
    pub(super) fn sub(self, a: L::Vector, b: L::Vector) -> L::Vector {
        let difference = self.lanes.sub(a, b);
        self.lanes.min(difference, self.lanes.add(difference, self.q))
    }

    /// Returns a − b + q, which is below 2q: enough for [`scale`](Self::scale).
    #[inline(always)]
    pub(super) fn unreduced_sub(self, a: L::Vector, b: L::Vector) -> L::Vector {
        self.lanes.sub(self.lanes.add(a, self.q), b)
    }

    /// Returns x·w mod q, for any 32-bit x, by Shoup's method.
    ///
    /// The estimate of ⌊x·w/q⌋ is short by at most one, so the remainder is below 2q, and its low 32 bits are all of
    /// it.
    #[inline(always)]
    pub(super) fn scale(self, x: L::Vector, w: Factor<L::Vector>) -> L::Vector {
        let lanes = self.lanes;
        let even = lanes.mul_even(x, w.quotient);
        let odd = lanes.mul_even(lanes.odd_to_even(x), lanes.odd_to_even(w.quotient));
        let estimate = lanes.high_halves(even, odd);
        self.reduce_once(lanes.sub(lanes.mul_low(x, w.value), lanes.mul_low(estimate, self.q)))
    }

    /// Returns the whole products a·b: those of the even lanes, and those of the odd lanes.
    #[inline(always)]
    pub(super) fn wide_products(self, a: L::Vector, b: L::Vector) -> [L::Vector; 2] {
        let lanes = self.lanes;
        [lanes.mul_even(a, b), lanes.mul_even(lanes.odd_to_even(a), lanes.odd_to_even(b))]
    }

    /// Shrinks any wide value to one below 2⁵⁷ that is congruent to it.
    ///
    /// It takes 2q away for each unit of the high half h. That leaves the low half plus h·(2³² − 2q), where
    /// 2³² − 2q ≤ 2²⁵ − 2.
    #[inline(always)]
    pub(super) fn shrink(self, wide: L::Vector) -> L::Vector {
        let lanes = self.lanes;
        lanes.sub_wide(wide, lanes.mul_even(lanes.odd_to_even(wide), lanes.add(self.q, self.q)))
    }

    /// Returns x/2³² mod q, for wide values x < q·2³², by Montgomery's method. The results for `even` fill the even lanes.
    ///
    /// With m = x/q mod 2³², the low halves of x and m·q are equal. So the difference of their high halves is
    /// (x − m·q)/2³².
    #[inline(always)]
    pub(super) fn montgomery_reduce(self, [even, odd]: [L::Vector; 2]) -> L::Vector {
        let lanes = self.lanes;
        // With q = 1 + t and 2¹⁶ | t, q·(2 − q) = 1 − t² ≡ 1 (mod 2³²).
        let q_inverse = lanes.sub(lanes.splat(2), self.q);
        let even = lanes.sub(even, lanes.mul_even(lanes.mul_even(even, q_inverse), self.q));
        let odd = lanes.sub(odd, lanes.mul_even(lanes.mul_even(odd, q_inverse), self.q));
        let difference = lanes.high_halves(even, odd);
        lanes.min(difference, lanes.add(difference, self.q))
    }
}
