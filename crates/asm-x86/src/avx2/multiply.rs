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
            "adox {", stringify!($high), "}, {hi}",
        )
    };
}

impl Avx2 {
    /// a·b in little-endian words, for a, b < 2²²⁴.
    #[inline(always)]
    pub fn multiply(self, a: &[u64; 4], b: &[u64; 4]) -> [u64; 7] {
        let (r0, r1, r2, r3, r4, r5, r6);
        // SAFETY: the token proves BMI2 and ADX. The code reads the 32 bytes behind each of the two references, and
        // writes only the registers that it declares.
        unsafe {
            asm!(
                "mov rdx, [{a}]",
                "mulx {r1}, {r0}, [{b}]",
                "mulx {r2}, {lo}, [{b} + 8]",  "add {r1}, {lo}",
                "mulx {r3}, {lo}, [{b} + 16]", "adc {r2}, {lo}",
                "mulx {r4}, {lo}, [{b} + 24]", "adc {r3}, {lo}",
                "adc {r4}, 0",

                // Each xor clears both chains, and the row's new top word.
                "mov rdx, [{a} + 8]", "xor {r5:e}, {r5:e}",
                step!(0, r1, r2), step!(8, r2, r3), step!(16, r3, r4), step!(24, r4, r5),
                "adc {r5}, 0",

                "mov rdx, [{a} + 16]", "xor {r6:e}, {r6:e}",
                step!(0, r2, r3), step!(8, r3, r4), step!(16, r4, r5), step!(24, r5, r6),
                "adc {r6}, 0",

                // The top words are below 2³², so their product has no high word.
                "mov rdx, [{a} + 24]", "xor {lo:e}, {lo:e}",
                step!(0, r3, r4), step!(8, r4, r5), step!(16, r5, r6),
                "mulx {hi}, {lo}, [{b} + 24]", "adc {r6}, {lo}",

                a = in(reg) a, b = in(reg) b,
                r0 = out(reg) r0, r1 = out(reg) r1, r2 = out(reg) r2, r3 = out(reg) r3,
                r4 = out(reg) r4, r5 = out(reg) r5, r6 = out(reg) r6,
                lo = out(reg) _, hi = out(reg) _, out("rdx") _,
                options(pure, readonly, nostack),
            );
        }
        [r0, r1, r2, r3, r4, r5, r6]
    }
}
