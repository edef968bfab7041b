//! A statistical timing test in the manner of dudect (Reparaz, Balasch, Verbauwhede, 2017), for backends that valgrind
//! cannot run.
//!
//! Usage: `timing BACKEND [SECONDS] [leak]`. Each operation of each lattice is timed for that long on one fixed secret key
//! and on random ones, in random order, and Welch's t-test compares the two. `leak` plants a leak in each operation, and
//! the program then fails unless it finds them all.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use swoosh_core::{Backend, Entropy, KeySpec, Seed, Sides, Suite};

/// The |t| above which dudect says "not constant time". Its lower one, 4.5, is crossed by chance when many tests are
/// taken at once.
const THRESHOLD: f64 = 10.0;
/// The fractions of the fastest runs that are compared. Noise only ever adds time, so cutting the tail sharpens the test.
const CROPS: [f64; 6] = [0.25, 0.5, 0.75, 0.9, 0.99, 1.0];
/// The share by which the planted leak slows an operation for a seed with half of its bits set.
const PLANTED_SHARE: f64 = 0.02;

struct Sample {
    is_fixed: bool,
    nanoseconds: f64,
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    arguments.next().ok_or("name a backend")?.parse::<Backend>()?.select()?;
    let duration = Duration::from_secs(arguments.next().map_or(Ok(60), |seconds| seconds.parse())?);
    let is_leaky = arguments.next().is_some_and(|word| word == "leak");

    let mut is_as_expected = true;
    for suite in [Suite::Swoosh, Suite::Ring8k, Suite::Ring16k] {
        is_as_expected &= test_suite(suite, duration, is_leaky)?;
    }
    Ok(if is_as_expected { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints a verdict for each operation, and returns whether leaks were found just where they were planted.
fn test_suite(suite: Suite, duration: Duration, is_leaky: bool) -> Result<bool, Box<dyn std::error::Error>> {
    // One side is the quicker to sample. A ring key has both, whatever is asked for.
    let spec = KeySpec::new("own".parse()?).with_suite(suite).with_sides(Sides::Left);
    let (_, peer) = KeySpec::new("peer".parse()?).with_suite(suite).with_sides(Sides::Right).generate()?;

    // Each takes a seed and the size of its leak, prepares off the clock, and gives one sample.
    type Operation<'a> = &'a dyn Fn(&Seed, f64) -> Duration;
    let operations: [(&str, Operation<'_>); 3] = [
        ("keygen", &|seed, leak| time(leak, || spec.secret_key(seed))),
        ("derive", &|seed, leak| {
            let key = spec.secret_key(seed);
            // Runs with one key are not independent, so they give one sample between them.
            (0..20).map(|_| time(leak, || key.derive(&peer))).min().unwrap_or_default()
        }),
        ("prove", &|seed, leak| {
            let key = spec.secret_key(seed);
            let entropy = Entropy::random().expect("the system has randomness");
            time(leak, || key.public_key_with(&entropy))
        }),
    ];

    let mut is_as_expected = true;
    for (name, operation) in operations {
        let start = Instant::now();
        let mut samples = Vec::new();
        while start.elapsed() < duration {
            // Both classes do the same work on the same addresses before the clock starts.
            let is_fixed = getrandom::u32()? & 1 == 1;
            let mut seed = [0; 32];
            getrandom::fill(&mut seed)?;
            seed = seed.map(|byte| byte & u8::from(is_fixed).wrapping_sub(1));
            let leak = if is_leaky { planted_leak(&seed) } else { 0.0 };
            samples.push(Sample { is_fixed, nanoseconds: operation(&seed.into(), leak).as_nanos() as f64 });
        }
        let t = largest_t(&mut samples);
        println!(
            "{suite:8} {name:7} {:7} samples, largest |t| {t:6.1}  {}",
            samples.len(),
            if t > THRESHOLD { "LEAK" } else { "no leak seen" }
        );
        is_as_expected &= (t > THRESHOLD) == is_leaky;
    }
    Ok(is_as_expected)
}

/// Times the operation, which is made to run longer by the share `leak`.
fn time<T>(leak: f64, operation: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = black_box(operation());
    if leak > 0.0 {
        let end = start + start.elapsed().mul_f64(1.0 + leak);
        while Instant::now() < end {}
    }
    start.elapsed()
}

/// Returns the share by which the planted leak slows an operation on `seed`.
///
/// It costs time for each set bit, as a multiplication that skips zeros would. It is a share, because the noise that it
/// must stand out from grows with the operation.
fn planted_leak(seed: &[u8; 32]) -> f64 {
    PLANTED_SHARE * f64::from(seed.iter().map(|byte| byte.count_ones()).sum::<u32>()) / 128.0
}

/// Returns the largest |t| over all of [`CROPS`].
fn largest_t(samples: &mut [Sample]) -> f64 {
    samples.sort_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds));
    CROPS.iter().map(|crop| welch(&samples[..(crop * samples.len() as f64) as usize]).abs()).fold(0.0, f64::max)
}

/// Returns Welch's t between the fixed and the random class.
///
/// It is not a number if a class has fewer than two samples, which `f64::max` then ignores.
fn welch(samples: &[Sample]) -> f64 {
    let [(mean_a, error_a), (mean_b, error_b)] = [true, false].map(|class| {
        let times: Vec<_> =
            samples.iter().filter(|sample| sample.is_fixed == class).map(|sample| sample.nanoseconds).collect();
        let count = times.len() as f64;
        let mean = times.iter().sum::<f64>() / count;
        (mean, times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / (count - 1.0) / count)
    });
    (mean_a - mean_b) / (error_a + error_b).sqrt()
}

#[test]
fn welch_matches_a_worked_example() {
    // Means 2 and 6, variances 1 and 4: t = −4/√(1/3 + 4/3).
    let samples = [(true, 1.0), (true, 2.0), (true, 3.0), (false, 4.0), (false, 6.0), (false, 8.0)];
    let t = welch(&samples.map(|(is_fixed, nanoseconds)| Sample { is_fixed, nanoseconds }));
    assert!((t + 4.0 / (5.0f64 / 3.0).sqrt()).abs() < 1e-12);
}
