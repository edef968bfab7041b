//! Messages and progress bars for the operator, on standard error. The running daemon logs through `tracing` instead.

use std::fmt::Display;

use indicatif::{ProgressBar, ProgressStyle};
use swoosh_os::print_line;

/// Writes one line to standard error, after the program's name.
pub(crate) fn note(message: impl Display) {
    print_line(&format!("swoosh-pkid: {message}"));
}

/// Makes a progress bar for `total` files. It shows only on a terminal.
pub(crate) fn progress_bar(total: usize) -> ProgressBar {
    ProgressBar::new(total as u64).with_style(style("{pos}/{len} files {wide_bar} {eta}"))
}

/// Makes a counter for an unknown number of files. It shows only on a terminal.
pub(crate) fn progress_spinner() -> ProgressBar {
    ProgressBar::no_length().with_style(style("{spinner} {pos} files"))
}

fn style(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("every template is a constant")
}
