//! `swoosh revoke`: revoking a key now, or writing a certificate that can do so later.

use std::iter;
use std::path::{Path, PathBuf};

use swoosh_os::{output_name, variable};
use swoosh_registry::{Error as RegistryError, Revocation};

use crate::diagnostics::{note, warn};
use crate::environment::KEY_FILE_VARIABLE;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::{self, Access, Content, Policy, Replace};
use crate::passphrase::PassphraseOption;
use crate::registry::RegistryOptions;

const EXAMPLES: &str = "\
Examples:
  swoosh revoke --key alice.key                        revoke the key now, for ever
  swoosh revoke --key alice.key -o alice.revocation    send nothing, but write a certificate to keep offline
  swoosh revoke --certificate alice.revocation         revoke with it, when the key is lost";

/// Revoke a key for ever, or write a certificate that can do so later
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true)]
pub(crate) struct Revoke {
    /// The secret key file, or - for standard input. SWOOSH_KEY_FILE stands in for it only with -o
    #[arg(long, value_name = "KEY")]
    key: Option<PathBuf>,

    #[command(flatten)]
    passphrase: PassphraseOption,

    /// Send this certificate, which was made with -o
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "passphrase_file", "output", "force"])]
    certificate: Option<PathBuf>,

    /// Only write a certificate, and send nothing; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Replace the output if it exists
    #[arg(long, requires = "output")]
    force: bool,

    #[command(flatten)]
    registry: RegistryOptions,
}

impl Revoke {
    pub(super) fn run(self) -> Result<()> {
        if let Some(path) = &self.output {
            return self.write_certificate(path);
        }
        // This cannot be undone, so the key must be named: a bare `swoosh revoke` takes none from the environment.
        let source = self.certificate.as_ref().or(self.key.as_ref()).ok_or_else(no_key)?;
        let registry_file = self.registry.path()?;
        Inputs::declare([source.as_path(), &registry_file].into_iter().chain(self.passphrase.path()))?;
        let revocation = match self.certificate {
            Some(_) => input::read_registry_file(source, Revocation::from_bytes)?,
            None => self.sign(source)?,
        };
        self.send(&revocation)?;
        note(&format!("the key {} of {} is revoked", revocation.fingerprint(), revocation.id()));
        Ok(())
    }

    /// Sends the revocation, if need be without the local state: a broken state must not keep a stolen key alive.
    fn send(&self, revocation: &Revocation) -> Result<()> {
        let registry = self.registry.read_file()?;
        let outcome = self.registry.client_for(registry.clone()).and_then(|client| client.revoke(revocation));
        match outcome {
            Err(cause @ (RegistryError::State(_) | RegistryError::Busy)) => {
                Error::from(cause).warn();
                warn("revoking without the local state");
                let client = self.registry.stateless_client(registry)?;
                Ok(client.revoke(revocation)?)
            }
            outcome => Ok(outcome?),
        }
    }

    fn write_certificate(&self, path: &Path) -> Result<()> {
        let key = self.key.clone().or_else(|| variable(KEY_FILE_VARIABLE).map(PathBuf::from)).ok_or_else(no_key)?;
        // What is there may be the certificate of a lost key, which cannot be made again.
        let replace = Replace::Nothing.unless_forced(self.force);
        let policy = Policy { access: Access::Secret, content: Content::Text, replace };
        let inputs = Inputs::declare(iter::once(key.as_path()).chain(self.passphrase.path()))?;
        let revocation = self.sign(&key)?;
        let mut output = output::open(path, policy, &inputs)?;
        output.write(revocation.to_json())?;
        output.commit()?;
        note(&format!("nothing was sent; whoever holds what went to {} can revoke the key", output_name(path)));
        Ok(())
    }

    fn sign(&self, key_path: &Path) -> Result<Revocation> {
        let key = self.passphrase.load_key(key_path)?;
        Ok(Revocation::new(&key)?)
    }
}

fn no_key() -> Error {
    Error::usage("no key is named").with_hint("give --key KEY; SWOOSH_KEY_FILE stands in for it only with -o")
}
