//! The two files of a new key pair, which appear together or not at all.

use std::path::{Path, PathBuf};

use super::{Access, Content, Output, Policy, Replace, name};
use crate::error::{Error, Result, note};
use crate::input::Inputs;

pub(crate) struct KeyFiles {
    pub(crate) secret: Output,
    /// A stream has no "beside", so it gets the secret key alone.
    public: Option<Output>,
}

impl KeyFiles {
    /// The secret key goes to `path`, and the public one beside it.
    pub(crate) fn open(path: &Path, content: Content, force: bool, inputs: &Inputs) -> Result<Self> {
        let policy = |access| Policy { access, content, replace: Replace::Nothing.unless_forced(force) };
        let secret = Output::open(path, policy(Access::Secret), inputs)?;
        let public = secret.is_file().then(|| Output::open(&public_path(path)?, policy(Access::Public), inputs));
        match public.transpose()? {
            Some(public) if public.coincides_with(&secret) => Err(Error::OutputsCollide { name: name(path) }),
            public => Ok(Self { secret, public }),
        }
    }

    /// Writes both, or the secret key alone to a stream, and says what it wrote.
    pub(crate) fn write(mut self, secret: &[u8], public: &[u8]) -> Result<()> {
        // They are quoted only once the files exist.
        let secret_path = self.secret.path.clone();
        self.secret.write(secret)?;
        let Some(mut output) = self.public else {
            self.secret.commit()?;
            note(&format!("wrote the secret key to {}; `swoosh pubkey` makes its public key", name(&secret_path)));
            return Ok(());
        };
        let public_path = output.path.clone();
        output.write(public)?;
        output.commit_with(self.secret)?;
        note(&format!("wrote {} (keep it secret) and {} (publish it)", name(&secret_path), name(&public_path)));
        Ok(())
    }
}

fn public_path(secret: &Path) -> Result<PathBuf> {
    match secret.extension().and_then(|extension| extension.to_str()) {
        Some("key") => Ok(secret.with_extension("pub")),
        Some("pub") => Err(Error::SecretNamedPublic { name: name(secret) }),
        _ => Ok(secret.with_added_extension("pub")),
    }
}
