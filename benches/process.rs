//! The whole processes `swoosh derive` and `swoosh keygen`, with keys of both sides: `cargo bench --bench process`.
//! It needs GNU `time`, and honours `SWOOSH_BACKEND`.

#[expect(dead_code, reason = "only the yardstick is used here")]
#[path = "../crates/cli/src/commands/bench/operations.rs"]
mod operations;

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, io};

const SWOOSH: &str = env!("CARGO_BIN_EXE_swoosh");
const ROUNDS: usize = 7;
/// GNU time counts hundredths of a second, so a round is many runs.
const RUNS: usize = 20;

fn main() -> io::Result<()> {
    let scratch = tempfile::tempdir()?;
    env::set_current_dir(&scratch)?;
    for id in ["alice", "bob"] {
        round(&format!("keygen {id} --force"))?;
    }
    let x25519 = operations::x25519();
    let once = || {
        let start = Instant::now();
        x25519();
        start.elapsed().as_secs_f64()
    };

    println!("The best of {ROUNDS} rounds of {RUNS} runs. X is the fastest X25519 of aws-lc-rs between them.");
    for arguments in ["derive --key alice.key --peer bob.pub", "keygen carol --force"] {
        let (mut x, mut wall, mut cpu, mut peak) = (f64::INFINITY, f64::INFINITY, f64::INFINITY, 0f64);
        for _ in 0..ROUNDS {
            x = (0..2000).map(|_| once()).fold(x, f64::min);
            let [elapsed, user, system, kib] = round(arguments)?;
            (wall, cpu, peak) =
                (wall.min(elapsed / RUNS as f64), cpu.min((user + system) / RUNS as f64), peak.max(kib));
        }
        let show = |seconds: f64| format!("{:.1} ms ({:.0} X)", seconds * 1e3, seconds / x);
        println!("{arguments}: {}, CPU {}, {:.1} MB; X = {:.1} µs", show(wall), show(cpu), peak * 1024e-6, x * 1e6);
    }
    Ok(())
}

/// The elapsed, user and system seconds of [`RUNS`] runs, and the most resident KiB of any.
fn round(arguments: &str) -> io::Result<[f64; 4]> {
    let script = format!("for _ in $(seq {RUNS}); do \"$0\" {arguments} || exit; done");
    let mut command = Command::new("time");
    command.args(["--format=%e %U %S %M", "--output=usage", "sh", "-c", &script, SWOOSH]);
    assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success(), "`swoosh {arguments}` failed");
    let figures: Vec<f64> = fs::read_to_string("usage")?.split_whitespace().flat_map(str::parse).collect();
    figures.try_into().map_err(|_| io::Error::other("`time` is not GNU's"))
}
