//! Step 3: the key's equations modulo q, folded into one and cut into 16 equations over the integers.

use std::array::from_fn;

use super::parameters::{CARRY_DIGITS, CARRY_LEN, LIMB_BITS, LIMBS, MAX_CARRY, PACKING, REPETITIONS, Shape};
use super::table::Table;
use super::transcript::RingChallenge;
use crate::backend::Kernels;
use crate::field::Fq;
use crate::key::PublicParts;
use crate::matrix::{self, Product};
use crate::ring::{DEGREE, ELEMENT_BYTES, Ntt, RANK, VECTOR_BYTES};
use crate::secret::Wiped;
use crate::small_field::{Fp, dot};

/// The bits of q in the top limb.
const TOP_BITS: u32 = 214 - LIMB_BITS * (LIMBS as u32 - 1);

/// A value below q, in limbs of 14 bits.
type Limbs = [u16; LIMBS];

/// Σ uᵢ·wᵢ ≡ t (mod q). All of it is public.
pub(super) struct Equations {
    shape: Shape,
    pub(super) u: Vec<Limbs>,
    pub(super) t: Limbs,
}

impl Equations {
    pub(super) fn fold<K: Kernels>(kernels: K, key: &PublicParts, challenge: &RingChallenge) -> Self {
        // ρ multiplies the half, so it meets the matrix from the side opposite to the half's secret.
        let mut products: Vec<_> = (key.spec.sides().each().iter())
            .map(|&side| Product {
                side: side.other(),
                vector: challenge.expand(kernels, side),
                sum: Ntt::zero(kernels, RANK),
            })
            .collect();
        matrix::multiply(kernels, &mut products);

        let shape = Shape::new(key.spec.sides());
        let mut u = Vec::with_capacity(shape.witness_rows * PACKING);
        let mut t = Ntt::zero(kernels, 1);
        let mut bytes = vec![0; VECTOR_BYTES];
        for (Product { vector: rho, sum: v, .. }, half) in products.into_iter().zip(&key.halves) {
            t.add_product(0, &rho.vector(), &Ntt::unpack(kernels, half).vector());
            for vector in [v, rho] {
                vector.into_coefficients().pack_into(&mut bytes);
                bytes.as_chunks().0.iter().for_each(|element| u.extend(flip(element).map(limbs)));
            }
        }
        let t = t.into_coefficients().pack();
        Self { shape, u, t: limbs(Fq::from_bytes(&t.as_chunks().0[0])) }
    }

    /// Σᵢ u_{i,j}·wᵢ − t_j for each j. Secret, and below 2³⁰ in size for a ternary witness.
    pub(super) fn residues(&self, witness: &[i8]) -> [i32; LIMBS] {
        let mut sums = self.t.map(|limb| -i32::from(limb));
        for (u, &w) in self.u.iter().zip(witness) {
            for (sum, &limb) in sums.iter_mut().zip(u) {
                *sum += i32::from(limb) * i32::from(w);
            }
        }
        sums
    }

    /// The secret carries c_j. The shifts are arithmetic, so they round down.
    pub(super) fn carries(&self, witness: &[i8]) -> [i32; LIMBS] {
        let residues = self.residues(witness);
        let top = residues.iter().fold(0, |below, residue| (below >> LIMB_BITS) + residue);
        let kappa = (top + (1 << (TOP_BITS - 1))) >> TOP_BITS;
        let mut carry = 255 * kappa;
        from_fn(|j| {
            carry = if j < LIMBS - 1 { (residues[j] + carry) >> LIMB_BITS } else { kappa };
            carry
        })
    }

    /// Σ_j β_j·t_j, for one repetition's β.
    pub(super) fn target(&self, beta: &[Fp]) -> Fp {
        dot(beta, &self.t.map(|limb| Fp(limb.into())))
    }

    /// For each repetition r, the vector Σ_j β\[r\]\[j\]·E_j. Line i holds the values of L_{r,i} on Ω.
    pub(super) fn weights(&self, kernels: impl Kernels, beta: &[Fp]) -> [Table; REPETITIONS] {
        let mut weights = from_fn(|_| Table::zeroed(self.shape.ternary_rows(), PACKING));
        // Line j holds the part of E_j that meets row i.
        let mut equations = Table::zeroed(LIMBS, PACKING);
        for i in 0..self.shape.ternary_rows() {
            for j in 0..LIMBS {
                let line = equations[j].iter_mut();
                match self.u.as_chunks::<PACKING>().0.get(i) {
                    Some(row) => line.zip(row).for_each(|(weight, limbs)| *weight = Fp(limbs[j].into())),
                    None => line.zip(i * PACKING - self.u.len()..).for_each(|(weight, n)| *weight = digit_weight(j, n)),
                }
            }
            for (weights, beta) in weights.iter_mut().zip(beta.chunks(LIMBS)) {
                weights.set_combination(kernels, i, &equations, beta);
            }
        }
        weights
    }
}

/// z: the carries in balanced ternary, in constant time.
pub(super) fn carry_digits(carries: [i32; LIMBS]) -> Wiped<Fp> {
    let mut z = Wiped::zeroed(CARRY_LEN);
    for (digits, carry) in z.chunks_mut(CARRY_DIGITS).zip(carries) {
        // Adding 11…1 in base 3 turns the digits −1, 0, 1 into 0, 1, 2.
        let mut rest = (carry + MAX_CARRY).cast_unsigned();
        for digit in digits {
            // ⌈2³³/3⌉ divides every 32-bit number by 3 exactly.
            let third = ((u64::from(rest) * 0xaaaa_aaab) >> 33) as u32;
            *digit = Fp(rest - 3 * third) - Fp::ONE;
            rest = third;
        }
    }
    z
}

/// The factor of the carry c_k in equation j. The top carry wraps round, as q = 2²¹⁴ − 255.
pub(super) fn carry_weight(j: usize, k: usize) -> Fp {
    const TOP: usize = LIMBS - 1;
    Fp::from_signed(match (j, k) {
        (0, TOP) => 255,
        (TOP, TOP) => -(1 << TOP_BITS),
        _ if k == j => -(1 << LIMB_BITS),
        _ if k + 1 == j => 1,
        _ => 0,
    })
}

/// The factor of `z[index]` in equation j.
fn digit_weight(j: usize, index: usize) -> Fp {
    let (k, d) = (index / CARRY_DIGITS, index % CARRY_DIGITS);
    if k < LIMBS { carry_weight(j, k) * Fp(3u32.pow(d as u32)) } else { Fp::ZERO }
}

/// (f₀, −f₂₅₅, …, −f₁), each below q.
fn flip(element: &[u8; ELEMENT_BYTES]) -> impl Iterator<Item = Fq> {
    let coefficient = |c: usize| Fq::from_bytes(&element.as_chunks().0[c]);
    (0..DEGREE).map(move |c| if c == 0 { coefficient(0) } else { coefficient(DEGREE - c).negated() })
}

#[inline]
fn limbs(value: Fq) -> Limbs {
    let [a, b, c, d] = value.0;
    // Four limbs are 56 bits.
    let quads = [a, a >> 56 | b << 8, b >> 48 | c << 16, c >> 40 | d << 24];
    from_fn(|j| (quads[j / 4] >> (LIMB_BITS * (j as u32 % 4))) as u16 & ((1 << LIMB_BITS) - 1))
}
