//! `swoosh verify`

use std::path::PathBuf;

use crate::cores;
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
        cores::expect_proofs(self.files.len());
        let verdicts = cores::for_each_key(&self.files, |file| {
            let (key, name) = (input::public_key(file)?, printable(&input::name(file)));
            Ok(format!("{name}: ok, id {}, fingerprint {}\n", key.id(), key.fingerprint()))
        });
        let mut failures = Failures::default();
        for verdict in verdicts {
            match verdict {
                Ok(line) => stdout.write(line)?,
                Err(error) => failures.report(&error),
            }
        }
        failures.close(self.files.len())
    }
}
