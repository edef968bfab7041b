//! A long stream through `swoosh` and through `age`, from a pipe to a pipe, in the same run.
//!
//! `SWOOSH_BENCH_BYTES` is the stream's length, 10^9 by default. It needs `age`, `age-keygen` and GNU `time`, and room
//! for two ciphertexts in the temporary directory.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

const SWOOSH: &str = env!("CARGO_BIN_EXE_swoosh");
const ROUNDS: usize = 3;
/// What `cat` reads and writes at a time.
const BLOCK_LEN: usize = 128 << 10;

struct Run {
    time: Duration,
    peak_kib: u64,
    output_len: u64,
}

fn main() -> io::Result<()> {
    let len = env::var("SWOOSH_BENCH_BYTES").map_or(1_000_000_000, |text| text.parse().expect("a number of bytes"));
    let scratch = tempfile::tempdir()?;
    env::set_current_dir(&scratch)?;
    for (program, arguments) in [(SWOOSH, "keygen alice"), (SWOOSH, "keygen bob"), ("age-keygen", "-o age.key")] {
        assert!(Command::new(program).args(arguments.split(' ')).output()?.status.success(), "{program} failed");
    }
    let encrypt = [(SWOOSH, "encrypt --key alice.key --peer bob.pub"), ("age", "--encrypt -i age.key")];
    let decrypt = [(SWOOSH, "decrypt --key bob.key --peer alice.pub"), ("age", "--decrypt -i age.key")];
    let ciphertexts = ["by-swoosh", "by-age"].map(Path::new);
    let plaintext = || File::open("/dev/zero").map(|zeros| zeros.take(len));
    for (command, ciphertext) in encrypt.into_iter().zip(ciphertexts) {
        let file = File::create(ciphertext)?;
        run(command, plaintext()?, &file)?;
        // Otherwise the disk would catch up during a timed run.
        file.sync_all()?;
    }

    println!("{len} bytes; the fastest of {ROUNDS} alternating runs, and the most resident memory in any");
    compare("encrypt", |tool| run(encrypt[tool], plaintext()?, io::sink()))?;
    compare("decrypt", |tool| {
        let run = run(decrypt[tool], File::open(ciphertexts[tool])?, io::sink())?;
        assert_eq!(run.output_len, len);
        Ok(run)
    })
}

/// Measures swoosh, which is tool 0, against age.
fn compare(name: &str, measure: impl Fn(usize) -> io::Result<Run>) -> io::Result<()> {
    let rounds = (0..ROUNDS).map(|_| Ok([measure(0)?, measure(1)?])).collect::<io::Result<Vec<_>>>()?;
    let [(ours, our_peak), (theirs, their_peak)] = [0, 1].map(|tool| {
        let runs = || rounds.iter().map(|round| &round[tool]);
        let seconds = runs().map(|run| run.time.as_secs_f64()).fold(f64::INFINITY, f64::min);
        (seconds, runs().map(|run| run.peak_kib as f64 * 1024e-6).fold(0.0, f64::max))
    });
    println!(
        "{name}: swoosh {ours:.3} s, {our_peak:.1} MB; age {theirs:.3} s, {their_peak:.1} MB; {:.2} of age's time",
        ours / theirs
    );
    Ok(())
}

fn run((program, arguments): (&str, &str), input: impl Read + Send, output: impl Write) -> io::Result<Run> {
    let mut command = Command::new("time");
    command.args(["--format=%M", "--output=peak", program]).args(arguments.split(' '));
    let started = Instant::now();
    // With standard error on a terminal, swoosh would draw its progress.
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create("errors")?).spawn()?;
    let (stdin, stdout) = (child.stdin.take().expect("it is piped"), child.stdout.take().expect("it is piped"));
    let output_len = thread::scope(|scope| {
        // If feeding fails, so does the program.
        scope.spawn(|| copy(input, stdin));
        copy(stdout, output)
    })?;
    assert!(child.wait()?.success(), "{program} failed: {}", fs::read_to_string("errors")?);
    let time = started.elapsed();
    Ok(Run { time, peak_kib: fs::read_to_string("peak")?.trim().parse().map_err(io::Error::other)?, output_len })
}

/// Plain reads and writes, as most programs in a pipeline make them. `io::copy` would splice.
fn copy(mut input: impl Read, mut output: impl Write) -> io::Result<u64> {
    let (mut block, mut total) = (vec![0; BLOCK_LEN], 0);
    loop {
        match input.read(&mut block)? {
            0 => return Ok(total),
            count => {
                output.write_all(&block[..count])?;
                total += count as u64;
            }
        }
    }
}
