//! `swoosh keygen`

use std::path::{Path, PathBuf};

use swoosh_core::{Entropy, Id, KeySpec, PublicKey, SecretKey, Sides, Suite};

use crate::error::{Error, Result, note};
use crate::input::{self, Inputs};
use crate::output::{self, Access, Content, Output, Policy, Replace};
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
        let mut secret_output = Output::open(&secret_path, self.policy(Access::Secret), &inputs)?;
        // A stream has no "beside", so it gets the secret key alone.
        let public_output =
            secret_output.is_file().then(|| self.open_public(&secret_path, &secret_output, &inputs)).transpose()?;
        let stdout_is_taken = secret_output.coincides_with(&stdout);

        let (secret, public) = self.generate()?;
        secret_output.write(super::passwd::encode(&secret, passphrase.as_deref(), self.armor)?)?;
        let secret_name = output::name(&secret_path);
        if let Some((public_path, mut public_output)) = public_output {
            super::pubkey::write(&mut public_output, &public, self.armor)?;
            public_output.commit_with(secret_output)?;
            note(&format!("wrote {secret_name} (keep it secret) and {} (publish it)", output::name(&public_path)));
        } else {
            secret_output.commit()?;
            note(&format!("wrote the secret key to {secret_name}; `swoosh pubkey` makes its public key"));
        }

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
            Output::open(secret_path, self.policy(Access::Secret), inputs)?;
        }
        Source::new(FILE_OPTION, self.passphrase_file.as_deref()).fresh(&output::name(secret_path)).map(Some)
    }

    fn policy(&self, access: Access) -> Policy {
        let replace = Replace::Nothing.unless_forced(self.force);
        Policy { access, content: Content::armored_if(self.armor), replace }
    }

    fn open_public(&self, secret_path: &Path, secret: &Output, inputs: &Inputs) -> Result<(PathBuf, Output)> {
        let path = match secret_path.extension().and_then(|extension| extension.to_str()) {
            Some("key") => secret_path.with_extension("pub"),
            Some("pub") => return Err(Error::SecretNamedPublic { name: output::name(secret_path) }),
            _ => secret_path.with_added_extension("pub"),
        };
        let public = Output::open(&path, self.policy(Access::Public), inputs)?;
        if public.coincides_with(secret) {
            return Err(Error::OutputsCollide { name: output::name(secret_path) });
        }
        Ok((path, public))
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
