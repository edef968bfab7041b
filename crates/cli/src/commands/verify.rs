//! `swoosh verify`

use std::path::{Path, PathBuf};

use crate::cores;
use crate::error::{Error, Failures, Result};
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
        let verdicts = cores::for_each_key(&self.files, |file| self.verify(file));
        let mut failures = Failures::default();
        for verdict in verdicts {
            match verdict {
                Ok(line) => stdout.write(line)?,
                Err(error) => failures.report(&error),
            }
        }
        failures.close(self.files.len())
    }

    /// The line to print if the key in `file` is valid.
    fn verify(&self, file: &Path) -> Result<String> {
        let name = input::name(file);
        let key = input::unproven_key(file)?;
        cores::expect_proofs(key.spec().suite(), self.files.len());
        let key = key.verify().map_err(|cause| Error::about(&name, cause))?;
        Ok(format!("{}: ok, id {}, fingerprint {}\n", printable(&name), key.id(), key.fingerprint()))
    }
}
