//! What `encrypt` and `decrypt` share: one long input, one long output, and progress on a terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use swoosh_envelope::Error as EnvelopeError;
use swoosh_os::{Output, STDIN, enlarge_pipe, open_input};

use super::OutputOptions;
use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{Access, Content};

/// The input and the output of `encrypt` and `decrypt`.
#[derive(Args)]
pub(super) struct TransferOptions {
    #[command(flatten)]
    pub(super) output: OutputOptions,

    /// What to read; - is standard input
    #[arg(value_name = "INPUT", default_value = STDIN, value_hint = ValueHint::FilePath)]
    pub(super) input: PathBuf,
}

impl TransferOptions {
    /// Opens the input and the output.
    pub(super) fn open(&self, access: Access, content: Content, inputs: &Inputs) -> Result<(ProgressReader, Output)> {
        let mut output = self.output.open(access, content, inputs)?;
        output.prepare_for_bulk_data();
        let failed = |cause| Error::read(&self.input, cause);
        let file = open_input(&self.input).map_err(failed)?;
        let input = ProgressReader::new(file, &output).map_err(failed)?;
        Ok((input, output))
    }

    /// Translates the failure of a transfer, and names the input or the output as the one at fault.
    pub(super) fn error(&self, cause: EnvelopeError, output: &Output) -> Error {
        match cause {
            EnvelopeError::Write(cause) => output.error(cause).into(),
            _ => Error::envelope(&self.input, cause),
        }
    }
}

/// The input, with a progress bar that is erased when it is dropped.
pub(super) struct ProgressReader {
    file: File,
    bar: ProgressBar,
    /// Whether the bar is hidden so far, but may still be shown.
    may_show_bar: bool,
}

impl ProgressReader {
    /// How long a transfer runs before the bar is shown.
    const QUIET_TIME: Duration = Duration::from_millis(500);
    /// How much is read before the bar is shown. Reading the header alone must not draw over a warning or a prompt, and
    /// one with two keys takes up to 1.5 MB as text.
    const QUIET_LEN: u64 = 2 << 20;

    fn new(file: File, output: &Output) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        enlarge_pipe(&file);
        let len = metadata.is_file().then_some(metadata.len());
        let template = match len {
            Some(_) => "{wide_bar} {binary_bytes}/{binary_total_bytes} {binary_bytes_per_sec}",
            None => "{binary_bytes} {binary_bytes_per_sec}",
        };
        let bar = ProgressBar::with_draw_target(len, ProgressDrawTarget::hidden())
            .with_style(ProgressStyle::with_template(template).expect("a valid template"))
            .with_finish(ProgressFinish::AndClear);
        let may_show_bar = !file.is_terminal() && !output.is_terminal();
        Ok(Self { file, bar, may_show_bar })
    }
}

impl Read for ProgressReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if self.may_show_bar && self.bar.position() > Self::QUIET_LEN && self.bar.elapsed() > Self::QUIET_TIME {
            // This target draws only if standard error is a terminal.
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.may_show_bar = false;
        }
        self.bar.inc(count as u64);
        Ok(count)
    }
}
