//! `swoosh derive`

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use base64ct::{Base64, Encoding};
use clap::builder::RangedU64ValueParser;
use swoosh_core::DerivedKey;
use zeroize::Zeroizing;

use super::{KeyOption, OutputOptions};
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::{Access, Content};
use crate::peer::PeerOptions;

const EXAMPLES: &str = "\
Examples:
  swoosh derive --key alice.key --peer bob.pub
  swoosh derive --key alice.key --peer-id bob
  swoosh derive --key alice.key --peer-id bob --max-stale 12h
  swoosh derive --key alice.key --peer bob.pub --context wireguard --format base64 -o bob.psk
  swoosh derive --key alice.key --peer bob.pub --fingerprint \"$(cat bob.fingerprint)\"";

/// Verify a peer's public key and print the key that you share with that peer
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Derive {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    peer: PeerOptions,

    /// What the key is for. Each context gives an independent key, so both parties must use the same
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    context: OsString,

    /// The key's length in bytes, 16 to 1024
    #[arg(long, value_name = "N", default_value_t = DerivedKey::DEFAULT_LEN, value_parser = length_parser())]
    length: usize,

    /// How to write the key
    #[arg(long, value_enum, default_value_t = Format::Hex)]
    format: Format,

    #[command(flatten)]
    output: OutputOptions,
}

impl Derive {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare([&self.key.path, &self.peer.input()?])?;
        let mut output = self.output.open(Access::Secret, self.format.content(), &inputs)?;
        let secret = input::secret_key(&self.key.path)?;
        let peer = self.peer.key_for(&secret)?;
        let key = secret.derive(&peer).and_then(|shared| shared.key(self.context.as_bytes(), self.length));
        let key = key.map_err(|cause| {
            Error::about(format!("{} and {}", input::name(&self.key.path), self.peer.name()), cause)
        })?;
        output.write(self.format.encode(key.as_bytes()))?;
        output.commit()
    }
}

fn length_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(DerivedKey::MIN_LEN as u64..=DerivedKey::MAX_LEN as u64)
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Hex,
    Base64,
    Raw,
}

impl Format {
    fn content(self) -> Content {
        match self {
            Self::Hex | Self::Base64 => Content::Text,
            Self::Raw => Content::Binary { text_option: "--format hex" },
        }
    }

    /// Both encoders run in constant time.
    fn encode(self, key: &[u8]) -> Zeroizing<Vec<u8>> {
        let text = Zeroizing::new(match self {
            Self::Hex => base16ct::lower::encode_string(key),
            Self::Base64 => Base64::encode_string(key),
            Self::Raw => return Zeroizing::new(key.to_vec()),
        });
        Zeroizing::new([text.as_bytes(), b"\n"].concat())
    }
}
