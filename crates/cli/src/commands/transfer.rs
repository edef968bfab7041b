//! What `encrypt` and `decrypt` share: one long input, one long output, and progress on a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use swoosh_core::KeySpec;
use swoosh_envelope::Error as EnvelopeError;

use super::OutputOptions;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::{Access, Bulk, Content, enlarge_pipe};

#[derive(Args)]
pub(super) struct TransferOptions {
    #[command(flatten)]
    output: OutputOptions,

    /// What to read; - is standard input
    #[arg(value_name = "INPUT", default_value = "-", value_hint = ValueHint::FilePath)]
    pub(super) input: PathBuf,
}

impl TransferOptions {
    pub(super) fn open(&self, access: Access, content: Content, inputs: &Inputs) -> Result<(Source, Bulk)> {
        let output = Bulk::new(self.output.open(access, content, inputs)?);
        let source = input::open(&self.input).and_then(|file| Source::new(file, &output));
        Ok((source.map_err(|cause| Error::read(&self.input, cause))?, output))
    }

    /// The error for a failed transfer, which names the input, the output or the two keys as the one at fault.
    pub(super) fn failure(&self, cause: EnvelopeError, output: &Bulk, keys: Keys<'_>) -> Error {
        match cause {
            EnvelopeError::Write(cause) => output.failure(cause),
            EnvelopeError::Key(cause) => Error::of_pair(keys.names, keys.own, keys.peer, cause),
            _ => Error::encrypted(&self.input, cause),
        }
    }
}

/// The two keys of a transfer, as messages describe them.
pub(super) struct Keys<'a> {
    pub(super) names: String,
    pub(super) own: &'a KeySpec,
    pub(super) peer: &'a KeySpec,
}

/// The input, with a progress bar that is erased when it is dropped.
pub(super) struct Source {
    file: File,
    bar: ProgressBar,
    /// Whether the bar is still to be shown.
    is_pending: bool,
}

impl Source {
    /// A short run needs no bar.
    const QUIET_TIME: Duration = Duration::from_millis(500);
    /// Nor does a little input. Reading the header alone must not draw over a warning or a prompt for a passphrase.
    const QUIET_LEN: u64 = 256 << 10;

    fn new(file: File, output: &Bulk) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        enlarge_pipe(&file);
        let (len, template) = if metadata.is_file() {
            (Some(metadata.len()), "{wide_bar} {binary_bytes}/{binary_total_bytes} {binary_bytes_per_sec}")
        } else {
            (None, "{binary_bytes} {binary_bytes_per_sec}")
        };
        let bar = ProgressBar::with_draw_target(len, ProgressDrawTarget::hidden())
            .with_style(ProgressStyle::with_template(template).expect("a valid template"))
            .with_finish(ProgressFinish::AndClear);
        let is_pending = !file.is_terminal() && !output.is_terminal();
        Ok(Self { file, bar, is_pending })
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if self.is_pending && self.bar.position() > Self::QUIET_LEN && self.bar.elapsed() > Self::QUIET_TIME {
            // This target draws only if standard error is a terminal.
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.is_pending = false;
        }
        self.bar.inc(count as u64);
        Ok(count)
    }
}
