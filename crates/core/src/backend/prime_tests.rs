//! Each kernel modulo a 31-bit prime against its definition in wide integers, on seeded inputs and at the extremes.

use std::array::from_fn;

use super::prime_kernels::LIMB_LINE;
use super::{LimbPair, PrimeKernels, Roots, with_kernels};
use crate::prime::Prime;
use crate::small_field::{Fp, P, dot};
use crate::testing::{Rng, on_each_backend};

/// The ring's primes, the proof's, and for each a quadratic non-residue.
const MODULI: [(u32, u32); 6] =
    [(2_147_352_577, 5), (2_146_959_361, 11), (2_146_041_857, 3), (2_145_976_321, 7), (2_144_796_673, 5), (P, 3)];

fn edges(q: u32) -> [u32; 7] {
    [0, 1, 2, q / 2, q / 2 + 1, q - 2, q - 1]
}

/// Slices below q: zero, the largest value, the two alternating, a single value, and edges among random values.
fn inputs(rng: &mut Rng, q: u32, len: usize) -> [Vec<u32>; 5] {
    let mixed = (0..len).map(|i| if i % 3 == 0 { edges(q)[rng.below(7)] } else { rng.below(q as usize) as u32 });
    [
        vec![0; len],
        vec![q - 1; len],
        (0..len as u32).map(|i| i % 2 * (q - 1)).collect(),
        (0..len).map(|i| u32::from(i == len - 1)).collect(),
        mixed.collect(),
    ]
}

fn modulo(x: impl Into<i128>, q: u32) -> u32 {
    x.into().rem_euclid(q.into()) as u32
}

fn times(a: u32, b: u32, q: u32) -> u32 {
    (u64::from(a) * u64::from(b) % u64::from(q)) as u32
}

fn power(base: u32, exponent: u32, q: u32) -> u32 {
    let step = |power, bit: u32| times(times(power, power, q), if exponent >> bit & 1 == 1 { base } else { 1 }, q);
    (0..32).rev().fold(1, step)
}

fn times_two_to_the_32(x: u32, q: u32) -> u32 {
    assert!(x < q);
    modulo(u64::from(x) << 32, q)
}

#[test]
fn single_values() {
    for (q, _) in MODULI {
        let prime = Prime::new(q);
        let [.., values] = inputs(&mut Rng::new(1), q, 300);
        for &a in &values {
            assert_eq!(u64::from(prime.factor(a).quotient), (u64::from(a) << 32) / u64::from(q));
            assert_eq!(modulo(prime.centre(a), q), a);
            assert!(prime.centre(a).unsigned_abs() <= q / 2);
            assert_eq!(prime.lift(prime.centre(a)), a);
            assert!(a == 0 || times(a, prime.inverse(a).value, q) == 1);
            for &b in &values {
                assert_eq!(prime.add(a, b), modulo(a + b, q));
                assert_eq!(prime.sub(a, b), modulo(i64::from(a) - i64::from(b), q));
            }
        }
        for x in [0, u64::from(q), u64::from(q) << 32, u64::MAX] {
            assert!(prime.shrink(x) < 1 << 57);
            assert_eq!(modulo(prime.shrink(x), q), modulo(x, q));
        }
        for x in [0, 1, u64::from(q), 1 << 32, (u64::from(q) << 32) - 1] {
            assert_eq!(times_two_to_the_32(prime.montgomery_reduce(x), q), modulo(x, q));
        }
    }
    for x in [0, u64::from(P), u64::from(P) << 32, (u64::from(P) << 33) - 1, u64::MAX] {
        assert_eq!(Fp::reduce(x).0, modulo(x, P));
    }
}

#[test]
fn scaling_and_butterflies() {
    on_each_backend(|| {
        for (q, _) in MODULI {
            let prime = Prime::new(q);
            let rng = &mut Rng::new(2);
            let [.., a] = inputs(rng, q, 480);
            let [.., b] = inputs(rng, q, 480);
            let mut unreduced: Vec<_> = (0..480).map(|_| u32::from_le_bytes(rng.array())).collect();
            unreduced[..4].copy_from_slice(&[q, 2 * q - 1, 2 * q, u32::MAX]);

            for w in edges(q).into_iter().chain(a[..20].iter().copied()) {
                let mut scaled = [0; 480];
                let [mut low, mut high] = [a.clone(), b.clone()];
                with_kernels!(|kernels| {
                    kernels.scale(prime, &mut scaled, &unreduced, prime.factor(w));
                    kernels.butterflies(prime, &mut low, &mut high, prime.factor(w));
                });
                for i in 0..480 {
                    assert_eq!(scaled[i], times(unreduced[i], w, q));
                    assert_eq!(low[i], modulo(a[i] + times(b[i], w, q), q));
                    assert_eq!(high[i], modulo(a[i] + q - times(b[i], w, q), q));
                }
            }
        }
    });
}

#[test]
fn products_and_block_sums() {
    const LEN: usize = 64 * 48;
    on_each_backend(|| {
        for (q, _) in MODULI {
            let prime = Prime::new(q);
            let rng = &mut Rng::new(3);
            let others = inputs(rng, q, LEN);
            for (a, b) in inputs(rng, q, LEN).iter().flat_map(|a| others.iter().map(move |b| (a, b))) {
                // One byte further on, so that no vector of it is aligned.
                let written: Vec<u8> = [0].into_iter().chain(b.iter().flat_map(|word| word.to_le_bytes())).collect();
                let mut products = vec![0; LEN];
                let mut short_sums = vec![0; LEN / 32];
                let mut long_sums = vec![0; LEN / 64];
                with_kernels!(|kernels| {
                    kernels.montgomery_products(prime, &mut products, a, b);
                    kernels.block_sums::<32>(prime, &mut short_sums, a, written[1..].as_chunks().0);
                    kernels.block_sums::<64>(prime, &mut long_sums, a, written[1..].as_chunks().0);
                });
                let expected: Vec<u64> = a.iter().zip(b).map(|(&a, &b)| times(a, b, q).into()).collect();
                for (results, block) in [(products, 1), (short_sums, 32), (long_sums, 64)] {
                    for (result, terms) in results.into_iter().zip(expected.chunks(block)) {
                        assert_eq!(times_two_to_the_32(result, q), modulo(terms.iter().sum::<u64>(), q));
                    }
                }
            }
        }
    });
}

/// These sizes have one tile of either vector width, and several. The rings' own sizes are checked by their vectors.
#[test]
fn transforms() {
    let mut cases = Vec::new();
    for ((q, non_residue), n) in MODULI.into_iter().flat_map(|modulus| [128, 256, 512].map(|n| (modulus, n))) {
        let psi = power(non_residue, (q - 1) / (2 * n), q);
        let rev = |i: u32| i.reverse_bits() >> (32 - n.ilog2());
        let roots: Vec<_> = (0..n).map(|t| power(psi, rev(t), q)).collect();
        for f in inputs(&mut Rng::new(4), q, n as usize) {
            let value_at = |x| f.iter().rfold(0, |sum, &coefficient| (times(sum, x, q) + coefficient) % q);
            let entries: Vec<_> = (0..n).map(|i| value_at(power(psi, 2 * rev(i) + 1, q))).collect();
            cases.push((q, roots.clone(), f, entries));
        }
    }
    on_each_backend(|| {
        for (q, values, f, entries) in &cases {
            let prime = Prime::new(*q);
            let quotients: Vec<_> = values.iter().map(|&root| prime.factor(root).quotient).collect();
            let roots = Roots { values, quotients: &quotients };
            let flipped_times_n = |f: &[u32]| -> Vec<u32> {
                let flipped = [f[0]].into_iter().chain(f[1..].iter().rev().map(|c| q - c));
                flipped.map(|c| times(c, f.len() as u32, *q)).collect()
            };
            with_kernels!(|kernels| {
                let mut transformed = f.clone();
                kernels.prime_ntt(prime, &mut transformed, roots);
                assert_eq!(&transformed, entries);
                kernels.flipped_inverse_ntt(prime, &mut transformed, roots);
                assert_eq!(transformed, flipped_times_n(f));

                // The extremes as inputs of the inverse. The entries of flip(f) are those of f in reverse.
                let mut transformed = f.clone();
                kernels.flipped_inverse_ntt(prime, &mut transformed, roots);
                kernels.prime_ntt(prime, &mut transformed, roots);
                assert!(transformed.into_iter().eq(f.iter().rev().map(|&entry| times(entry, f.len() as u32, *q))));
            });
        }
    });
}

#[test]
fn combining_lines() {
    let cases = inputs(&mut Rng::new(5), P, 128 * 400).map(|values| values.into_iter().map(Fp).collect::<Vec<_>>());
    on_each_backend(|| {
        for values in &cases {
            // This width takes whole blocks of vectors and single ones, on every backend.
            for count in [0, 1, 2, 3, 4, 7, 16, 153, 400] {
                let factors = &values[values.len() - count..];
                let mut out = [Fp::ONE; 112];
                with_kernels!(|kernels| kernels.combine(&mut out, values, 128, factors));
                for (i, &out) in out.iter().enumerate() {
                    let column: Vec<_> = values[i..].iter().copied().step_by(128).collect();
                    let products = column.iter().zip(factors).map(|(&a, &b)| u64::from(times(a.0, b.0, P)));
                    let expected = Fp(modulo(products.sum::<u64>(), P));
                    assert_eq!(out, expected);
                    assert_eq!(dot(&column, factors), expected);
                    assert_eq!(column.iter().zip(factors).map(|(&a, &b)| a * b).sum::<Fp>(), expected);
                }
            }
        }
    });
}

#[test]
fn combining_limbs() {
    const MOST_LINES: usize = 31;
    let rng = &mut Rng::new(6);
    let mut random_limb = || i16::from_le_bytes(rng.array());
    let mut line = |_| -> [LimbPair; LIMB_LINE] {
        from_fn(|i| match i {
            0 => [i16::MIN; 2],
            1 => [i16::MAX; 2],
            _ => [random_limb(), random_limb()],
        })
    };
    let lines: Vec<_> = (0..MOST_LINES).map(&mut line).collect();
    // In base 2¹¹, the two lower signed digits of these are all −2¹⁰, and all 2¹⁰ − 1.
    let extremes = [(1 << 22) - (1 << 21) - (1 << 10), (1023 << 11) + 1023].map(|factor| vec![factor; 2 * MOST_LINES]);
    let cases: Vec<_> = inputs(rng, P, 2 * MOST_LINES).into_iter().chain(extremes).collect();

    on_each_backend(|| {
        for (factors, count) in cases.iter().flat_map(|factors| [0, 1, 8, MOST_LINES].map(|count| (factors, count))) {
            let pairs: Vec<_> = factors.as_chunks::<2>().0.iter().map(|pair| pair.map(Fp)).collect();
            let mut out = [Fp::ONE; LIMB_LINE];
            with_kernels!(|kernels| kernels.combine_limbs(
                &mut out,
                &lines[..count],
                &kernels.limb_factors(&pairs[..count])
            ));
            for (i, out) in out.into_iter().enumerate() {
                let limbs = lines[..count].iter().flat_map(|line| line[i]);
                let sum: i64 = limbs.zip(factors).map(|(limb, &factor)| i64::from(limb) * i64::from(factor)).sum();
                assert_eq!(out.0, modulo(sum, P));
            }
        }
    });
}
