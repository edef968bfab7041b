//! `swoosh keygen`

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use swoosh_core::{Entropy, Id, KeySpec, PublicKey, SecretKey, Sides, Suite};
use swoosh_os::variable;

use crate::SUITE_VARIABLE;
use crate::error::{Error, Result, note};
use crate::input::{self, Inputs};
use crate::output::{self, Content, KeyFiles, Output};
use crate::passphrase::{FILE_OPTION, Passphrase, Source};

const EXAMPLES: &str = "\
Examples:
  swoosh keygen alice --suite ring                 write alice.key and alice.pub, in the recommended suite
  swoosh keygen alice                              the same in swoosh-x25519, for peers who have that suite
  swoosh keygen alice --suite ring --passphrase    seal alice.key under a passphrase
  swoosh keygen alice -o work.key --armor          write work.key and work.pub, as text
  swoosh keygen gateway --sides right              a half-size key, for peers that have a left side
  swoosh keygen alice --seed-file seed.txt         make the same key again from its seed and suite

Suites:
  ring-8k-x25519     recommended, and ring is short for it: a ring of degree 8,192, with X25519
  ring-16k-x25519    a ring of degree 16,384, with X25519, for secrets that must last longest
  swoosh-x25519      the default: the paper's lattice, which is weaker and slower, with X25519
  ring-8k, ring-16k and swoosh are the same three lattices without X25519.";

const ADVICE: &str = "hint: this key is swoosh-x25519; unless your peers have that suite, prefer --suite ring, which \
                      has a stronger lattice and is smaller and faster";

/// Make a secret key and its proven public key, and print the fingerprint
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Keygen {
    /// The owner's name: up to 128 of a-z 0-9 . _ @ + -
    id: Id,

    /// The secret key's file; the public key goes beside it, as .pub [default: ID.key]
    #[arg(short, long, value_name = "KEYFILE")]
    output: Option<PathBuf>,

    /// The key's algorithms, which its peers must share [default: $SWOOSH_SUITE, or else swoosh-x25519]
    #[arg(long, value_name = "NAME", value_parser = suite_parser())]
    suite: Option<Suite>,

    /// both (pairs with any key), or left or right (half the size, for fixed roles; not in a ring suite)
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
        let named_suite = self.named_suite()?;
        let spec = self.spec(named_suite.unwrap_or_default())?;
        let inputs = Inputs::declare(&self.seed_file)?.and_unparsed(self.passphrase_file.as_deref())?;
        let mut stdout = Output::stdout(&inputs)?;
        let secret_path = self.output.clone().unwrap_or_else(|| format!("{}.key", self.id).into());
        // Nobody should type a passphrase twice only to hear that the key cannot be written.
        let files = KeyFiles::open(&secret_path, Content::armored_if(self.armor), self.force, &inputs)?;
        let passphrase = self.passphrase(&secret_path)?;
        let stdout_is_taken = files.secret.coincides_with(&stdout);

        let (secret, public) = self.generate(&spec)?;
        let secret_file = super::passwd::encode(&secret, passphrase.as_deref(), self.armor)?;
        files.write(&secret_file, &super::pubkey::encode(&public, self.armor))?;

        if named_suite.is_none() {
            note(ADVICE);
        }
        if stdout_is_taken {
            note(&format!("fingerprint {}", secret.fingerprint()));
            return Ok(());
        }
        stdout.write(format!("{}\n", secret.fingerprint()))
    }

    /// The suite that the user asks for, by the option or else by the environment.
    fn named_suite(&self) -> Result<Option<Suite>> {
        match (self.suite, variable(SUITE_VARIABLE)) {
            (None, Some(name)) => {
                name.to_string_lossy().trim().parse().map(Some).map_err(|cause| Error::about(SUITE_VARIABLE, cause))
            }
            (suite, _) => Ok(suite),
        }
    }

    fn spec(&self, suite: Suite) -> Result<KeySpec> {
        if self.sides != Sides::Both && !suite.allows_one_side() {
            return Err(Error::OneSidedRing { suite, sides: self.sides });
        }
        Ok(KeySpec::new(self.id.clone()).with_suite(suite).with_sides(self.sides))
    }

    fn passphrase(&self, secret_path: &Path) -> Result<Option<Passphrase>> {
        if !self.passphrase && self.passphrase_file.is_none() {
            return Ok(None);
        }
        Source::new(FILE_OPTION, self.passphrase_file.as_deref()).fresh(&output::name(secret_path)).map(Some)
    }

    fn generate(&self, spec: &KeySpec) -> Result<(SecretKey, PublicKey)> {
        match self.seed_file.as_deref().map(input::seed).transpose()? {
            Some(seed) => Entropy::random().map(|entropy| spec.generate_with(&seed, &entropy)),
            None => spec.generate(),
        }
        .map_err(|cause| Error::about("cannot make a key", cause))
    }
}

/// Lists the names for the parser, so that help and completions offer them.
fn suite_parser() -> impl TypedValueParser<Value = Suite> {
    let full_names = Suite::ALL.iter().map(|suite| suite.as_str());
    PossibleValuesParser::new(["ring"].into_iter().chain(full_names)).try_map(|name| name.parse::<Suite>())
}
