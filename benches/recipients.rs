//! The CPU time and the memory of `swoosh encrypt` for a short text and many `ring` keys in files. It needs GNU `time`.

#[expect(dead_code, reason = "only the yardstick is used here")]
#[path = "../crates/cli/src/commands/bench/operations.rs"]
mod operations;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use swoosh_core::{KeySpec, Suite};

const COUNTS: [usize; 3] = [20, 200, 1000];
const RUNS: usize = 7;

fn main() {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("recipients");
    fs::create_dir_all(&directory).unwrap();
    env::set_current_dir(directory).unwrap();
    fs::write("own.key", spec("own").secret_key(&[1; 32].into()).to_cbor()).unwrap();
    fs::write("plaintext", "a short text").unwrap();

    let x25519 = x25519_seconds();
    println!("The least CPU time and the most memory of {RUNS} runs; X25519 takes {:.1} µs", x25519 * 1e6);
    for count in COUNTS {
        let list: String = (0..count).map(|number| cached_key(&format!("peer{number}")) + "\n").collect();
        fs::write("list", list).unwrap();
        let runs: Vec<_> = (0..RUNS).map(|_| encrypt()).collect();
        let cpu_seconds = runs.iter().map(|run| run.cpu_seconds).fold(f64::INFINITY, f64::min);
        let peak_mb = runs.iter().map(|run| run.peak_mb).fold(0.0, f64::max);
        let ratio = cpu_seconds / count as f64 / x25519;
        println!("{count:4} recipients: {cpu_seconds:.2} s, {ratio:.0} × X25519 for each; {peak_mb:.1} MB");
    }
}

struct Run {
    cpu_seconds: f64,
    peak_mb: f64,
}

fn encrypt() -> Run {
    let mut command = Command::new("time");
    command.args(["--format=%U %S %M", "--output=usage", env!("CARGO_BIN_EXE_swoosh")]);
    let output = command.args(["encrypt", "--key", "own.key", "--recipients", "list", "plaintext"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let usage = fs::read_to_string("usage").unwrap();
    let numbers: Vec<f64> = usage.split_whitespace().map(|number| number.parse().unwrap()).collect();
    let [user, system, peak_kib] = numbers[..] else { panic!("time printed {usage:?}") };
    Run { cpu_seconds: user + system, peak_mb: peak_kib * 1024e-6 }
}

fn x25519_seconds() -> f64 {
    const CALLS: u32 = 1000;
    let x25519 = operations::x25519();
    let round = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| x25519());
        start.elapsed()
    };
    ((0..RUNS).map(round).min().unwrap() / CALLS).as_secs_f64()
}

fn spec(id: &str) -> KeySpec {
    KeySpec::new(id.parse().unwrap()).with_suite(Suite::Ring8kX25519)
}

/// The path of a key file. Proving takes longer than the benchmark, so files are kept between runs.
fn cached_key(id: &str) -> String {
    let path = format!("./{id}.pub");
    if !Path::new(&path).exists() {
        let (_, public) = spec(id).generate_with(&[2; 32].into(), &[3; 32].into());
        fs::write("unfinished", public.to_cbor()).unwrap();
        fs::rename("unfinished", &path).unwrap();
    }
    path
}
