//! The whole process of `swoosh derive` over 200 peers' files: `cargo bench --bench fleet [-- PEERS]`.

#[expect(dead_code, reason = "only the yardstick is used here")]
#[path = "../crates/cli/src/commands/bench/operations.rs"]
mod operations;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs, thread};

use swoosh_core::{Entropy, KeySpec, Seed, Suite};

const PEERS: usize = 200;
const RUNS: usize = 7;

fn main() {
    let count = env::args().find_map(|word| word.parse().ok()).unwrap_or(PEERS);
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fleet");
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("own.key"), spec("own").secret_key(&Seed::from([1; 32])).to_cbor()).unwrap();
    let peers: Vec<_> = (0..count).map(|number| cached_peer(&directory, &format!("peer{number}"))).collect();

    let x25519 = operations::x25519();
    let yardstick = seconds(|| (0..1000).for_each(|_| x25519()))[0] / 1000.0;
    let cores = thread::available_parallelism().unwrap();
    println!("{count} peers of the default suite, {cores} cores, {RUNS} runs; X25519 takes {:.1} µs", yardstick * 1e6);
    for (option, lines) in [("--json", count), ("--out-dir=psk", 0)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_swoosh"));
        command.current_dir(&directory).args(["derive", "--key", "own.key", option, "--peer"]).args(&peers);
        let times = seconds(|| {
            let output = command.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), lines);
        });
        let (best, median) = (times[0], times[RUNS / 2]);
        let ratio = best / count as f64 / yardstick;
        println!("{option:14} best {best:.3} s, median {median:.3} s; at best {ratio:.0} × X25519 for each peer");
    }
}

fn spec(id: &str) -> KeySpec {
    KeySpec::new(id.parse().unwrap()).with_suite(Suite::SwooshX25519)
}

/// The name of the peer's file. Proving takes longer than the benchmark, so files are kept between runs.
fn cached_peer(directory: &Path, id: &str) -> String {
    let name = format!("{id}.pub");
    if !directory.join(&name).exists() {
        let (_, public) = spec(id).generate_with(&Seed::from([2; 32]), &Entropy::from([3; 32]));
        fs::write(directory.join("unfinished"), public.to_cbor()).unwrap();
        fs::rename(directory.join("unfinished"), directory.join(&name)).unwrap();
    }
    name
}

/// The time of each run, the shortest first.
fn seconds(mut work: impl FnMut()) -> [f64; RUNS] {
    let mut times = [(); RUNS].map(|()| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    });
    times.sort_by(f64::total_cmp);
    times
}
