//! A long stream through `swoosh` and through `age`, in the same run: for one recipient and for five, in each direction,
//! from a pipe and from a file. The output is always a pipe.
//!
//! `SWOOSH_BENCH_BYTES` is the stream's length, 10^9 by default. It needs `age`, `age-keygen` and GNU `time`, and room
//! for three such files in the temporary directory.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, thread};

const SWOOSH: &str = env!("CARGO_BIN_EXE_swoosh");
const ROUNDS: usize = 5;
/// What `cat` reads and writes at a time.
const BLOCK_LEN: usize = 128 << 10;
const PLAINTEXT: &str = "plaintext";

/// A program with its arguments, and the file that it is to read.
struct Job {
    program: &'static str,
    arguments: String,
    input: &'static str,
}

#[derive(Clone, Copy)]
enum Feed {
    /// This process copies the file into a pipe.
    Pipe,
    /// The program reads the file itself.
    File,
}

struct Run {
    seconds: f64,
    peak_mb: f64,
    output_len: u64,
}

fn main() -> io::Result<()> {
    let len = env::var("SWOOSH_BENCH_BYTES").map_or(1_000_000_000, |text| text.parse().expect("a number of bytes"));
    let scratch = tempfile::tempdir()?;
    env::set_current_dir(&scratch)?;
    let mut plaintext = File::create(PLAINTEXT)?;
    io::copy(&mut io::repeat(0x5a).take(len), &mut plaintext)?;
    // Otherwise the disk would catch up during a timed run.
    plaintext.sync_all()?;
    set_up(SWOOSH, "keygen sender --suite ring")?;
    for number in 0..5 {
        set_up(SWOOSH, &format!("keygen r{number} --suite ring"))?;
        set_up("age-keygen", &format!("-o r{number}.age"))?;
    }

    println!("{len} bytes; the fastest of {ROUNDS} alternating runs, and the most resident memory in any");
    for recipients in [1, 5] {
        let peers: String = (0..recipients).map(|number| format!(" --peer r{number}.pub")).collect();
        let identities: String = (0..recipients).map(|number| format!(" -i r{number}.age")).collect();
        let encrypt = [
            Job { program: SWOOSH, arguments: format!("encrypt --key sender.key{peers}"), input: PLAINTEXT },
            Job { program: "age", arguments: format!("--encrypt{identities}"), input: PLAINTEXT },
        ];
        let decrypt = [
            Job { program: SWOOSH, arguments: "decrypt --key r0.key --peer sender.pub".into(), input: "by-swoosh" },
            Job { program: "age", arguments: "--decrypt -i r0.age".into(), input: "by-age" },
        ];
        for (encrypt, decrypt) in encrypt.iter().zip(&decrypt) {
            let ciphertext = File::create(decrypt.input)?;
            run(encrypt, Feed::File, &ciphertext)?;
            ciphertext.sync_all()?;
            assert_eq!(run(decrypt, Feed::File, io::sink())?.output_len, len);
        }
        for (direction, jobs) in [("encrypt", &encrypt), ("decrypt", &decrypt)] {
            for (source, feed) in [("pipe", Feed::Pipe), ("file", Feed::File)] {
                println!("{direction}, {recipients} recipient(s), from a {source}: {}", compare(jobs, feed)?);
            }
        }
    }
    Ok(())
}

fn set_up(program: &str, arguments: &str) -> io::Result<()> {
    assert!(Command::new(program).args(arguments.split(' ')).output()?.status.success(), "{program} failed");
    Ok(())
}

/// Measures swoosh's job against age's.
fn compare([ours, theirs]: &[Job; 2], feed: Feed) -> io::Result<String> {
    let mut our_runs = Vec::new();
    let mut their_runs = Vec::new();
    for _ in 0..ROUNDS {
        our_runs.push(run(ours, feed, io::sink())?);
        their_runs.push(run(theirs, feed, io::sink())?);
    }
    let fastest = |runs: &[Run]| runs.iter().map(|run| run.seconds).fold(f64::INFINITY, f64::min);
    let peak = |runs: &[Run]| runs.iter().map(|run| run.peak_mb).fold(0.0, f64::max);
    let describe = |runs: &[Run]| format!("{:.3} s, {:.1} MB", fastest(runs), peak(runs));
    let ratio = fastest(&our_runs) / fastest(&their_runs);
    Ok(format!("swoosh {}; age {}; {ratio:.2} of age's time", describe(&our_runs), describe(&their_runs)))
}

fn run(job: &Job, feed: Feed, output: impl Write) -> io::Result<Run> {
    let input = File::open(job.input)?;
    let mut command = Command::new("time");
    command.args(["--format=%M", "--output=peak", job.program]).args(job.arguments.split(' '));
    // With standard error on a terminal, swoosh would draw its progress.
    command.stdout(Stdio::piped()).stderr(File::create("errors")?);
    match feed {
        Feed::Pipe => command.stdin(Stdio::piped()),
        Feed::File => command.stdin(input.try_clone()?),
    };

    let started = Instant::now();
    let mut child = command.spawn()?;
    let stdout = child.stdout.take().expect("it is piped");
    let output_len = thread::scope(|scope| {
        if let Some(stdin) = child.stdin.take() {
            // If feeding fails, so does the program.
            scope.spawn(|| copy(input, stdin));
        }
        copy(stdout, output)
    })?;
    assert!(child.wait()?.success(), "{} failed: {}", job.program, fs::read_to_string("errors")?);
    let seconds = started.elapsed().as_secs_f64();

    let peak_kib: f64 = fs::read_to_string("peak")?.trim().parse().map_err(io::Error::other)?;
    Ok(Run { seconds, peak_mb: peak_kib * 1024e-6, output_len })
}

/// Plain reads and writes, as most programs in a pipeline make them. `io::copy` would splice.
fn copy(mut input: impl Read, mut output: impl Write) -> io::Result<u64> {
    let mut block = vec![0; BLOCK_LEN];
    let mut total = 0;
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
