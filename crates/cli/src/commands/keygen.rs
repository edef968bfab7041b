//! `swoosh keygen`

use std::path::{Path, PathBuf};

use swoosh_core::{Entropy, Id, KeySpec, PublicKey, SecretKey, Sides, Suite};

use crate::error::{Error, Result, note};
use crate::input::{self, Inputs};
use crate::output::{self, Content, KeyFiles, Output};
use crate::passphrase::{FILE_OPTION, Passphrase, Source};

const EXAMPLES: &str = "\
Examples:
  swoosh keygen alice                          write alice.key and alice.pub
  swoosh keygen alice --passphrase             seal alice.key under a passphrase
  swoosh keygen alice -o work.key --armor      write work.key and work.pub, as text
  swoosh keygen gateway --sides right          a half-size key, for peers that have a left side
  swoosh keygen alice --seed-file seed.txt     make the same key again from its seed";

/// Make a secret key and its proven public key, and print the fingerprint
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Keygen {
    /// The owner's name: up to 128 of a-z 0-9 . _ @ + -
    id: Id,

    /// The secret key's file; the public key goes beside it, as .pub [default: ID.key]
    #[arg(short, long, value_name = "KEYFILE")]
    output: Option<PathBuf>,

    /// swoosh-x25519 (combined with X25519) or swoosh (the lattice scheme alone)
    #[arg(long, default_value_t = Suite::SwooshX25519)]
    suite: Suite,

    /// both (pairs with any key), or left or right (half the size, for fixed roles)
    #[arg(long, default_value_t = Sides::Both)]
    sides: Sides,

    /// Take the secret seed from a file of 64 hex digits, not from the system's randomness
    #[arg(long, value_name = "FILE")]
    seed_file: Option<PathBuf>,

    /// Ask on the terminal for a passphrase to seal the secret key with
    #[arg(long)]
    passphrase: bool,

    /// Seal the secret key with the first line of this file
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,

    /// Replace existing files
    #[arg(long)]
    force: bool,
}

impl Keygen {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare(self.seed_file.iter().chain(&self.passphrase_file))?;
        let mut stdout = Output::stdout(&inputs)?;
        let secret_path = self.output.clone().unwrap_or_else(|| format!("{}.key", self.id).into());
        let passphrase = self.passphrase(&secret_path, &inputs)?;
        let files = self.open(&secret_path, &inputs)?;
        let stdout_is_taken = files.secret.coincides_with(&stdout);

        let (secret, public) = self.generate()?;
        let secret_file = super::passwd::encode(&secret, passphrase.as_deref(), self.armor)?;
        files.write(&secret_file, &super::pubkey::encode(&public, self.armor))?;

        if stdout_is_taken {
            note(&format!("fingerprint {}", secret.fingerprint()));
            return Ok(());
        }
        stdout.write(format!("{}\n", secret.fingerprint()))
    }

    fn passphrase(&self, secret_path: &Path, inputs: &Inputs) -> Result<Option<Passphrase>> {
        if !self.passphrase && self.passphrase_file.is_none() {
            return Ok(None);
        }
        // Nobody should type twice only to hear that the key exists.
        if secret_path.is_file() {
            self.open(secret_path, inputs)?;
        }
        Source::new(FILE_OPTION, self.passphrase_file.as_deref()).fresh(&output::name(secret_path)).map(Some)
    }

    fn open(&self, secret_path: &Path, inputs: &Inputs) -> Result<KeyFiles> {
        KeyFiles::open(secret_path, Content::armored_if(self.armor), self.force, inputs)
    }

    fn generate(&self) -> Result<(SecretKey, PublicKey)> {
        let spec = KeySpec::new(self.id.clone()).with_suite(self.suite).with_sides(self.sides);
        match self.seed_file.as_deref().map(input::seed).transpose()? {
            Some(seed) => Entropy::random().map(|entropy| spec.generate_with(&seed, &entropy)),
            None => spec.generate(),
        }
        .map_err(|cause| Error::about("cannot make a key", cause))
    }
}
