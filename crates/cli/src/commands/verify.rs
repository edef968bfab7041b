//! `swoosh verify`: checking the proofs of public keys.

use std::path::{Path, PathBuf};

use swoosh_core::{MAX_FILE_LEN, Malformed, UnprovenKey};
use swoosh_os::{input_name, printable};

use crate::error::{Error, Failures, Result};
use crate::file_kind::FileKind;
use crate::input::{self, Inputs};
use crate::{output, parallel, pem_blocks};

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
        let inputs = Inputs::declare(&self.files)?;
        let mut stdout = output::stdout(&inputs)?;
        let verdicts_by_file = parallel::map_keys(&self.files, |file| self.verify_file(file));
        let verdicts: Vec<_> = verdicts_by_file.into_iter().flatten().collect();
        let total = verdicts.len();
        let mut failures = Failures::default();
        for verdict in verdicts {
            match verdict {
                Ok(line) => stdout.write(line)?,
                Err(error) => failures.report(&error),
            }
        }
        failures.into_result(total)
    }

    /// Verifies the file's first block, whatever it is, and each public key after it.
    fn verify_file(&self, file: &Path) -> Vec<Result<String>> {
        let name = input_name(file);
        let bytes = match input::read_file(file) {
            Ok(bytes) => bytes,
            Err(error) => return vec![Err(error)],
        };
        let mut verdicts = vec![self.verify_key(&name, &bytes, 1)];
        if bytes.len() > MAX_FILE_LEN {
            return verdicts;
        }
        let mut others = Vec::new();
        for block in pem_blocks::split(&bytes).skip(1) {
            // A block with a damaged BEGIN line may be a public key.
            let kind = block.label.as_deref().and_then(FileKind::with_type_name);
            if block.label.is_none() || kind == Some(FileKind::PublicKey) {
                let block_name = format!("{name}, line {}", block.line);
                verdicts.push(self.verify_key(&block_name, block.text.as_bytes(), block.line));
            } else {
                others.push(block);
            }
        }
        pem_blocks::warn_of_skipped(
            &name,
            "not all of it is public keys, so look before you share it",
            others.into_iter(),
        );
        verdicts
    }

    /// Verifies the key in `bytes`, which start on `first_line` of their file, and returns the line to print.
    fn verify_key(&self, name: &str, bytes: &[u8], first_line: u64) -> Result<String> {
        let key = UnprovenKey::from_bytes(bytes).map_err(|mut cause| {
            // The reader counts lines from the start of the block, and the user from the start of the file.
            if let swoosh_core::Error::Malformed(Malformed::OutOfPlace { line, .. }) = &mut cause {
                *line += first_line - 1;
            }
            Error::key_file(name, bytes, cause)
        })?;
        parallel::prepare_for_proofs(key.spec().suite(), self.files.len());
        let key = key.verify().map_err(|cause| Error::key(name, cause))?;
        Ok(format!("{}: ok, id {}, fingerprint {}\n", printable(name), key.id(), key.fingerprint()))
    }
}
