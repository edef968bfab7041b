//! Checks that imports run one way, between crates and between the modules of each. `ARCHITECTURE.md` has the rules.

mod circles;
mod crates;
mod modules;

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use crate::modules::Modules;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<ExitCode> {
    let mut faults = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))? {
        let directory = entry?.path();
        faults.extend(crates::forbidden_dependencies(&fs::read_to_string(directory.join("Cargo.toml"))?)?);

        let root = directory.join("src/lib.rs");
        if root.exists() {
            let name = directory.file_name().unwrap_or_default().display();
            let circles = circles::find(&Modules::read(&root)?.imports());
            faults.extend(circles.iter().map(|circle| format!("{name} has a circle:\n{circle}")));
        }
    }
    if faults.is_empty() {
        println!("Imports run one way.");
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("{}", faults.join("\n"));
    Ok(ExitCode::FAILURE)
}
