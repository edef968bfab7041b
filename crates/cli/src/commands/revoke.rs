//! `swoosh revoke`

use std::path::{Path, PathBuf};

use swoosh_registry::{Error as RegistryError, Revocation};

use crate::error::{Error, Result, note, warn};
use crate::input::{self, Inputs};
use crate::output::{self, Access, Content, Output, Policy, Replace};
use crate::passphrase::Unlock;
use crate::registry::RegistryOptions;
use crate::{KEY_FILE_VARIABLE, variable};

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
    unlock: Unlock,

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
        let source = self.certificate.as_ref().or(self.key.as_ref()).ok_or(Error::NoKey)?;
        Inputs::declare([&**source, &*self.registry.path()?].into_iter().chain(self.unlock.path()))?;
        let revocation = match self.certificate {
            Some(_) => input::registry_file(source, Revocation::from_bytes)?,
            None => self.sign(source)?,
        };
        self.send(&revocation)?;
        note(&format!("the key {} of {} is revoked", revocation.fingerprint(), revocation.id()));
        Ok(())
    }

    /// A state that cannot be used must not keep a stolen key alive.
    fn send(&self, revocation: &Revocation) -> Result<()> {
        let registry = self.registry.read_file()?;
        let outcome = self.registry.client_of(registry.clone()).and_then(|client| Ok(client.revoke(revocation)?));
        match outcome {
            Err(error @ Error::Registry { cause: RegistryError::State(_) | RegistryError::Busy, .. }) => {
                error.warn();
                warn("revoking without the local state");
                Ok(self.registry.stateless_client(registry)?.revoke(revocation)?)
            }
            outcome => outcome,
        }
    }

    fn write_certificate(&self, path: &Path) -> Result<()> {
        let key = self.key.clone().or_else(|| variable(KEY_FILE_VARIABLE).map(PathBuf::from)).ok_or(Error::NoKey)?;
        // What is there may be the certificate of a lost key, which cannot be made again.
        let replace = Replace::Nothing.unless_forced(self.force);
        let policy = Policy { access: Access::Secret, content: Content::Text, replace };
        let inputs = Inputs::declare([&*key].into_iter().chain(self.unlock.path()))?;
        let revocation = self.sign(&key)?;
        let mut output = Output::open(path, policy, &inputs)?;
        output.write(revocation.to_json())?;
        output.commit()?;
        note(&format!("nothing was sent; whoever holds what went to {} can revoke the key", output::name(path)));
        Ok(())
    }

    fn sign(&self, key: &Path) -> Result<Revocation> {
        Ok(Revocation::new(&self.unlock.load(key)?)?)
    }
}
