//! The NTT, as two transforms of 128 points: one on the even values and one on the odd.
//!
//! They have Pease's constant geometry. Every layer pairs slot i with slot i + 64 and interleaves the results, which
//! rotates the seven index bits by one. So no butterfly lies within a vector, and seven layers restore the order.

use bytemuck::{Zeroable, bytes_of_mut};
use zeroize::zeroize_bytes;

use super::poly::Poly;
use super::twiddles::Twiddles;
use super::vector::{deinterleave, interleave};

/// Turns coefficients into NTT entries.
///
/// Limbs start below 2⁴⁴ and grow by less than 2⁴⁶ a layer, so they stay below 2⁴⁹ without carries.
#[target_feature(enable = "avx512f")]
#[cfg_attr(not(swoosh_emulate_ifma), target_feature(enable = "avx512ifma"))]
pub(super) fn forward(poly: &mut Poly, twiddles: &Twiddles) {
    let mut scratch = Poly::zeroed();
    let (mut from, mut to) = (&mut *poly, &mut scratch);
    for layer in &twiddles.forward {
        for (group, &twiddle) in layer.iter().enumerate() {
            for parity in 0..2 {
                let a = from.0[group][parity];
                let b = from.0[group + 8][parity].times(twiddle);
                let sum = a.plus(b);
                let difference = a.minus(b);
                for i in 0..5 {
                    (to.0[2 * group][parity].0[i], to.0[2 * group + 1][parity].0[i]) =
                        interleave(sum.0[i], difference.0[i]);
                }
            }
        }
        (from, to) = (to, from);
    }
    for (out, value) in poly.0.as_flattened_mut().iter_mut().zip(scratch.0.as_flattened()) {
        *out = value.tighten();
    }
    zeroize_bytes(bytes_of_mut(&mut scratch));
}

/// Turns NTT entries into coefficients.
///
/// Every layer takes and gives tight values. The last one also divides by 128, as its twiddle has that factor.
#[target_feature(enable = "avx512f")]
#[cfg_attr(not(swoosh_emulate_ifma), target_feature(enable = "avx512ifma"))]
pub(super) fn inverse(poly: &mut Poly, twiddles: &Twiddles) {
    let mut scratch = *poly;
    let (mut from, mut to) = (&mut scratch, poly);
    for (index, layer) in twiddles.inverse.iter().enumerate().rev() {
        for (group, &twiddle) in layer.iter().enumerate() {
            for parity in 0..2 {
                let mut a = from.0[2 * group][parity];
                let mut b = from.0[2 * group + 1][parity];
                for i in 0..5 {
                    (a.0[i], b.0[i]) = deinterleave(a.0[i], b.0[i]);
                }
                to.0[group][parity] = if index == 0 { a.plus(b).times(twiddles.scale) } else { a.plus(b).tighten() };
                to.0[group + 8][parity] = a.minus(b).times(twiddle);
            }
        }
        (from, to) = (to, from);
    }
    zeroize_bytes(bytes_of_mut(&mut scratch));
}
