//! `swoosh kem list`: the schemes and their sizes.

use serde::Serialize;
use swoosh_kem::{Kind, Scheme};

use crate::error::Result;
use crate::input::Inputs;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  swoosh kem list
  swoosh kem list --json | jq -r '.[].name'";

const FOOTNOTE: &str = "
Sizes are of the bare bytes. The NIST category is the one that a scheme's authors claim.
If in doubt, take ml-kem-768. Avoid timer where many secrets go to one key.
";

/// List the schemes, with their sizes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct List {
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

/// A scheme, as `kem list` and `bench --all` describe it.
#[derive(Serialize)]
pub(crate) struct SchemeInfo {
    pub(crate) name: &'static str,
    release: &'static str,
    family: &'static str,
    claimed_category: u8,
    pub(crate) public_key_bytes: usize,
    pub(crate) ciphertext_bytes: usize,
    pub(crate) secret_key_bytes: usize,
    shared_secret_bytes: usize,
}

impl From<Scheme> for SchemeInfo {
    fn from(scheme: Scheme) -> Self {
        Self {
            name: scheme.name(),
            release: scheme.release(),
            family: scheme.family(),
            claimed_category: scheme.claimed_category(),
            public_key_bytes: scheme.len_of(Kind::PublicKey),
            ciphertext_bytes: scheme.len_of(Kind::Ciphertext),
            secret_key_bytes: scheme.len_of(Kind::SecretKey),
            shared_secret_bytes: scheme.shared_secret_len(),
        }
    }
}

impl List {
    pub(super) fn run(self) -> Result<()> {
        let mut stdout = output::stdout(&Inputs::none())?;
        let schemes: Vec<_> = Scheme::ALL.iter().copied().map(SchemeInfo::from).collect();
        if self.json {
            stdout.write_json(&schemes)?;
        } else {
            stdout.write(table(&schemes) + FOOTNOTE)?;
        }
        Ok(())
    }
}

fn table(schemes: &[SchemeInfo]) -> String {
    let mut table = row([&"name", &"release", &"rests on", &"category", &"public key", &"ciphertext", &"shared key"]);
    for scheme in schemes {
        table += &row([
            &scheme.name,
            &scheme.release,
            &scheme.family,
            &scheme.claimed_category,
            &scheme.public_key_bytes,
            &scheme.ciphertext_bytes,
            &scheme.shared_secret_bytes,
        ]);
    }
    table
}

fn row([name, release, family, category, public, ciphertext, secret]: [&dyn std::fmt::Display; 7]) -> String {
    format!("{name:20} {release:12} {family:18} {category:>8} {public:>11} {ciphertext:>11} {secret:>11}\n")
}
