//! The commands of the `swoosh` program. To use Swoosh from Rust, depend on `swoosh-core`.
//!
//! A command reads through `input`, writes through `output` and fails with an `error::Error`. Those three modules
//! hold the rules that all commands share, and no command prints or exits by itself. `registry` and `peer` hold the
//! options by which commands reach a registry and name the other party.

mod blocks;
mod commands;
mod cores;
mod error;
mod input;
mod kind;
mod output;
mod passphrase;
mod peer;
mod registry;

use std::env;
use std::process::ExitCode;

use clap::Parser;
use swoosh_core::Backend;
use swoosh_os::{BACKEND_VARIABLE, parse_variable, quote_safely, variable};

use crate::commands::Command;
use crate::error::{Error, Result};

const KEY_FILE_VARIABLE: &str = "SWOOSH_KEY_FILE";
const REGISTRY_VARIABLE: &str = "SWOOSH_REGISTRY";
const SUITE_VARIABLE: &str = "SWOOSH_SUITE";

const AFTER_HELP: &str = "\
Examples:
  swoosh keygen alice --suite ring                Alice makes her keys and publishes alice.pub
  swoosh keygen bob --suite ring                  Bob does the same
  swoosh derive --key alice.key --peer bob.pub    Alice gets the shared key
  swoosh derive --key bob.key --peer alice.pub    Bob gets the same one

  swoosh register --key alice.key --invite alice.invite    Alice joins a registry
  swoosh derive --key alice.key --peer-id bob              and derives with any member, by name

Environment:
  SWOOSH_KEY_FILE    the secret key file, when --key is not given
  SWOOSH_REGISTRY    the registry's file, when --registry is not given
  SWOOSH_SUITE       the suite of a new key, when --suite is not given
  SWOOSH_BACKEND     portable, avx2 or avx512, in place of the fastest that this CPU has

Exit status:
  0 done, 1 a file cannot be read or written, 2 wrong usage, 3 refused, 4 no such id, 5 revoked,
  6 the registry is not available, 7 its log does not verify, 141 closed pipe";

/// Post-quantum non-interactive key exchange: two published keys give one shared key
#[derive(Parser)]
#[command(name = "swoosh", bin_name = "swoosh", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Runs the command that the process's arguments name, reports any failure, and returns the exit status.
///
/// Every secret has been wiped and every unfinished output removed by the time it returns.
pub fn main() -> ExitCode {
    swoosh_os::clean_up_on_signals();
    swoosh_os::warn_of_exposed_secrets(error::warn);
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            error.report();
            error.status().into()
        }
    }
}

fn run() -> Result<()> {
    refuse_pasted_secret()?;
    passphrase::refuse_in_arguments(env::args_os())?;
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => return Err(Error::Arguments(quote_safely(error))),
        Err(help) => return help.print().map_err(|cause| Error::write(output::STDOUT.as_ref(), cause)),
    };
    select_backend().map_err(|cause| Error::about(BACKEND_VARIABLE, cause))?;
    cli.command.run()
}

/// Selects the backend that the environment names, if it names one.
fn select_backend() -> std::result::Result<(), swoosh_core::Error> {
    parse_variable(BACKEND_VARIABLE)?.map_or(Ok(()), Backend::select)
}

/// Tells the user of `--key "$(cat alice.key)"` what went wrong. Keeping secrets out of messages does not rest on this,
/// but on [`swoosh_os::quote_path`] and [`quote_safely`].
fn refuse_pasted_secret() -> Result<()> {
    let mut words = env::args_os().chain([KEY_FILE_VARIABLE, REGISTRY_VARIABLE].into_iter().filter_map(variable));
    if words.any(|word| input::is_secret_file(&word.to_string_lossy())) {
        return Err(Error::PastedSecret);
    }
    Ok(())
}
