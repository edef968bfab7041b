//! Integers modulo a 31-bit prime, in constant time: the five primes of the ring suites, and the proof's.
//!
//! Every function uses only operations that vector units have, so that the compiler can vectorise a loop over it.

/// A prime q with 2³¹ − 2²⁴ < q < 2³¹ and q ≡ 1 (mod 2¹⁶). Values are below q unless a function says otherwise.
#[derive(Clone, Copy)]
pub(crate) struct Prime {
    /// The prime itself.
    pub(crate) q: u32,
    /// 2³² mod q, which undoes the division in [`montgomery_reduce`](Self::montgomery_reduce).
    pub(crate) two_to_the_32: Factor,
}

/// A public multiplier, prepared for Shoup's method.
#[derive(Clone, Copy)]
pub(crate) struct Factor {
    /// The multiplier w, below q.
    pub(crate) value: u32,
    /// The precomputed quotient ⌊w·2³²/q⌋.
    pub(crate) quotient: u32,
}

impl Prime {
    /// Prepares `q`. It divides, so it is for constants.
    pub(crate) const fn new(q: u32) -> Self {
        assert!(q > (1 << 31) - (1 << 24) && q < 1 << 31 && q % (1 << 16) == 1);
        let value = ((1 << 32) % q as u64) as u32;
        let quotient = (((value as u64) << 32) / q as u64) as u32;
        Self { q, two_to_the_32: Factor { value, quotient } }
    }

    /// Prepares `value` as a multiplier, without a division.
    ///
    /// With r = w·2³² mod q, the quotient is exactly (w·2³² − r)/q. Modulo 2³² that is −r/q.
    #[inline(always)]
    pub(crate) const fn factor(self, value: u32) -> Factor {
        let remainder = self.scale(value, self.two_to_the_32);
        Factor { value, quotient: remainder.wrapping_neg().wrapping_mul(self.q_inverse()) }
    }

    /// Returns x mod q, for −q ≤ x < q. The sign bit, spread over the word, selects whether q is added.
    #[inline(always)]
    pub(crate) const fn lift(self, x: i32) -> u32 {
        x.cast_unsigned().wrapping_add((x >> 31).cast_unsigned() & self.q)
    }

    /// Returns the integer from −(q − 1)/2 to (q − 1)/2 that is congruent to x.
    #[inline(always)]
    pub(crate) const fn centre(self, x: u32) -> i32 {
        // All ones if x > (q − 1)/2, and zero otherwise.
        let is_upper_half = (self.q / 2).wrapping_sub(x).cast_signed() >> 31;
        x.wrapping_sub(is_upper_half.cast_unsigned() & self.q).cast_signed()
    }

    /// Returns x mod q, for x < 2q.
    #[inline(always)]
    pub(crate) const fn reduce_once(self, x: u32) -> u32 {
        self.lift(x.wrapping_sub(self.q).cast_signed())
    }

    /// Returns a + b mod q.
    #[inline(always)]
    pub(crate) const fn add(self, a: u32, b: u32) -> u32 {
        self.reduce_once(a.wrapping_add(b))
    }

    /// Returns a − b mod q.
    #[inline(always)]
    pub(crate) const fn sub(self, a: u32, b: u32) -> u32 {
        self.lift(a.wrapping_sub(b).cast_signed())
    }

    /// Returns x·w mod q, for any 32-bit x, by Shoup's method.
    ///
    /// The estimate of ⌊x·w/q⌋ is short by at most one, so the remainder is below 2q, and its low 32 bits are all of
    /// it.
    #[inline(always)]
    pub(crate) const fn scale(self, x: u32, w: Factor) -> u32 {
        let estimate = ((x as u64 * w.quotient as u64) >> 32) as u32;
        self.reduce_once(x.wrapping_mul(w.value).wrapping_sub(estimate.wrapping_mul(self.q)))
    }

    /// Returns x/2³² mod q, for x < q·2³², by Montgomery's method.
    ///
    /// With m = x/q mod 2³², the low halves of x and m·q are equal. So the difference of their high halves is
    /// (x − m·q)/2³².
    #[inline(always)]
    pub(crate) const fn montgomery_reduce(self, x: u64) -> u32 {
        let m = (x as u32).wrapping_mul(self.q_inverse());
        self.sub((x >> 32) as u32, ((m as u64 * self.q as u64) >> 32) as u32)
    }

    /// Returns a value below 2⁵⁷ that is congruent to x.
    ///
    /// It replaces high·2³² by high·(2³² mod q). As 2³² mod q = 2³² − 2q ≤ 2²⁵ − 2, the result is below 2³²·(2²⁵ − 2) +
    /// 2³².
    #[inline(always)]
    pub(crate) const fn shrink(self, x: u64) -> u64 {
        (x >> 32) * self.two_to_the_32.value as u64 + (x & 0xffff_ffff)
    }

    /// Raises a public base to a public exponent, by squaring and multiplying.
    pub(crate) const fn pow(self, base: u32, mut exponent: u32) -> u32 {
        let mut power = 1;
        let mut square = base;
        while exponent > 0 {
            if exponent % 2 == 1 {
                power = self.scale(power, self.factor(square));
            }
            square = self.scale(square, self.factor(square));
            exponent /= 2;
        }
        power
    }

    /// Returns 1/x, for any public 32-bit x that q does not divide, by Fermat's little theorem.
    pub(crate) const fn inverse(self, x: u32) -> Factor {
        self.factor(self.pow(x % self.q, self.q - 2))
    }

    /// Returns 1/q mod 2³². With q = 1 + t and 2¹⁶ | t, q·(2 − q) = 1 − t² ≡ 1.
    #[inline(always)]
    const fn q_inverse(self) -> u32 {
        2u32.wrapping_sub(self.q)
    }
}
