//! The 224-bit multiplication, with MULX and the two carry chains of ADX.

use std::arch::asm;

use crate::Avx2;

/// Adds rdx·b[`$offset`/8]: its low word to `$low` along the carry flag, its high word to `$high` along the overflow flag.
#[rustfmt::skip]
macro_rules! step {
    ($offset:literal, $low:ident, $high:ident) => {
        concat!(
            "mulx {hi}, {lo}, [{b} + ", $offset, "]\n",
            "adcx {", stringify!($low), "}, {lo}\n",
            "adox {", stringify!($high), "}, {hi}\n",
        )
    };
}

/// Leaves a·b in r0 to r6.
#[rustfmt::skip]
macro_rules! product {
    () => {
        concat!(
            "mov rdx, [{a}]\n",
            "mulx {r1}, {r0}, [{b}]\n",
            "mulx {r2}, {lo}, [{b} + 8]\n",  "add {r1}, {lo}\n",
            "mulx {r3}, {lo}, [{b} + 16]\n", "adc {r2}, {lo}\n",
            "mulx {r4}, {lo}, [{b} + 24]\n", "adc {r3}, {lo}\n",
            "adc {r4}, 0\n",

            // Each xor clears both chains, and the row's new top word.
            "mov rdx, [{a} + 8]\n", "xor {r5:e}, {r5:e}\n",
            step!(0, r1, r2), step!(8, r2, r3), step!(16, r3, r4), step!(24, r4, r5),
            "adc {r5}, 0\n",

            "mov rdx, [{a} + 16]\n", "xor {r6:e}, {r6:e}\n",
            step!(0, r2, r3), step!(8, r3, r4), step!(16, r4, r5), step!(24, r5, r6),
            "adc {r6}, 0\n",

            // The top words are below 2³², so their product has no high word.
            "mov rdx, [{a} + 24]\n", "xor {lo:e}, {lo:e}\n",
            step!(0, r3, r4), step!(8, r4, r5), step!(16, r5, r6),
            "mulx {hi}, {lo}, [{b} + 24]\n", "adc {r6}, {lo}",
        )
    };
}

impl Avx2 {
    /// Returns a·b in little-endian words, for a, b < 2²²⁴.
    #[inline(always)]
    pub fn multiply(self, a: &[u64; 4], b: &[u64; 4]) -> [u64; 7] {
        let (r0, r1, r2, r3, r4, r5, r6);
        // SAFETY: the token proves BMI2 and ADX. The code reads the 32 bytes behind each of the two references, and
        // writes only the registers that it declares.
        unsafe {
            asm!(
                product!(),
                a = in(reg) a, b = in(reg) b,
                r0 = out(reg) r0, r1 = out(reg) r1, r2 = out(reg) r2, r3 = out(reg) r3,
                r4 = out(reg) r4, r5 = out(reg) r5, r6 = out(reg) r6,
                lo = out(reg) _, hi = out(reg) _, out("rdx") _,
                options(pure, readonly, nostack),
            );
        }
        [r0, r1, r2, r3, r4, r5, r6]
    }

    /// Adds a·b to `sum`, for a, b < 2²²⁴. The result must fit.
    #[inline(always)]
    pub fn multiply_add(self, sum: &mut [u64; 7], a: &[u64; 4], b: &[u64; 4]) {
        // SAFETY: as in `multiply`; it also reads and writes the 56 bytes behind `sum`, which is borrowed exclusively.
        unsafe {
            asm!(
                product!(),
                "add {r0}, [{sum}]",      "mov [{sum}], {r0}",
                "adc {r1}, [{sum} + 8]",  "mov [{sum} + 8], {r1}",
                "adc {r2}, [{sum} + 16]", "mov [{sum} + 16], {r2}",
                "adc {r3}, [{sum} + 24]", "mov [{sum} + 24], {r3}",
                "adc {r4}, [{sum} + 32]", "mov [{sum} + 32], {r4}",
                "adc {r5}, [{sum} + 40]", "mov [{sum} + 40], {r5}",
                "adc {r6}, [{sum} + 48]", "mov [{sum} + 48], {r6}",
                sum = in(reg) sum, a = in(reg) a, b = in(reg) b,
                r0 = out(reg) _, r1 = out(reg) _, r2 = out(reg) _, r3 = out(reg) _,
                r4 = out(reg) _, r5 = out(reg) _, r6 = out(reg) _,
                lo = out(reg) _, hi = out(reg) _, out("rdx") _,
                options(nostack),
            );
        }
    }
}
