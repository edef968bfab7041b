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

/// The values uᵢ that meet one row of the witness. Line k holds pair k of each, so a loop over one limb vectorises.
pub(super) struct Row([[u32; PACKING]; LIMBS / 2]);

impl Row {
    fn new(values: impl Iterator<Item = Fq>) -> Self {
        let mut lines = [[0; PACKING]; LIMBS / 2];
        for (n, value) in (0..PACKING).zip(values) {
            lines.iter_mut().zip(limb_pairs(value)).for_each(|(line, pair)| line[n] = pair);
        }
        Self(lines)
    }

    /// Limb j of each value.
    pub(super) fn limbs(&self, j: usize) -> impl Iterator<Item = u16> {
        self.0[j / 2].iter().map(move |&pair| limb(pair, j))
    }
}

/// Σ uᵢ·wᵢ ≡ t (mod q). All of it is public.
pub(super) struct Equations {
    shape: Shape,
    pub(super) u: Vec<Row>,
    pub(super) t: [u16; LIMBS],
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
        let mut u = Vec::with_capacity(shape.witness_rows);
        let mut t = Ntt::zero(kernels, 1);
        let mut bytes = vec![0; VECTOR_BYTES];
        for (Product { vector: rho, sum: v, .. }, half) in products.into_iter().zip(&key.halves) {
            t.add_product(0, &rho.vector(), &Ntt::unpack(kernels, half).vector());
            for vector in [v, rho] {
                vector.into_coefficients().pack_into(&mut bytes);
                for element in bytes.as_chunks().0 {
                    u.extend((0..DEGREE).step_by(PACKING).map(|first| Row::new(flip(element, first))));
                }
            }
        }
        let t = limb_pairs(Fq::from_bytes(&t.into_coefficients().pack().as_chunks().0[0]));
        Self { shape, u, t: from_fn(|j| limb(t[j / 2], j)) }
    }

    /// Σᵢ u_{i,j}·wᵢ − t_j for each j. Secret, and below 2³⁰ in size for a ternary witness.
    pub(super) fn residues(&self, witness: &[i8]) -> [i32; LIMBS] {
        let mut sums = self.t.map(|limb| -i32::from(limb));
        for (row, witness) in self.u.iter().zip(witness.chunks(PACKING)) {
            for (j, sum) in sums.iter_mut().enumerate() {
                *sum += row.limbs(j).zip(witness).map(|(limb, &w)| i32::from(limb) * i32::from(w)).sum::<i32>();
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
                match self.u.get(i) {
                    Some(row) => line.zip(row.limbs(j)).for_each(|(weight, limb)| *weight = Fp(limb.into())),
                    None => {
                        line.zip((i - self.u.len()) * PACKING..).for_each(|(weight, n)| *weight = digit_weight(j, n))
                    }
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

/// (f₀, −f₂₅₅, …, −f₁) from position `first` on, each below q.
fn flip(element: &[u8; ELEMENT_BYTES], first: usize) -> impl Iterator<Item = Fq> {
    let coefficient = |c: usize| Fq::from_bytes(&element.as_chunks().0[c]);
    (first..DEGREE).map(move |c| if c == 0 { coefficient(0) } else { coefficient(DEGREE - c).negated() })
}

/// Word k starts with limbs 2k and 2k + 1 of a value below q.
#[inline]
fn limb_pairs(value: Fq) -> [u32; LIMBS / 2] {
    let [a, b, c, d] = value.0;
    // Four limbs are 56 bits.
    let quads = [a, a >> 56 | b << 8, b >> 48 | c << 16, c >> 40 | d << 24];
    from_fn(|k| (quads[k / 2] >> (2 * LIMB_BITS * (k as u32 % 2))) as u32)
}

/// Limb j, from the pair that holds it.
#[inline]
fn limb(pair: u32, j: usize) -> u16 {
    (pair >> (LIMB_BITS * (j as u32 % 2)) & ((1 << LIMB_BITS) - 1)) as u16
}
