//! `swoosh bench`: timing every suite on this machine.

mod comparison;
mod operations;

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;
use swoosh_core::{Backend, Suite};

use self::comparison::Comparison;
use self::operations::{OPERATIONS, Operation, Parties, YARDSTICK};
use crate::error::Result;
use crate::input::Inputs;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  swoosh bench                                   a table, for the fastest backend of this CPU
  swoosh bench --all                             every KEM and K-Waay too
  SWOOSH_BACKEND=portable swoosh bench --json    one line of JSON, for the portable backend";

/// How long one operation runs before the next has its turn. Short turns spread a busy spell over all of them.
const TURN: Duration = Duration::from_millis(10);
/// How long the whole measurement takes, or half of that with `--all`.
const TOTAL: Duration = Duration::from_secs(6);

/// Time each operation of each suite beside X25519, on this machine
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
        let mut stdout = output::stdout(&Inputs::none())?;
        let report = Report::measure(self.all.then(Comparison::new));
        if self.json {
            stdout.write_json(&report)?;
        } else {
            stdout.write(report.to_string())?;
        }
        Ok(())
    }
}

/// The measured times. The names of its fields are those of the JSON.
#[derive(Serialize)]
struct Report {
    backend: String,
    /// The suite `swoosh` with one side, and the operations of aws-lc-rs.
    microseconds: FastestTimes,
    /// A copy of the default suite's entry in `suites`.
    default_suite_microseconds: FastestTimes,
    /// Each suite by its name, with keys of both sides.
    suites: BTreeMap<&'static str, FastestTimes>,
    #[serde(flatten)]
    comparison: Option<Comparison>,
}

impl Report {
    fn measure(mut comparison: Option<Comparison>) -> Self {
        let baselines = operations::peers();
        let one_sided = Parties::one_sided();
        let parties: Vec<_> = Suite::ALL.iter().map(|&suite| (suite, Parties::of_suite(suite))).collect();
        let total = if comparison.is_some() { 2 * TOTAL } else { TOTAL };

        let mut microseconds = FastestTimes::default();
        let mut suites = BTreeMap::<_, FastestTimes>::new();
        let start = Instant::now();
        while start.elapsed() < total {
            for (name, operation) in &baselines {
                microseconds.take_turn(name, operation);
            }
            microseconds.take_turns(&one_sided);
            for (suite, parties) in &parties {
                suites.entry(suite.as_str()).or_default().take_turns(parties);
            }
            if let Some(comparison) = &mut comparison {
                comparison.take_turns();
            }
        }

        let default_suite_microseconds = suites[Suite::default().as_str()].clone();
        Self { backend: Backend::current().to_string(), microseconds, default_suite_microseconds, suites, comparison }
    }

    /// Writes a row for each suite and a column for each operation, in a `unit` of so many microseconds.
    fn write_table(&self, f: &mut fmt::Formatter<'_>, title: &str, unit: f64, decimals: usize) -> fmt::Result {
        write!(f, "\n{title:18}")?;
        for operation in &OPERATIONS {
            write!(f, " {:>width$}", operation.name, width = column_width(operation))?;
        }
        writeln!(f)?;

        let suites = Suite::ALL.iter().map(|suite| (suite.as_str(), &self.suites[suite.as_str()]));
        for (name, times) in suites.chain([("swoosh, one side", &self.microseconds)]) {
            write!(f, "{name:18}")?;
            for operation in &OPERATIONS {
                write!(f, " {:width$.decimals$}", times.0[operation.name] / unit, width = column_width(operation))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn column_width(operation: &Operation) -> usize {
    operation.name.len().max(9) + 1
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let x25519 = self.microseconds.0[YARDSTICK];
        writeln!(f, "Backend {}, one thread, public values in memory. Each time is the fastest run.", self.backend)?;
        writeln!(f, "X is one X25519 shared secret in aws-lc-rs, timed in the same run.")?;
        self.write_table(f, "In X", x25519, 2)?;
        self.write_table(f, "In µs", 1.0, 1)?;

        writeln!(f, "\nIn aws-lc-rs:")?;
        for (name, time) in &self.microseconds.0 {
            if OPERATIONS.iter().all(|operation| operation.name != *name) {
                writeln!(f, "{name:18} {time:10.1} µs {:8.2} X", time / x25519)?;
            }
        }
        if let Some(comparison) = &self.comparison {
            comparison.write(f, &self.suites)?;
        }
        Ok(())
    }
}

/// The shortest time seen for each operation, in microseconds.
#[derive(Clone, Default, Serialize)]
struct FastestTimes(BTreeMap<&'static str, f64>);

impl FastestTimes {
    /// Gives each of the five operations one turn.
    fn take_turns(&mut self, parties: &Parties) {
        for operation in &OPERATIONS {
            self.take_turn(operation.name, || (operation.run)(parties));
        }
    }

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
