//! `swoosh decrypt`

mod screen;
mod sender;

use std::path::PathBuf;

use clap::ValueHint;
use swoosh_envelope::{Envelope, Error as EnvelopeError};

use self::screen::Screen;
use self::sender::SenderOptions;
use super::transfer::{Keys, TransferOptions};
use crate::KEY_FILE_VARIABLE;
use crate::error::{Error, Result, warn};
use crate::input::{self, Inputs};
use crate::output::{Access, Content};
use crate::passphrase::Unlock;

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
    unlock: Unlock,

    #[command(flatten)]
    sender: SenderOptions,

    #[command(flatten)]
    transfer: TransferOptions,
}

impl Decrypt {
    pub(super) fn run(self) -> Result<()> {
        let (sender_file, file) = (self.sender.input()?, self.transfer.input.as_path());
        let paths = self.keys.iter().map(PathBuf::as_path).chain(self.unlock.path());
        let inputs = Inputs::declare(paths.chain([&*sender_file, file]))?;
        // Whether it is text is known only once it is decrypted, so `Screen` guards a terminal.
        let (source, mut output) = self.transfer.open(Access::Secret, Content::Text, &inputs)?;
        let keys = self.keys.iter().map(|path| Ok((path, input::locked_key(path)?))).collect::<Result<Vec<_>>>()?;

        let envelope = Envelope::open(source).map_err(|cause| Error::encrypted(file, cause))?;
        let header = *envelope.header();
        let Some((path, key)) = keys.into_iter().find(|(_, key)| key.fingerprint() == header.recipient) else {
            return Err(Error::encrypted(file, EnvelopeError::OtherRecipient(header.recipient)));
        };
        let sender = self.sender.key(header.sender, file)?;
        let secret = self.unlock.open(path, key)?;

        let outcome = if output.is_terminal() {
            let mut screen = Screen::new(&mut output);
            let outcome = envelope.decrypt(&secret, &sender, &mut screen);
            if screen.met_binary(outcome.is_ok()) {
                return Err(Error::BinaryToTerminal { text_option: "a pipe" });
            }
            outcome
        } else {
            envelope.decrypt(&secret, &sender, &mut output)
        };
        let names = format!("{} and the key of {}", input::name(path), sender.id());
        let keys = Keys { names, own: secret.spec(), peer: sender.spec() };
        let other_blocks = outcome.map_err(|cause| self.transfer.failure(cause, &output, keys))?;
        if other_blocks > 0 {
            warn(&format!("{}: passed over {other_blocks} PEM block(s) beside the encrypted one", input::name(file)));
        }
        output.commit()
    }
}
