//! `swoosh decrypt`: a file or a stream from one peer.

mod sender;
mod terminal_guard;

use std::path::{Path, PathBuf};

use clap::ValueHint;
use swoosh_envelope::{Envelope, Error as EnvelopeError};
use swoosh_os::input_name;

use self::sender::SenderOptions;
use self::terminal_guard::TerminalGuard;
use super::transfer::TransferOptions;
use crate::diagnostics::warn;
use crate::environment::KEY_FILE_VARIABLE;
use crate::error::{Error, Result, TwoKeys};
use crate::input::{self, Inputs, LockedKey};
use crate::output::{self, Access, Content};
use crate::passphrase::PassphraseOption;

const EXAMPLES: &str = "\
Examples:
  swoosh decrypt --key bob.key --peer alice.pub -o notes.txt notes.swoosh
  swoosh decrypt --key bob.key --key bob-old.key --peer-id alice message.pem
  ssh vault 'cat shop.swoosh' | swoosh decrypt --key vault.key --peer db.pub -o shop.sql

If it fails, -o FILE gets nothing, but standard output may have had the start of the plaintext.";

/// Decrypt a file or a stream, and check that it is from the peer that you name
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Decrypt {
    /// Your secret key file, or - for standard input. Give it again for each key that you had before a rotation
    #[arg(long = "key", value_name = "KEY", required = true, env = KEY_FILE_VARIABLE, hide_env_values = true)]
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Vec<PathBuf>,

    #[command(flatten)]
    passphrase: PassphraseOption,

    #[command(flatten)]
    sender: SenderOptions,

    #[command(flatten)]
    transfer: TransferOptions,
}

impl Decrypt {
    pub(super) fn run(self) -> Result<()> {
        let inputs = self.declare_inputs()?;
        // Whether it is text is known only once it is decrypted, so `TerminalGuard` guards a terminal.
        let (ciphertext, output) = self.transfer.open(Access::Secret, Content::Text, &inputs)?;
        let own_keys = self.read_own_keys()?;

        let file = self.transfer.input.as_path();
        let envelope = Envelope::open(ciphertext).map_err(|cause| Error::envelope(file, cause))?;
        let header = *envelope.header();
        let Some((key_path, key)) = own_keys.into_iter().find(|(_, key)| key.fingerprint() == header.recipient) else {
            return Err(Error::envelope(file, EnvelopeError::OtherRecipient(header.recipient)));
        };
        let sender = self.sender.key(header.sender, file)?;
        let secret = self.passphrase.unlock(key_path, key)?;

        let outcome = if output.is_terminal() {
            let mut guard = TerminalGuard::new(output.file());
            let outcome = envelope.decrypt(&secret, &sender, &mut guard);
            if guard.has_met_binary(outcome.is_ok()) {
                return Err(output::binary_to_terminal("a pipe"));
            }
            outcome
        } else {
            envelope.decrypt(&secret, &sender, output.file())
        };
        let keys = TwoKeys {
            own_name: input_name(key_path),
            own: secret.spec(),
            peer_name: format!("the key of {}", sender.id()),
            peer: sender.spec(),
        };
        let other_blocks = outcome.map_err(|cause| self.transfer.error(cause, &output, keys))?;
        if other_blocks > 0 {
            warn(&format!("{}: passed over {other_blocks} PEM block(s) beside the encrypted one", input_name(file)));
        }
        Ok(output.commit()?)
    }

    fn declare_inputs(&self) -> Result<Inputs> {
        let mut paths = self.keys.clone();
        paths.extend(self.passphrase.path().map(Path::to_owned));
        paths.extend(self.sender.inputs()?);
        paths.push(self.transfer.input.clone());
        Inputs::declare(paths)
    }

    /// Reads every `--key`. Only the one that the file is for will be unlocked.
    fn read_own_keys(&self) -> Result<Vec<(&Path, LockedKey)>> {
        let mut keys = Vec::with_capacity(self.keys.len());
        for path in &self.keys {
            keys.push((path.as_path(), input::read_locked_key(path)?));
        }
        Ok(keys)
    }
}
