//! Computes the two tables of `docs/security.md` from the constants that the code uses.

use std::f64::consts::{E, PI};

use swoosh_core::internal::parameters::*;

fn main() {
    print!("{}\n{}", lattice_table(), proof_table());
}

/// Learning with errors, where secret and errors have one distribution.
struct Lwe {
    dimension: usize,
    samples: usize,
    log_q: f64,
    variance: f64,
}

impl Lwe {
    fn swoosh() -> Self {
        let variance = NOISE.iter().map(|&value| f64::from(value * value)).sum::<f64>() / NOISE.len() as f64;
        Self { dimension: RANK * DEGREE, samples: RANK * DEGREE, log_q: log_q(), variance }
    }

    /// The control: its designers give the block size 406.
    fn ml_kem_512() -> Self {
        Self { dimension: 512, samples: 768, log_q: 3329f64.log2(), variance: 1.5 }
    }

    /// The smallest block size b at which the primal attack of Alkim, Ducas, Pöppelmann and Schwabe succeeds with some
    /// number m of samples, and the lattice's dimension d = n + m + 1 there. Success is σ√b ≤ δ^(2b − d − 1)·q^(m/d).
    fn primal_attack(&self) -> (f64, f64) {
        let dimension_for = |b: f64| {
            let log_delta = ((PI * b).powf(1.0 / b) * b / (2.0 * PI * E)).log2() / (2.0 * (b - 1.0));
            let choices = (1..=self.samples).map(|m| (m as f64, (self.dimension + m + 1) as f64));
            let mut successes = choices.filter(|(m, d)| {
                (self.variance * b).log2() / 2.0 <= log_delta * (2.0 * b - d - 1.0) + self.log_q * m / d
            });
            successes.next().map(|(_, d)| (b, d))
        };
        (50..).map(f64::from).find_map(dimension_for).expect("a large enough block succeeds")
    }
}

fn lattice_table() -> String {
    let mut table = "| | block size | core-SVP, classical | core-SVP, quantum | quantum, counted as the paper does |\n|---|---|---|---|---|\n".to_owned();
    for (name, lwe) in [("Swoosh", Lwe::swoosh()), ("ML-KEM-512 (NIST category 1)", Lwe::ml_kem_512())] {
        let (b, d) = lwe.primal_attack();
        // One sieve costs 2^(0.292b), or 2^(0.265b) with Grover. The paper counts 8d sieves, each with a factor 2^16.4.
        let (classical, quantum) = (0.292 * b, 0.265 * b);
        table +=
            &format!("| {name} | {b} | {classical:.0} | {quantum:.0} | {:.0} |\n", quantum + 16.4 + (8.0 * d).log2());
    }
    table
}

/// The logarithm of a cheater's chance at each challenge, as `docs/proof.md` derives it.
fn chances() -> [(&'static str, f64); 5] {
    let log_p = f64::from(P).log2();
    // The identity of step 5 has this degree, and so at most this many roots.
    let degree = QUOTIENT_LEN + PACKING - 1;
    let bad_sets =
        log_binomial(POINTS, ROW_LEN + 1) + ((ROW_LEN + 1) as f64).log2() - log_binomial(degree + 1, ROW_LEN);
    [
        ("Γ", bad_sets - DEGREE_TESTS as f64 * log_p),
        ("ρ", -log_q()),
        ("β", -(REPETITIONS as f64) * log_p),
        ("α", -(REPETITIONS as f64) * log_p),
        ("indices", log_binomial(degree, QUERIES) - log_binomial(POINTS, QUERIES)),
    ]
}

fn proof_table() -> String {
    let rows: String = chances().iter().map(|(name, log)| format!("| luck in {name} | 2^{log:.1} |\n")).collect();
    let gap = MAX_EQUATION_GAP as f64 / f64::from(P);
    format!(
        "| | bound, rounded |\n|---|---|\n{rows}| the gap in an integer equation, which must stay below p | {gap:.3}·p |\n"
    )
}

fn log_q() -> f64 {
    Q_WORDS.iter().rfold(0.0, |value, &word| value * 2f64.powi(64) + word as f64).log2()
}

fn log_binomial(n: usize, k: usize) -> f64 {
    (0..k).map(|i| ((n - i) as f64 / (k - i) as f64).log2()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(name: &str) -> String {
        std::fs::read_to_string(format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    #[test]
    fn block_sizes() {
        assert_eq!([Lwe::swoosh(), Lwe::ml_kem_512()].map(|lwe| lwe.primal_attack().0), [328.0, 406.0]);
    }

    #[test]
    fn the_proof_has_the_bounds_that_its_specification_states() {
        assert_eq!(chances().map(|(_, log)| log.ceil()), [-146.0, -214.0, -154.0, -154.0, -130.0]);
    }

    #[test]
    fn the_manual_shows_these_tables() {
        assert!(page("security.md").contains(&lattice_table()), "{}", lattice_table());
        assert!(page("security.md").contains(&proof_table()), "{}", proof_table());
    }
}
