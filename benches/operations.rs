//! The operations of `swoosh bench`, under Criterion: `cargo bench --bench operations`.

#[path = "../crates/cli/src/commands/bench/operations.rs"]
mod operations;

use criterion::Criterion;
use swoosh_core::{Backend, Suite};

use crate::operations::{OPERATIONS, Parties};

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for (name, operation) in operations::peers() {
        criterion.bench_function(name, |bencher| bencher.iter(&operation));
    }

    for backend in Backend::ALL {
        if let Err(error) = backend.select() {
            eprintln!("skipping {backend}: {error}");
            continue;
        }
        let suites = Suite::ALL.iter().map(|&suite| (suite.as_str(), Parties::of_suite(suite)));
        for (setting, parties) in suites.chain([("swoosh-one-side", Parties::one_sided())]) {
            let mut group = criterion.benchmark_group(format!("{backend}/{setting}"));
            for operation in &OPERATIONS {
                group.bench_function(operation.name, |bencher| bencher.iter(|| (operation.run)(&parties)));
            }
            group.finish();
        }
    }
    criterion.final_summary();
}
