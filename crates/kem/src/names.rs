//! Finding a scheme by the name that a person typed, and refusing those that are unsafe.

use std::str::FromStr;

use swoosh_base::text::excerpt;

use crate::{Error, Scheme};

/// A family of schemes that people may ask for, and that is not offered.
struct UnsafeFamily {
    /// How the names of its schemes start, once they are [normalised](normalise).
    prefixes: &'static [&'static str],
    name: &'static str,
    reason: &'static str,
}

const UNSAFE_FAMILIES: [UnsafeFamily; 2] = [
    UnsafeFamily {
        prefixes: &["sidh", "sike"],
        name: "SIDH (SIKE)",
        reason: "it was broken in 2022, and its keys can be recovered on a laptop",
    },
    UnsafeFamily {
        prefixes: &["classicmceliece", "mceliece"],
        name: "Classic McEliece",
        reason: "estimates for recovering its keys are below NIST category 1 (ePrint 2026/1630 and 2026/1984)",
    },
];

impl FromStr for Scheme {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let wanted = normalise(name);
        for family in UNSAFE_FAMILIES {
            if family.prefixes.iter().any(|prefix| wanted.starts_with(prefix)) {
                return Err(Error::UnsafeScheme { name: family.name, reason: family.reason });
            }
        }
        let found = Self::ALL.iter().find(|scheme| normalise(scheme.name()) == wanted);
        found.copied().ok_or_else(|| Error::UnknownScheme(excerpt(name)))
    }
}

/// Returns `name` in lower case, without hyphens, underscores and blanks.
fn normalise(name: &str) -> String {
    name.replace(['-', '_', ' '], "").to_ascii_lowercase()
}
