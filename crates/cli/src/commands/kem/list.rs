//! `swoosh kem list`

use serde::Serialize;
use swoosh_kem::{Kind, Scheme};

use crate::error::Result;
use crate::input::Inputs;
use crate::output::Output;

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

#[derive(Serialize)]
pub(crate) struct Description {
    pub(crate) name: &'static str,
    release: &'static str,
    family: &'static str,
    claimed_category: u8,
    pub(crate) public_key_bytes: usize,
    pub(crate) ciphertext_bytes: usize,
    pub(crate) secret_key_bytes: usize,
    shared_secret_bytes: usize,
}

impl From<Scheme> for Description {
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
        let mut stdout = Output::stdout(&Inputs::none())?;
        let schemes: Vec<_> = Scheme::ALL.iter().copied().map(Description::from).collect();
        if self.json {
            return stdout.write_json(&schemes);
        }
        let mut table =
            row([&"name", &"release", &"rests on", &"category", &"public key", &"ciphertext", &"shared key"]);
        for it in &schemes {
            let (public, ciphertext, secret) = (&it.public_key_bytes, &it.ciphertext_bytes, &it.shared_secret_bytes);
            table += &row([&it.name, &it.release, &it.family, &it.claimed_category, public, ciphertext, secret]);
        }
        stdout.write(table + FOOTNOTE)
    }
}

fn row([name, release, family, category, public, ciphertext, secret]: [&dyn std::fmt::Display; 7]) -> String {
    format!("{name:20} {release:12} {family:18} {category:>8} {public:>11} {ciphertext:>11} {secret:>11}\n")
}
