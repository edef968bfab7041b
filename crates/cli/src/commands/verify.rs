//! `swoosh verify`

use std::path::PathBuf;

use crate::error::{Failures, Result};
use crate::input::{self, Inputs};
use crate::output::{Output, printable};

const EXAMPLES: &str = "\
Examples:
  swoosh verify bob.pub        check one key
  swoosh verify peers/*.pub    check them all; the exit status is 3 if any is refused";

/// Check the proofs of public keys. A valid proof shows that a key is well formed, not who made it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Verify {
    /// Public key files, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Verify {
    pub(super) fn run(self) -> Result<()> {
        let mut stdout = Output::stdout(&Inputs::declare(&self.files)?)?;
        if self.files.len() > 1 {
            swoosh_core::preload_matrix();
        }
        let mut failures = Failures::default();
        for file in &self.files {
            match input::public_key(file) {
                Ok(key) => {
                    let name = printable(&input::name(file));
                    stdout.write(format!("{name}: ok, id {}, fingerprint {}\n", key.id(), key.fingerprint()))?;
                }
                Err(error) => failures.report(&error),
            }
        }
        failures.close(self.files.len())
    }
}
