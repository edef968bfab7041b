//! `swoosh kem`, and the options that its commands share.

mod decaps;
mod encaps;
mod keygen;
pub(super) mod list;

use std::path::Path;

use clap::{Args, Subcommand};
use swoosh_core::{MAX_FILE_LEN, Malformed};
use swoosh_kem::{Ciphertext, Error as KemError, Kind, PublicKey, Scheme, SecretKey};
use swoosh_os::input_name;

use crate::error::{Error, Result};
use crate::{input, pem_blocks};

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

/// The options that say in what form keys and ciphertexts are read.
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
    fn read_secret_key(&self, path: &Path) -> Result<SecretKey> {
        self.read(path, Kind::SecretKey, SecretKey::from_raw, SecretKey::from_bytes, SecretKey::scheme)
    }

    fn read_public_key(&self, path: &Path) -> Result<PublicKey> {
        self.read(path, Kind::PublicKey, PublicKey::from_raw, PublicKey::from_bytes, PublicKey::scheme)
    }

    fn read_ciphertext(&self, path: &Path) -> Result<Ciphertext> {
        self.read(path, Kind::Ciphertext, Ciphertext::from_raw, Ciphertext::from_bytes, Ciphertext::scheme)
    }

    /// Reads a key or a ciphertext in the form that the options ask for, and checks its scheme.
    fn read<T>(
        &self,
        path: &Path,
        kind: Kind,
        from_raw: fn(Scheme, &[u8]) -> Result<T, KemError>,
        from_file: fn(&[u8]) -> Result<T, KemError>,
        scheme_of: fn(&T) -> Scheme,
    ) -> Result<T> {
        let bytes = match kind {
            Kind::SecretKey => input::read_secret_file(path, MAX_FILE_LEN)?,
            _ => input::read_file(path)?,
        };
        let parsed = match self.scheme {
            Some(_) if self.raw && bytes.len() > MAX_FILE_LEN => Err(Malformed::TooLarge.into()),
            Some(scheme) if self.raw => from_raw(scheme, &bytes),
            _ => from_file(&bytes),
        };
        let name = input_name(path);
        let content = parsed.map_err(|cause| Error::kem_file(&name, &bytes, kind, cause))?;
        pem_blocks::warn_of_all_but_the_first(&name, &bytes);

        let found = scheme_of(&content);
        match self.scheme {
            Some(expected) if expected != found => {
                Err(Error::refused(format!("{name} is of {found}, not of {expected}")))
            }
            _ => Ok(content),
        }
    }
}

fn parse_scheme(name: &str) -> Result<Scheme, String> {
    name.parse().map_err(|cause| format!("{cause}; `swoosh kem list` shows the schemes"))
}
