//! `swoosh verify`

use std::path::{Path, PathBuf};

use swoosh_core::{MAX_FILE_LEN, Malformed, UnprovenKey};

use crate::error::{Error, Failures, Result};
use crate::input::{self, Inputs};
use crate::kind::FileKind;
use crate::output::{Output, printable};
use crate::{blocks, cores};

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
        let verdicts: Vec<_> =
            cores::for_each_key(&self.files, |file| self.verify_file(file)).into_iter().flatten().collect();
        let total = verdicts.len();
        let mut failures = Failures::default();
        for verdict in verdicts {
            match verdict {
                Ok(line) => stdout.write(line)?,
                Err(error) => failures.report(&error),
            }
        }
        failures.close(total)
    }

    /// The verdict on the file's first block, whatever it is, and on each public key after it.
    fn verify_file(&self, file: &Path) -> Vec<Result<String>> {
        let name = input::name(file);
        let bytes = match input::read_file(file) {
            Ok(bytes) => bytes,
            Err(error) => return vec![Err(error)],
        };
        let mut verdicts = vec![self.verify(&name, &bytes, 1)];
        if bytes.len() > MAX_FILE_LEN {
            return verdicts;
        }
        let mut others = Vec::new();
        for block in blocks::of(&bytes).skip(1) {
            // A block with a damaged BEGIN line may be a public key.
            if block.label.as_deref().is_none_or(|label| FileKind::named(label) == Some(FileKind::PublicKey)) {
                verdicts.push(self.verify(&format!("{name}, line {}", block.line), block.text.as_bytes(), block.line));
            } else {
                others.push(block);
            }
        }
        blocks::warn_of(&name, "not all of it is public keys, so look before you share it", others.into_iter());
        verdicts
    }

    /// The line to print if the key in `bytes` is valid. They start on `first_line` of their file.
    fn verify(&self, name: &str, bytes: &[u8], first_line: u64) -> Result<String> {
        let key = UnprovenKey::from_bytes(bytes).map_err(|mut cause| {
            if let swoosh_core::Error::Malformed(Malformed::OutOfPlace { line, .. }) = &mut cause {
                *line += first_line - 1;
            }
            Error::unreadable_key(name, bytes, cause)
        })?;
        cores::expect_proofs(key.spec().suite(), self.files.len());
        let key = key.verify().map_err(|cause| Error::about(name, cause))?;
        Ok(format!("{}: ok, id {}, fingerprint {}\n", printable(name), key.id(), key.fingerprint()))
    }
}
