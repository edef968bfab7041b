//! Integers modulo the paper's q = 2²¹⁴ − 255, in four 64-bit words and in constant time.

use bytemuck::{Pod, Zeroable};

/// The length of a value in a file: 214 bits, rounded up to whole bytes.
pub(crate) const VALUE_BYTES: usize = 27;

/// The number of bits of q in the top word: 22.
const TOP_BITS: u32 = 214 - 192;
const TOP_MASK: u64 = (1 << TOP_BITS) - 1;

/// An integer modulo q, as any representative below 2²⁵⁶, lowest word first.
///
/// Each function states the range that it takes and gives.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Fq(pub(crate) [u64; 4]);

/// An unreduced product, or a sum of them, below 2⁴⁴⁸.
pub(crate) type Wide = [u64; 7];

impl Fq {
    pub(crate) const ONE: Self = Self([1, 0, 0, 0]);
    const Q: Self = Self::multiple_of_q(1);

    /// Returns k·q = k·2²¹⁴ − 255k, for 0 < k < 2⁴².
    pub(crate) const fn multiple_of_q(k: u64) -> Self {
        Self::just_below(k << TOP_BITS, 255 * k)
    }

    /// Returns `top`·2¹⁹² − `less`, for positive arguments. The subtraction borrows through the two middle words.
    const fn just_below(top: u64, less: u64) -> Self {
        Self([less.wrapping_neg(), u64::MAX, u64::MAX, top - 1])
    }

    /// Returns q + x, which stands for x and is never negative.
    #[inline(always)]
    pub(crate) fn from_small(x: i8) -> Self {
        let mut value = Self::Q;
        // The low word of q is 2⁶⁴ − 255, and |x| ≤ 128, so nothing carries.
        value.0[0] = value.0[0].wrapping_add_signed(x.into());
        value
    }

    /// Reads a little-endian value. It ignores the top two bits, and so gives a value below 2²¹⁴.
    #[inline(always)]
    pub(crate) fn from_bytes(bytes: &[u8; VALUE_BYTES]) -> Self {
        let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().expect("eight bytes"));
        // The top word is bytes 24 to 26, which are the last three of the eight from byte 19 on.
        Self([word(0), word(8), word(16), (word(19) >> 40) & TOP_MASK])
    }

    /// Whether these public bytes are a value below q.
    #[inline]
    pub(crate) fn is_canonical(bytes: &[u8; VALUE_BYTES]) -> bool {
        // The last byte of q is 0x3f, so that byte alone decides nearly always.
        match bytes[VALUE_BYTES - 1] {
            ..0x3f => true,
            0x3f => Self::from_bytes(bytes).is_below(Self::Q) == 1,
            _ => false,
        }
    }

    /// Writes the representative below q.
    #[inline(always)]
    pub(crate) fn to_bytes(self) -> [u8; VALUE_BYTES] {
        let words = self.canonical().0.map(u64::to_le_bytes);
        words.as_flattened()[..VALUE_BYTES].try_into().expect("27 bytes")
    }

    /// Returns the sum over the integers, which must stay below 2²⁵⁶.
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self(add(self.0, other.0))
    }

    /// Returns the difference over the integers, which must not be negative.
    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Self {
        Self(subtract(self.0, other.0).0)
    }

    /// Returns −x mod q, below q, for a public x below q.
    #[inline(always)]
    pub(crate) fn negated(self) -> Self {
        if self.0.iter().all(|&word| word == 0) { self } else { Self::Q.minus(self) }
    }

    /// Returns x/128 mod q, below 2q, for x < 2²⁵⁵.
    ///
    /// As q ≡ 1 (mod 128), adding (128 − x mod 128)·q clears the low seven bits, and a shift then divides exactly.
    #[inline(always)]
    pub(crate) fn over_128(self) -> Self {
        let low_bits = self.0[0] & 127;
        let [a, b, c, d] = self.plus(Self::multiple_of_q(128 - low_bits)).0;
        Self([a >> 7 | b << 57, b >> 7 | c << 57, c >> 7 | d << 57, d >> 7]).folded()
    }

    /// Reduces any value to below 2q.
    ///
    /// As 2²¹⁴ ≡ 255, the 42 bits from 2²¹⁴ up are replaced by 255 times their value. The result is below 2²¹⁴ + 2⁵⁰.
    #[inline(always)]
    pub(crate) fn folded(self) -> Self {
        let [a, b, c, top] = self.0;
        Self(add([a, b, c, top & TOP_MASK], [(top >> TOP_BITS) * 255, 0, 0, 0]))
    }

    /// Reduces any value to below q.
    #[inline(always)]
    pub(crate) fn canonical(self) -> Self {
        // With x < 2q, x ≥ q exactly if x + 255 reaches 2²¹⁴. Then x − q is x + 255 without that bit.
        let x = self.folded();
        let excess = add(x.0, [255, 0, 0, 0])[3] >> TOP_BITS;
        let [a, b, c, top] = add(x.0, [255 * excess, 0, 0, 0]);
        Self([a, b, c, top & TOP_MASK])
    }

    /// Reduces a wide value to below 2q, using 2²⁵⁶ = 2²¹⁴·2⁴² ≡ 255·2⁴².
    #[inline(always)]
    pub(crate) fn reduce(wide: Wide) -> Self {
        // The low words without their top bits are below 2²¹⁴, and the rest adds less than 2²⁴³.
        let mut carry = (wide[3] >> TOP_BITS) * 255;
        let mut out = [0; 4];
        for i in 0..3 {
            (out[i], carry) = wide[i + 4].carrying_mul_add(255 << (64 - TOP_BITS), wide[i], carry);
        }
        out[3] = (wide[3] & TOP_MASK) + carry;
        Self(out).folded()
    }

    /// Returns the product over the integers, for values below 2²²⁴.
    #[inline(always)]
    pub(crate) fn widening_mul(&self, other: &Self) -> Wide {
        let mut product = [0; 8];
        for i in 0..4 {
            let mut carry = 0;
            for j in 0..4 {
                (product[i + j], carry) = self.0[i].carrying_mul_add(other.0[j], product[i + j], carry);
            }
            product[i + 4] = carry;
        }
        debug_assert_eq!(product[7], 0);
        let [low @ .., _] = product;
        low
    }

    /// Returns the product modulo q, below q, for values below 2²²⁴.
    pub(crate) fn times(self, other: Self) -> Self {
        Self::reduce(self.widening_mul(&other)).canonical()
    }

    /// Rounds v < q to one bit of the key: 1 if q/4 ≤ v ≤ 3q/4, and 0 otherwise.
    ///
    /// ```text
    /// q/4  =   2²¹² −  63.75,   so the first v that gives 1 is   2²¹² −  63
    /// 3q/4 = 3·2²¹² − 191.25,   so the last is                 3·2²¹² − 192
    /// last − first + 1 = 2²¹³ − 128 values give 1
    /// ```
    #[inline(always)]
    pub(crate) fn round(self) -> u8 {
        const FIRST: Fq = Fq::just_below(1 << (212 - 192), 63);
        const COUNT: Fq = Fq::just_below(1 << (213 - 192), 128);
        // Below the interval, the difference wraps round to far more than the count.
        let (distance, _) = subtract(self.0, FIRST.0);
        Self(distance).is_below(COUNT)
    }

    /// Returns 1 if this value is below `other` as an integer, and 0 otherwise.
    #[inline(always)]
    fn is_below(self, other: Self) -> u8 {
        let (_, borrow) = subtract(self.0, other.0);
        borrow.into()
    }
}

/// Adds two little-endian numbers, whose sum must fit.
#[inline(always)]
pub(crate) fn add<const N: usize>(mut a: [u64; N], b: [u64; N]) -> [u64; N] {
    let mut carry = false;
    for i in 0..N {
        (a[i], carry) = a[i].carrying_add(b[i], carry);
    }
    debug_assert!(!carry);
    a
}

/// Subtracts two little-endian numbers, and returns the difference and the borrow.
#[inline(always)]
pub(crate) fn subtract<const N: usize>(mut a: [u64; N], b: [u64; N]) -> ([u64; N], bool) {
    let mut borrow = false;
    for i in 0..N {
        (a[i], borrow) = a[i].borrowing_sub(b[i], borrow);
    }
    (a, borrow)
}
