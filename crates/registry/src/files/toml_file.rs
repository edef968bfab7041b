//! The TOML that a registry file and an invite share.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swoosh_base::text::{self, Position};
use swoosh_core::Id;

use super::parse::parse_versioned;
use super::pasted::{PastedText, SyntaxError};
use crate::log::VerifyingKey;
use crate::{Error, Token};

/// The version of both files.
pub(super) const VERSION: u64 = 1;

/// The fields of both files. Only an invite has `id` and `token`.
///
/// The long values come last, so that a cut-off paste never parses.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TomlFile {
    pub(super) version: u64,
    pub(super) id: Option<Id>,
    pub(super) token: Option<Token>,
    pub(super) url: String,
    pub(super) ca: String,
    pub(super) log_key: VerifyingKey,
}

impl TomlFile {
    /// Reads either file. `name` is what messages call the one that is expected.
    pub(super) fn from_bytes(bytes: &[u8], name: &str) -> Result<Self, Error> {
        parse_versioned(bytes, name, VERSION, parse_toml_or_paste)
    }

    pub(super) fn to_toml(&self) -> String {
        toml::to_string(self).expect("a flat table of strings")
    }
}

/// Parses `text` as TOML or, failing that, as TOML that was encoded in base64 or mangled by mail or chat.
fn parse_toml_or_paste(text: &str) -> Result<Value, String> {
    let toml_error = match toml::from_str(text) {
        Ok(document) => return Ok(document),
        // The error's `Display` would quote the line, and with it perhaps the token.
        Err(error) => SyntaxError { position: Position::of_span(text, error.span()), cause: error.message().into() },
    };
    let pasted = PastedText::new(text);
    if let Some(decoded) = pasted.decode_base64()
        && !decoded.is_empty()
    {
        // Each round leaves three quarters of the text, so the recursion ends.
        return parse_toml_or_paste(&text::decode(&decoded)).map_err(|why| format!("read as base64, {why}"));
    }
    match pasted.fields() {
        Some(Ok(document)) => Ok(document),
        // The reader that got further has understood more of the text.
        Some(Err(paste_error)) if paste_error.position >= toml_error.position => Err(paste_error.to_string()),
        Some(Err(_)) => Err(toml_error.to_string()),
        None => Err(format!("{toml_error}, and `version = 1` is nowhere in it")),
    }
}
