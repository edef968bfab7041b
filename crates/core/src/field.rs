//! Integers modulo q = 2²¹⁴ − 255 in four 64-bit words, in constant time.

use bytemuck::{Pod, Zeroable};

/// The length of a value in a file.
pub(crate) const VALUE_BYTES: usize = 27;

/// The bits of q that fall in the top word.
const TOP_BITS: u32 = 214 - 192;
const TOP_MASK: u64 = (1 << TOP_BITS) - 1;

/// A representative below 2²⁵⁶. Each function states the range that it takes and gives.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Fq(pub(crate) [u64; 4]);

/// An unreduced product, or a sum of them, below 2⁴⁴⁸.
pub(crate) type Wide = [u64; 7];

impl Fq {
    pub(crate) const ONE: Self = Self([1, 0, 0, 0]);
    const Q: Self = Self::multiple_of_q(1);

    /// k·q, for 0 < k < 2⁴².
    pub(crate) const fn multiple_of_q(k: u64) -> Self {
        Self([(255 * k).wrapping_neg(), u64::MAX, u64::MAX, (k << TOP_BITS) - 1])
    }

    /// q + x.
    #[inline(always)]
    pub(crate) fn from_small(x: i8) -> Self {
        let mut value = Self::Q;
        value.0[0] = value.0[0].wrapping_add_signed(x.into());
        value
    }

    /// Ignores the top two bits, and so gives a value below 2²¹⁴.
    #[inline(always)]
    pub(crate) fn from_bytes(bytes: &[u8; VALUE_BYTES]) -> Self {
        let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().expect("eight bytes"));
        Self([word(0), word(8), word(16), (word(19) >> 40) & TOP_MASK])
    }

    /// Whether these public bytes are a value below q.
    #[inline]
    pub(crate) fn is_canonical(bytes: &[u8; VALUE_BYTES]) -> bool {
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

    /// The sum over the integers, which must stay below 2²⁵⁶.
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self(add(self.0, other.0))
    }

    /// The difference over the integers, which must not be negative.
    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Self {
        Self(subtract(self.0, other.0).0)
    }

    /// The negative of a public value below q, below q.
    #[inline(always)]
    pub(crate) fn negated(self) -> Self {
        if self.0.iter().all(|&word| word == 0) { self } else { Self::Q.minus(self) }
    }

    /// x/128 modulo q and below 2q, for x < 2²⁵⁵. As q ≡ 1 (mod 128), adding (128 − x mod 128)·q clears the low bits.
    #[inline(always)]
    pub(crate) fn over_128(self) -> Self {
        let [a, b, c, d] = self.plus(Self::multiple_of_q(128 - (self.0[0] & 127))).0;
        Self([a >> 7 | b << 57, b >> 7 | c << 57, c >> 7 | d << 57, d >> 7]).folded()
    }

    /// Brings any value below 2²¹⁴ + 2⁵⁰ < 2q, using 2²¹⁴ ≡ 255.
    #[inline(always)]
    pub(crate) fn folded(self) -> Self {
        let [a, b, c, top] = self.0;
        Self(add([a, b, c, top & TOP_MASK], [(top >> TOP_BITS) * 255, 0, 0, 0]))
    }

    /// Brings any value below q.
    #[inline(always)]
    pub(crate) fn canonical(self) -> Self {
        // With x < 2q, x ≥ q exactly if x + 255 reaches 2²¹⁴.
        let x = self.folded();
        let excess = add(x.0, [255, 0, 0, 0])[3] >> TOP_BITS;
        let [a, b, c, top] = add(x.0, [255 * excess, 0, 0, 0]);
        Self([a, b, c, top & TOP_MASK])
    }

    /// Brings a wide value below 2q, using 2²⁵⁶ ≡ 255·2⁴².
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

    /// The product of values below 2²²⁴, over the integers.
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

    /// The product, below q, of values below 2²²⁴.
    pub(crate) fn times(self, other: Self) -> Self {
        Self::reduce(self.widening_mul(&other)).canonical()
    }

    /// 1 if q ≤ 4v ≤ 3q and 0 otherwise, for v below q.
    #[inline(always)]
    pub(crate) fn round(self) -> u8 {
        // That is 2²¹² − 63 ≤ v ≤ 3·2²¹² − 192. Below the interval, the difference wraps round.
        const FIRST: [u64; 4] = [63u64.wrapping_neg(), u64::MAX, u64::MAX, (1 << (TOP_BITS - 2)) - 1];
        const COUNT: [u64; 4] = [128u64.wrapping_neg(), u64::MAX, u64::MAX, (1 << (TOP_BITS - 1)) - 1];
        Self(subtract(self.0, FIRST).0).is_below(Self(COUNT))
    }

    /// 1 or 0, from the borrow of the whole subtraction.
    #[inline(always)]
    fn is_below(self, other: Self) -> u8 {
        subtract(self.0, other.0).1.into()
    }
}

/// The sum, which must fit.
#[inline(always)]
pub(crate) fn add<const N: usize>(mut a: [u64; N], b: [u64; N]) -> [u64; N] {
    let mut carry = false;
    for i in 0..N {
        (a[i], carry) = a[i].carrying_add(b[i], carry);
    }
    debug_assert!(!carry);
    a
}

/// The difference and its borrow.
#[inline(always)]
pub(crate) fn subtract<const N: usize>(mut a: [u64; N], b: [u64; N]) -> ([u64; N], bool) {
    let mut borrow = false;
    for i in 0..N {
        (a[i], borrow) = a[i].borrowing_sub(b[i], borrow);
    }
    (a, borrow)
}
