//! `swoosh bench`

mod operations;
mod others;

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;
use swoosh_core::Backend;

use self::operations::{OPERATIONS, Parties, YARDSTICK};
use self::others::Others;
use crate::error::Result;
use crate::input::Inputs;
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  swoosh bench                                   a table, for the fastest backend of this CPU
  swoosh bench --all                             every KEM and K-Waay too
  SWOOSH_BACKEND=portable swoosh bench --json    one line of JSON, for the portable backend";

/// The operations take short turns, so that a busy spell of the machine falls on all of them alike.
const TURN: Duration = Duration::from_millis(20);
const TOTAL: Duration = Duration::from_secs(6);

/// Time each operation beside X25519, on this machine
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Bench {
    /// Also time every KEM and K-Waay, and set the sizes and times side by side
    #[arg(long)]
    all: bool,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub(super) fn run(self) -> Result<()> {
        let mut stdout = Output::stdout(&Inputs::none())?;
        let report = Report::measure(self.all.then(Others::new));
        if self.json { stdout.write_json(&report) } else { stdout.write(report.to_string()) }
    }
}

#[derive(Serialize)]
struct Report {
    backend: String,
    microseconds: Fastest,
    default_suite_microseconds: Fastest,
    #[serde(flatten)]
    others: Option<Others>,
}

impl Report {
    fn measure(mut others: Option<Others>) -> Self {
        let (peers, one_sided, default_suite) = (operations::peers(), Parties::one_sided(), Parties::default_suite());
        let (mut microseconds, mut default_suite_microseconds) = (Fastest::default(), Fastest::default());
        let (start, total) = (Instant::now(), if others.is_some() { 2 * TOTAL } else { TOTAL });
        while start.elapsed() < total {
            peers.iter().for_each(|(name, operation)| microseconds.take_turn(name, operation));
            for operation in &OPERATIONS {
                microseconds.take_turn(operation.name, || (operation.run)(&one_sided));
                default_suite_microseconds.take_turn(operation.name, || (operation.run)(&default_suite));
            }
            others.iter_mut().for_each(Others::take_turns);
        }
        Self { backend: Backend::current().to_string(), microseconds, default_suite_microseconds, others }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let x25519 = self.microseconds.0[YARDSTICK];
        writeln!(f, "Backend {}, one thread, matrix in memory. Each time is the fastest run.", self.backend)?;
        writeln!(f, "X is one X25519 shared secret in aws-lc-rs, timed in the same run.\n")?;
        writeln!(f, "{:17} {:>27} {:>27}", "", "swoosh, one side", "swoosh-x25519, both sides")?;
        for operation in &OPERATIONS {
            write!(f, "{:17}", operation.name)?;
            for times in [&self.microseconds, &self.default_suite_microseconds] {
                let time = times.0[operation.name];
                write!(f, " {time:13.1} µs {:8.1} X", time / x25519)?;
            }
            writeln!(f)?;
        }
        writeln!(f, "\nIn aws-lc-rs:")?;
        for (name, time) in
            self.microseconds.0.iter().filter(|(name, _)| !self.default_suite_microseconds.0.contains_key(*name))
        {
            writeln!(f, "{name:17} {time:13.1} µs {:8.1} X", time / x25519)?;
        }
        self.others.iter().try_for_each(|others| others.write(f, &self.default_suite_microseconds))
    }
}

/// The shortest time seen for each operation, in microseconds.
#[derive(Default, Serialize)]
struct Fastest(BTreeMap<&'static str, f64>);

impl Fastest {
    /// Runs `operation` at least once, and again until its turn is over.
    fn take_turn(&mut self, name: &'static str, operation: impl Fn()) {
        let fastest = self.0.entry(name).or_insert(f64::INFINITY);
        let mut spent = Duration::ZERO;
        while spent < TURN {
            let start = Instant::now();
            operation();
            let time = start.elapsed();
            *fastest = fastest.min(time.as_nanos() as f64 / 1e3);
            spent += time;
        }
    }
}
