//! Each kernel of each backend against its plain twin, on seeded inputs and at the extremes.

use num_bigint::BigUint;
use swoosh_base::xof::XofReader;

use super::Kernels;
use super::words::Multiplier;
use super::{DEGREE, ELEMENT_BYTES, Portable, with_kernels};
use crate::field::Fq;
use crate::lattice::paper::elements::{Coefficients, Ntt};
use crate::testing::reference::{self, Q, decode, encode, power_of_two};
use crate::testing::{Rng, on_each_backend};
use swoosh_base::xof::{Xof, Xof128, Xof256};

/// Values below 2²¹⁴ that fill or just overflow a limb of any backend, or lie next to q.
fn edge_values() -> Vec<BigUint> {
    let boundaries = [0, 1, 43, 64, 86, 128, 129, 172, 192, 213].map(power_of_two).into_iter().chain([Q.clone()]);
    boundaries.flat_map(|b| [&b - 1u8, &b + 1u8, b]).chain([power_of_two(214) - 1u8]).collect()
}

/// Elements with values below 2²¹⁴: constant at an extreme, mixed extremes, a single coefficient, and random.
fn elements(rng: &mut Rng) -> Vec<Vec<BigUint>> {
    let edges = edge_values();
    let mut elements =
        Vec::from([BigUint::ZERO, 1u8.into(), &*Q - 1u8, power_of_two(214) - 1u8].map(|x| vec![x; DEGREE]));
    elements.push((0..DEGREE).map(|c| if c == DEGREE - 1 { &*Q - 1u8 } else { BigUint::ZERO }).collect());
    elements.push((0..DEGREE).map(|c| edges[c % edges.len()].clone()).collect());
    for _ in 0..3 {
        elements.push((0..DEGREE).map(|_| edges[rng.below(edges.len())].clone()).collect());
        elements.push(decode(&rng.bytes(ELEMENT_BYTES)).iter().map(|x| x % power_of_two(214)).collect());
    }
    elements
}

fn reduced(values: &[BigUint]) -> Vec<BigUint> {
    values.iter().map(|value| value % &*Q).collect()
}

fn to_words(value: &BigUint) -> Fq {
    Fq(std::array::from_fn(|i| value.iter_u64_digits().nth(i).unwrap_or(0)))
}

fn from_words(words: &[u64]) -> BigUint {
    words.iter().rfold(BigUint::ZERO, |value, &word| (value << 64) + word)
}

#[test]
fn packing_ignores_the_top_bits_and_reduces() {
    on_each_backend(|| {
        for element in elements(&mut Rng::new(1)) {
            for top_bits in 0..4u8 {
                let marked: Vec<_> = element.iter().map(|value| value + power_of_two(214) * top_bits).collect();
                let packed = with_kernels!(|kernels| Ntt::unpack(kernels, &encode(&marked)).pack());
                assert_eq!(decode(&packed), reduced(&element));
            }
        }
    });
}

#[test]
fn transforms() {
    let cases: Vec<_> = elements(&mut Rng::new(2)).into_iter().map(|f| (reference::ntt(&f), f)).collect();
    on_each_backend(|| {
        for (transformed, f) in &cases {
            with_kernels!(|kernels| {
                assert_eq!(&decode(&Coefficients::unpack(kernels, &encode(f)).into_ntt().pack()), transformed);
                assert_eq!(decode(&Ntt::unpack(kernels, &encode(transformed)).into_coefficients().pack()), reduced(f));
                // The extremes as inputs of the inverse, whose result is not reduced on its way back.
                assert_eq!(decode(&Ntt::unpack(kernels, &encode(f)).into_coefficients().into_ntt().pack()), reduced(f));
            });
        }
    });
}

#[test]
fn small_values() {
    let ternary = Rng::new(3).array().map(|byte| (byte % 3).cast_signed() - 1);
    on_each_backend(|| {
        for values in [[0; DEGREE], [1; DEGREE], [-1; DEGREE], ternary, std::array::from_fn(|c| c as i8)] {
            let expected = values.map(|value| reference::signed(value.into()));
            with_kernels!(|kernels| {
                assert_eq!(decode(&Coefficients::lift(kernels, &values).pack()), expected);
                assert_eq!(decode(&Coefficients::lift(kernels, &values).into_ntt().pack()), reference::ntt(&expected));
            });
        }
    });
}

#[test]
fn sums_and_inner_products() {
    let rng = &mut Rng::new(4);
    let elements = elements(rng);
    let mut cases: Vec<Vec<_>> = (0..elements.len()).map(|i| vec![(i, i); 64]).collect();
    for len in [2, 8, 30, 32, 64] {
        cases.push((0..len).map(|_| (rng.below(elements.len()), rng.below(elements.len()))).collect());
    }
    on_each_backend(|| {
        with_kernels!(|kernels| {
            // One running sum, so that every kernel also takes the others' unreduced results.
            let mut sum = Ntt::zero(kernels, 1);
            let mut expected = vec![BigUint::ZERO; DEGREE];
            for (pairs, addend) in cases.iter().zip(elements.iter().cycle()) {
                let load = |pick: fn(&(usize, usize)) -> usize| {
                    Ntt::unpack(
                        kernels,
                        &pairs.iter().flat_map(|pair| encode(&elements[pick(pair)])).collect::<Vec<_>>(),
                    )
                };
                let a = load(|pair| pair.0);
                let b = load(|pair| pair.1);
                let a = a.vector();
                let b = b.vector();
                let products = pairs.iter().map(|&(i, j)| reference::slot_product(&elements[i], &elements[j]));
                let product = products.reduce(|sum, product| reference::sum(&sum, &product)).unwrap();
                let mut check = |sum: &Ntt<_>, added: &[BigUint]| {
                    expected = reference::sum(&expected, added);
                    assert_eq!(decode(&sum.pack()), expected);
                };

                sum.add_product(0, &a, &b);
                check(&sum, &product);
                sum.add(&Ntt::unpack(kernels, &encode(addend)));
                check(&sum, addend);
                sum.add_paired_product(0, (&a, &a.correction()), (&b, &b.correction()));
                check(&sum, &product);
            }
        });
    });
}

#[test]
fn word_multipliers_up_to_their_bound() {
    fn check(multiplier: impl Multiplier) {
        let rng = &mut Rng::new(5);
        let mut values = edge_values();
        values.extend([power_of_two(224) - 1u8, power_of_two(224) - power_of_two(64)]);
        values.extend((0..40).map(|_| BigUint::from_bytes_le(&rng.bytes(28))));
        for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            assert_eq!(from_words(&multiplier.widening_mul(&to_words(a), &to_words(b))), a * b);
            let product = multiplier.mul(&to_words(a), &to_words(b));
            assert!(from_words(&product.0) < &*Q * 2u8);
            assert_eq!(from_words(&product.canonical().0), a * b % &*Q);
        }
    }
    on_each_backend(|| match super::Backend::current() {
        #[cfg(target_arch = "x86_64")]
        super::Backend::Avx2 => check(swoosh_asm_x86::Avx2::detect().unwrap()),
        _ => check(Portable),
    });
    assert_eq!(from_words(&Fq::reduce([u64::MAX; 7]).canonical().0), (power_of_two(448) - 1u8) % &*Q);
    assert_eq!(from_words(&Fq([u64::MAX; 4]).canonical().0), (power_of_two(256) - 1u8) % &*Q);
}

/// Every power of two away from both edges, so that a comparison that slips in any one limb shows.
#[test]
fn rounding_at_both_edges() {
    let mut values = reduced(&edge_values());
    for edge in [&*Q / 4u8, &*Q * 3u8 / 4u8] {
        values.extend((0..211).map(power_of_two).flat_map(|step| [&edge + &step, &edge - &step, &edge + 1u8 - &step]));
    }
    values.extend(reduced(&decode(&Rng::new(6).bytes(27 * 10_000))));
    for value in values {
        assert_eq!(to_words(&value).round() == 1, reference::round(&value), "{value}");
        assert_eq!(from_words(&to_words(&value).over_128().0) * 128u8 % &*Q, value);
        assert_eq!(from_words(&to_words(&value).negated().0), (&*Q - &value) % &*Q);
    }
}

#[test]
fn range_check_at_the_modulus() {
    for value in edge_values().into_iter().chain([power_of_two(214), power_of_two(215), power_of_two(216) - 1u8]) {
        assert_eq!(Fq::is_canonical(&encode(std::slice::from_ref(&value)).try_into().unwrap()), value < *Q, "{value}");
    }
}

#[test]
fn batched_hashing_matches_the_library() {
    fn check<const RATE: usize>(xof: &Xof<RATE>) {
        let rng = &mut Rng::new(7);
        let lengths = [1, 7, 8, 31, 32, 63, 64, 65, RATE - 1, RATE, RATE + 1, 2 * RATE, 1000];
        for (message_len, output_len) in lengths.iter().flat_map(|&a| lengths.map(|b| (a, b))) {
            let count = 1 + rng.below(20);
            let messages = rng.bytes(count * message_len);
            let mut outputs = vec![0; count * output_len];
            with_kernels!(|kernels| xof.hash_each(kernels.lanes(), count, &messages, &mut outputs));
            for (message, output) in messages.chunks(message_len).zip(outputs.chunks(output_len)) {
                let mut expected = vec![0; output_len];
                xof.reader(&[message]).read(&mut expected);
                assert_eq!(output, expected);
            }
        }
    }
    on_each_backend(|| {
        check(&Xof128::new("short"));
        check(&Xof256::new("a label whose length in bits takes two bytes"));
    });
}
