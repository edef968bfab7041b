//! The whole processes `swoosh derive` and `swoosh keygen`, in the default suite and with `--suite ring`, and what each
//! costs beyond `swoosh --version`: `cargo bench --bench process`. It needs GNU `time`, and honours
//! `SWOOSH_BACKEND`.

#[expect(dead_code, reason = "only the yardstick is used here")]
#[path = "../crates/cli/src/commands/bench/operations.rs"]
mod operations;

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, io};

const SWOOSH: &str = env!("CARGO_BIN_EXE_swoosh");
const ROUNDS: usize = 7;
/// GNU time counts hundredths of a second, so a round is many runs.
const RUNS: usize = 100;

/// The first does nothing but start and stop, and the others are measured against it.
const COMMANDS: [&str; 5] = [
    "--version",
    "derive --key alice.key --peer bob.pub",
    "keygen carol --suite swoosh-x25519 --force",
    "derive --key ring-alice.key --peer ring-bob.pub",
    "keygen carol --suite ring --force",
];

/// What one run of a command takes.
#[derive(Clone, Copy)]
struct Cost {
    wall_seconds: f64,
    cpu_seconds: f64,
    peak_kib: f64,
}

impl Cost {
    /// The shorter times, since noise only adds to them, and the higher peak.
    fn merge(self, other: Self) -> Self {
        Self {
            wall_seconds: self.wall_seconds.min(other.wall_seconds),
            cpu_seconds: self.cpu_seconds.min(other.cpu_seconds),
            peak_kib: self.peak_kib.max(other.peak_kib),
        }
    }
}

fn main() -> io::Result<()> {
    let scratch = tempfile::tempdir()?;
    env::set_current_dir(&scratch)?;
    for id in ["alice", "bob"] {
        measure(&format!("keygen {id} --suite swoosh-x25519"), 1)?;
        measure(&format!("keygen ring-{id} --suite ring"), 1)?;
    }

    // The commands take turns, so that a busy spell of the machine falls on all of them alike.
    let mut x = f64::INFINITY;
    let mut costs = [Cost { wall_seconds: f64::INFINITY, cpu_seconds: f64::INFINITY, peak_kib: 0.0 }; COMMANDS.len()];
    for _ in 0..ROUNDS {
        for (arguments, cost) in COMMANDS.iter().zip(&mut costs) {
            x = x.min(fastest_x25519());
            *cost = cost.merge(measure(arguments, RUNS)?);
        }
    }

    println!("The best of {ROUNDS} rounds of {RUNS} runs.");
    println!("X = {:.1} µs is the fastest X25519 of aws-lc-rs between them.", x * 1e6);
    let show = |seconds: f64, idle_seconds: f64| {
        format!(
            "{:5.1} ms {:6.0} X, {:6.0} X beyond --version",
            seconds * 1e3,
            seconds / x,
            (seconds - idle_seconds) / x
        )
    };
    let idle = costs[0];
    for (arguments, cost) in COMMANDS.iter().zip(costs) {
        println!("\nswoosh {arguments}");
        println!("  elapsed {}", show(cost.wall_seconds, idle.wall_seconds));
        println!("  CPU     {}", show(cost.cpu_seconds, idle.cpu_seconds));
        println!("  memory  {:5.1} MB at the peak", cost.peak_kib * 1024e-6);
    }
    Ok(())
}

/// The seconds that the fastest of 2,000 shared secrets takes.
fn fastest_x25519() -> f64 {
    let x25519 = operations::x25519();
    let mut fastest = f64::INFINITY;
    for _ in 0..2000 {
        let start = Instant::now();
        x25519();
        fastest = fastest.min(start.elapsed().as_secs_f64());
    }
    fastest
}

/// The mean times of so many `runs`, and the most resident memory of any.
fn measure(arguments: &str, runs: usize) -> io::Result<Cost> {
    let script = format!("for _ in $(seq {runs}); do \"$0\" {arguments} || exit; done");
    let mut command = Command::new("time");
    command.args(["--format=%e %U %S %M", "--output=usage", "sh", "-c", &script, SWOOSH]);
    assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success(), "`swoosh {arguments}` failed");
    let figures: Vec<f64> = fs::read_to_string("usage")?.split_whitespace().flat_map(str::parse).collect();
    let [elapsed, user, system, peak_kib] = figures[..] else {
        return Err(io::Error::other("`time` is not GNU's"));
    };
    Ok(Cost { wall_seconds: elapsed / runs as f64, cpu_seconds: (user + system) / runs as f64, peak_kib })
}
