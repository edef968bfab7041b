//! Why a command failed, and the exit status that says so.

use std::fmt::Display;
use std::io;
use std::path::Path;

use swoosh_os::{print_line, quote_path};

use crate::store::StoreError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot {action}: {cause}")]
    System { action: String, cause: io::Error },
    #[error("{0}")]
    Arguments(clap::Error),
    /// Wrong arguments or settings.
    #[error("{0}")]
    Usage(String),
    /// A file does not hold what it should.
    #[error("{file}: {fault}")]
    Content { file: String, fault: String },
    /// A saved log is not the one that it should be.
    #[error("{file}: {fault}")]
    Contradiction { file: String, fault: String },
    /// Closes a run over a registry's files, each of whose faults has been named already.
    #[error(
        "{0} of the registry's files have no sound copy; a key is put back by its owner's `swoosh register`, and a \
         signature only by restoring a backup that has it"
    )]
    Faults(usize),
    /// Closes a check that has named damaged files, all of which others make up for.
    #[error("{0} of the store's files need mending, but nothing is lost; the daemon mends them when it next starts")]
    Flaws(usize),
    #[error("{0} of the files beside the store cannot be used; put back each from an earlier backup")]
    DamagedSettings(usize),
    /// Closes a check that found no fault, but has named keys that it could not read.
    #[error("{0} of the registry's keys are as they were stored, but need a newer release; upgrade swoosh-pkid")]
    NewerKeys(usize),
    #[error("cannot issue a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Registry(#[from] swoosh_registry::Error),
}

impl Error {
    /// For `map_err`: "cannot `verb` `path`".
    pub(crate) fn io(verb: &str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::System { action: format!("{verb} {}", quote_path(path)), cause }
    }

    pub(crate) fn stdout(cause: io::Error) -> Self {
        Self::System { action: "write to standard output".into(), cause }
    }

    pub(crate) fn content(path: &Path, fault: impl Display) -> Self {
        Self::Content { file: quote_path(path), fault: fault.to_string() }
    }

    /// Says what failed, and gives the exit status.
    pub(crate) fn report(&self) -> u8 {
        use swoosh_registry::Error as Remote;

        if matches!(self, Self::System { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe) {
            return 141;
        }
        match self {
            Self::Arguments(error) => error.to_string().lines().for_each(print_line),
            _ => note(self),
        }
        match self {
            // Trying again cannot help, which the systemd unit knows by this status.
            Self::Store(StoreError::Damaged(_)) => {
                note(
                    "hint: keep the store as it is, and `restore` the latest backup into a new directory, with --log \
                     from a member's `swoosh export-log`",
                );
                3
            }
            Self::Store(StoreError::Format(_) | StoreError::FormatFile(_)) => 3,
            Self::Store(StoreError::Busy) => 6,
            Self::System { .. } | Self::Certificate(_) | Self::Store(_) => 1,
            Self::Registry(Remote::Key(swoosh_core::Error::Randomness)) => 1,
            Self::Arguments(_) | Self::Usage(_) => 2,
            Self::Registry(Remote::NoSuchId(_)) => 4,
            Self::Registry(Remote::Unavailable(_)) => {
                note(
                    "hint: check that `swoosh-pkid serve` is running at the URL in registry.toml, and what it has logged",
                );
                6
            }
            Self::Contradiction { .. } | Self::Registry(Remote::Lie(_)) => 7,
            Self::Content { .. }
            | Self::Faults(_)
            | Self::Flaws(_)
            | Self::DamagedSettings(_)
            | Self::NewerKeys(_)
            | Self::Registry(_) => 3,
        }
    }
}

/// Writes one line to standard error, under the program's name.
pub(crate) fn note(message: impl Display) {
    print_line(&format!("swoosh-pkid: {message}"));
}
