//! The daemon's own parsers, for the fuzz targets.

use crate::config::Config;
use crate::store::Database;

/// Checks that `text` is a valid `pkid.toml`.
pub fn check_config(text: &str) -> Result<(), String> {
    Config::parse(text).map(drop)
}

/// Returns the URL that `init` would write to `database.url` for this `--database`.
pub fn saved_database_url(url: &str) -> Result<String, String> {
    Database::parse(url).map(|database| database.expose_url().into())
}
