//! VPMADD52LUQ and VPMADD52HUQ in scalar code, for testing the kernels on AVX-512 CPUs that lack them.

use std::arch::x86_64::__m512i;

use bytemuck::cast;

const MASK: u64 = (1 << 52) - 1;

pub(super) fn madd_low(sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    madd::<0>(sum, a, b)
}

pub(super) fn madd_high(sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    madd::<52>(sum, a, b)
}

/// Adds 52 bits of each product a·b, from bit `SHIFT` on, to `sum`.
///
/// The instructions drop bits that do not fit. The kernels never mean to, so the model panics instead.
fn madd<const SHIFT: u32>(sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    let [sum, a, b]: [[u64; 8]; 3] = cast([sum, a, b]);
    cast::<[u64; 8], _>(std::array::from_fn(|i| {
        assert!(a[i] <= MASK && b[i] <= MASK, "a factor exceeds 52 bits");
        sum[i].strict_add(((u128::from(a[i]) * u128::from(b[i])) >> SHIFT) as u64 & MASK)
    }))
}
