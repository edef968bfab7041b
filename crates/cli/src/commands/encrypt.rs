//! `swoosh encrypt`: a file or a stream for one or more recipients.

mod list;
mod recipients;

use std::path::PathBuf;

use swoosh_core::SecretKey;
use swoosh_envelope::{Encryptor, Error as EnvelopeError, Form};
use swoosh_os::{Output, input_name};

use self::recipients::RecipientOptions;
use super::KeyOption;
use super::transfer::{ProgressReader, TransferOptions};
use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{Access, Content};

const EXAMPLES: &str = "\
Examples:
  swoosh encrypt --key alice.key --peer bob.pub -o notes.swoosh notes.txt
  echo 'See you at noon' | swoosh encrypt --key alice.key --peer-id bob --peer-id carol --self --armor
  pg_dump shop | swoosh encrypt --key db.key --recipients readers.txt --embed-key --write-only -o shop.swoosh

A line of a LIST is an id or, if it has a slash, a key file relative to the list. A fingerprint may follow, and # starts a
comment.";

/// Encrypt a file or a stream for up to 1,000 recipients, who can each tell that it is from you
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Encrypt {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    recipients: RecipientOptions,

    /// Put your public key in the file, so that a reader needs only your fingerprint
    #[arg(long)]
    embed_key: bool,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,

    #[command(flatten)]
    transfer: TransferOptions,
}

impl Encrypt {
    pub(super) fn run(self) -> Result<()> {
        // The lists name further inputs, but must not be read if one of them is a stream that another input needs.
        self.declare_inputs(self.recipients.lists())?;
        let recipients = self.recipients.read()?;
        let inputs = self.declare_inputs(&recipients.inputs()?)?;
        let (plaintext, output) = self.transfer.open(Access::Public, Content::armored_if(self.armor), &inputs)?;

        let secret = self.key.load()?;
        let mut encryptor = recipients.encryptor(&secret, &input_name(&self.key.path))?;
        if self.embed_key {
            embed_key(&mut encryptor, &secret)?;
        }
        self.encrypt(encryptor, plaintext, &output).map_err(|cause| self.transfer.error(cause, &output))?;
        Ok(output.commit()?)
    }

    fn declare_inputs(&self, for_recipients: &[PathBuf]) -> Result<Inputs> {
        let inputs = Inputs::declare(self.key.paths().chain(for_recipients.iter().map(PathBuf::as_path)))?;
        inputs.and_unparsed(Some(&self.transfer.input))
    }

    fn encrypt(
        &self,
        encryptor: Encryptor<'_>,
        plaintext: ProgressReader,
        output: &Output,
    ) -> Result<(), EnvelopeError> {
        let form = if self.armor { Form::Armored } else { Form::Binary };
        let mut writer = encryptor.start(output.file(), form)?;
        writer.copy_from(plaintext)?;
        writer.finish()?;
        Ok(())
    }
}

/// Makes the public key afresh, so that no file but the secret key's has to be at hand, or be trusted.
fn embed_key(encryptor: &mut Encryptor<'_>, secret: &SecretKey) -> Result<()> {
    let public = secret.public_key().map_err(|cause| Error::key("cannot make your public key", cause))?;
    encryptor.embed_key(&public).expect("it is the sender's key, with a proof");
    Ok(())
}
