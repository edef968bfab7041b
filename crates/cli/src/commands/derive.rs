//! `swoosh derive`

mod json;
mod out_dir;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use swoosh_core::{DerivedKey, Fingerprint, Id, SecretKey};

use self::out_dir::OutDir;
use super::{KeyOption, OutputOptions};
use crate::error::{Error, Result};
use crate::input::{self, Inputs};
use crate::output::{Access, Format};
use crate::peer::many::{Attempt, Peers};

const EXAMPLES: &str = "\
Examples:
  swoosh derive --key alice.key --peer bob.pub
  swoosh derive --key alice.key --peer-id bob
  swoosh derive --key alice.key --peer-id bob --max-stale 12h
  swoosh derive --key alice.key --peer bob.pub --context wireguard --format base64 -o bob.psk
  swoosh derive --key alice.key --peer bob.pub --fingerprint \"$(cat bob.fingerprint)\"
  swoosh derive --key alice.key --peer peers/*.pub --out-dir psk
  swoosh derive --key alice.key --all --context wireguard --format base64 --json";

/// Verify peers' public keys and print the key that you share with each
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Derive {
    #[command(flatten)]
    key: KeyOption,

    #[command(flatten)]
    peers: Peers,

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

    /// Print a line of JSON for each peer: its id, fingerprint and key, or its error and status
    #[arg(long)]
    json: bool,

    /// Write each peer's key to DIR/ID.psk, and remove that file for a peer that fails
    #[arg(long, value_name = "DIR", conflicts_with_all = ["json", "output"], value_hint = clap::ValueHint::DirPath)]
    out_dir: Option<PathBuf>,
}

/// What is kept of a peer once its public key has been dropped.
struct Shared {
    id: Id,
    fingerprint: Fingerprint,
    key: DerivedKey,
}

impl Derive {
    pub(super) fn run(self) -> Result<()> {
        if !self.peers.is_single() && !self.json && self.out_dir.is_none() {
            return Err(Error::Options("several peers, or --all, need --json or --out-dir"));
        }
        if self.json && matches!(self.format, Format::Raw) {
            return Err(Error::Options("JSON cannot hold --format raw"));
        }
        let inputs = Inputs::declare(self.key.paths().chain(self.peers.inputs()?.iter().map(PathBuf::as_path)))?;
        let secret = self.key.load()?;
        if let Some(directory) = &self.out_dir {
            let out_dir = OutDir { directory, format: self.format, force: self.output.force, inputs: &inputs };
            return out_dir.write(self.attempt(&secret)?);
        }
        let mut output = self.output.open(Access::Secret, self.format.content(), &inputs)?;
        let attempts = self.attempt(&secret)?;
        if self.json {
            return json::write(&attempts, self.format, output);
        }
        for only in attempts {
            output.write(self.format.file(only.outcome?.key.as_bytes()))?;
        }
        output.commit()
    }

    fn attempt(&self, secret: &SecretKey) -> Result<Vec<Attempt<Shared>>> {
        self.peers.attempt(secret, |peer, public| {
            let key = secret.derive(public).and_then(|shared| shared.key(self.context.as_bytes(), self.length));
            let both = || format!("{} and {}", input::name(&self.key.path), peer.name());
            let key = key.map_err(|cause| Error::of_pair(both(), secret.spec(), public.spec(), cause))?;
            Ok(Shared { id: public.id().clone(), fingerprint: public.fingerprint(), key })
        })
    }
}

fn length_parser() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(DerivedKey::MIN_LEN as u64..=DerivedKey::MAX_LEN as u64)
}
