//! The `swoosh-pkid` program: the daemon of a Swoosh key registry, and its operator's commands. To talk to a registry
//! from Rust, depend on `swoosh-registry`.
//!
//! A request passes four layers. `server` bounds connections and time, `api` decides who may do what, `ledger` holds
//! the log to its rules, and `store` makes it last.

mod api;
mod census;
mod clock;
mod commands;
mod config;
mod contents;
mod destination;
mod error;
#[doc(hidden)]
pub mod fuzzing;
mod home;
mod ledger;
mod metrics;
mod saved;
mod server;
mod settings_check;
mod store;
mod tls;

use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use clap::Parser;
use swoosh_os::quote_safely;

use crate::error::{Error, Result};

/// Runs the command that the process's arguments name, reports any failure, and returns the exit status.
pub fn main() -> ExitCode {
    swoosh_os::warn_of_exposed_secrets(|message| error::note(format_args!("warning: {message}")));
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report().into(),
    }
}

fn run() -> Result<()> {
    match commands::Cli::try_parse() {
        Ok(cli) => cli.run(),
        Err(error) if error.use_stderr() => Err(Error::Arguments(quote_safely(error))),
        Err(help) => help.print().map_err(Error::stdout),
    }
}

/// Seconds since 1970.
fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}

/// Ignores poison. What these locks guard is valid at every step, so one request's panic need not stop the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
