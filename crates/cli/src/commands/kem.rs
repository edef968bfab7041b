//! `swoosh kem`, and the options that its commands share.

mod decaps;
mod encaps;
mod keygen;
pub(super) mod list;

use std::path::Path;

use clap::{Args, Subcommand};
use swoosh_core::MAX_FILE_LEN;
use swoosh_kem::{Kind, Scheme};

use crate::blocks;
use crate::error::{Error, Result};
use crate::input;

const EXAMPLES: &str = "\
Examples:
  swoosh kem list
  swoosh kem keygen --scheme ml-kem-768 -o bob.key    Bob publishes bob.pub
  swoosh kem encaps --peer bob.pub -o for-bob.ct      anyone gets a fresh secret, and sends the file
  swoosh kem decaps --key bob.key for-bob.ct          Bob gets the same secret";

/// Key encapsulation with SMAUG-T, ML-KEM, FrodoKEM or NTRU Prime: small keys, and one message
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Kem {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    List(list::List),
    Keygen(keygen::Keygen),
    Encaps(encaps::Encaps),
    Decaps(decaps::Decaps),
}

impl Kem {
    pub(super) fn run(self) -> Result<()> {
        match self.command {
            Command::List(command) => command.run(),
            Command::Keygen(command) => command.run(),
            Command::Encaps(command) => command.run(),
            Command::Decaps(command) => command.run(),
        }
    }
}

#[derive(Args)]
struct SchemeOptions {
    /// The scheme of bare files. Other files name their own, and are refused unless it is this one
    #[arg(long, value_name = "NAME", value_parser = parse_scheme)]
    scheme: Option<Scheme>,

    /// Keys and ciphertexts are the scheme's bare standard bytes, as other tools have them
    #[arg(long, requires = "scheme")]
    raw: bool,
}

impl SchemeOptions {
    /// Reads a key or a ciphertext in the form that the options ask for.
    fn read<T>(
        &self,
        path: &Path,
        kind: Kind,
        from_raw: fn(Scheme, &[u8]) -> KemResult<T>,
        from_file: fn(&[u8]) -> KemResult<T>,
        scheme_of: fn(&T) -> Scheme,
    ) -> Result<T> {
        let bytes = match kind {
            Kind::SecretKey => input::read_secret(path, MAX_FILE_LEN)?,
            _ => input::read_file(path)?,
        };
        let content = match self.scheme.filter(|_| self.raw) {
            Some(_) if bytes.len() > MAX_FILE_LEN => Err(swoosh_core::Malformed::TooLarge.into()),
            Some(scheme) => from_raw(scheme, &bytes),
            None => from_file(&bytes),
        };
        let content = content.map_err(|cause| Error::kem(input::name(path), kind, cause))?;
        blocks::warn_of_all_but_the_first(&input::name(path), &bytes);
        match (self.scheme, scheme_of(&content)) {
            (Some(expected), found) if expected != found => {
                Err(Error::OtherScheme { name: input::name(path), found, expected })
            }
            _ => Ok(content),
        }
    }
}

type KemResult<T> = std::result::Result<T, swoosh_kem::Error>;

fn parse_scheme(name: &str) -> std::result::Result<Scheme, String> {
    name.parse().map_err(|cause| format!("{cause}; `swoosh kem list` shows the schemes"))
}
