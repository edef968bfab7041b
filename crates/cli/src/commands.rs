//! One module per command, and the options that several of them share.

mod bench;
mod derive;
mod fetch;
mod inspect;
mod keygen;
mod list;
mod pubkey;
mod register;
mod revoke;
mod rotate;
mod sync;
mod verify;

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};

use crate::KEY_FILE_VARIABLE;
use crate::error::Result;
use crate::input::Inputs;
use crate::output::{Access, Content, Output, Policy, Replace, STDOUT};

#[derive(Subcommand)]
pub(crate) enum Command {
    Keygen(keygen::Keygen),
    Pubkey(pubkey::Pubkey),
    Inspect(inspect::Inspect),
    Verify(verify::Verify),
    Derive(derive::Derive),
    Register(register::Register),
    Fetch(fetch::Fetch),
    List(list::List),
    Sync(sync::Sync),
    Rotate(rotate::Rotate),
    Revoke(revoke::Revoke),
    Bench(bench::Bench),
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Keygen(command) => command.run(),
            Self::Pubkey(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Derive(command) => command.run(),
            Self::Register(command) => command.run(),
            Self::Fetch(command) => command.run(),
            Self::List(command) => command.run(),
            Self::Sync(command) => command.run(),
            Self::Rotate(command) => command.run(),
            Self::Revoke(command) => command.run(),
            Self::Bench(command) => command.run(),
        }
    }
}

#[derive(Args)]
struct KeyOption {
    /// Your secret key file, or - for standard input
    #[arg(long = "key", value_name = "KEY", env = KEY_FILE_VARIABLE, hide_env_values = true)]
    #[arg(value_hint = ValueHint::FilePath)]
    path: PathBuf,
}

#[derive(Args)]
struct OutputOptions {
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = STDOUT)]
    output: PathBuf,

    /// Replace the output even if it holds a key
    #[arg(long)]
    force: bool,
}

impl OutputOptions {
    fn open(&self, access: Access, content: Content, inputs: &Inputs) -> Result<Output> {
        let replace = Replace::AllButKeys.unless_forced(self.force);
        Output::open(&self.output, Policy { access, content, replace }, inputs)
    }
}
