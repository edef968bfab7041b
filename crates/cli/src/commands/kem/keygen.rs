//! `swoosh kem keygen`: a KEM's key pair.

use std::path::PathBuf;

use clap::ValueHint;
use swoosh_kem::Scheme;

use crate::error::{Error, Result};
use crate::input::Inputs;
use crate::output::{Content, KeyFiles};

const EXAMPLES: &str = "\
Examples:
  swoosh kem keygen --scheme smaug-t192 -o bob.key          write bob.key and bob.pub
  swoosh kem keygen --scheme ml-kem-768 -o bob.key --raw    the bytes of FIPS 203, for other tools";

/// Make a secret key and its public key
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Keygen {
    /// A name from `swoosh kem list`, such as ml-kem-768 or smaug-t192
    #[arg(long, value_name = "NAME", value_parser = super::parse_scheme)]
    scheme: Scheme,

    /// The secret key's file; the public key goes beside it, as .pub
    #[arg(short, long, value_name = "KEYFILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,

    /// Write the scheme's bare standard bytes, as other tools have them
    #[arg(long, conflicts_with = "armor")]
    raw: bool,

    /// Write text (PEM), not binary
    #[arg(long)]
    armor: bool,

    /// Replace existing files
    #[arg(long)]
    force: bool,
}

impl Keygen {
    pub(super) fn run(self) -> Result<()> {
        let files = KeyFiles::open(&self.output, Content::armored_if(self.armor), self.force, &Inputs::none())?;
        if !files.secret.is_file() {
            return Err(Error::usage("-o must name a file, so that the public key can go beside it"));
        }
        let (secret, public) = self.scheme.generate().map_err(|cause| Error::kem("cannot make a key", cause))?;
        if self.raw {
            files.write(secret.as_raw(), public.as_raw())
        } else if self.armor {
            files.write(secret.to_pem().as_bytes(), public.to_pem().as_bytes())
        } else {
            files.write(&secret.to_cbor(), &public.to_cbor())
        }
    }
}
