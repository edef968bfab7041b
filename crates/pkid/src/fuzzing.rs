//! The daemon's own parsers, for the fuzz targets.

use crate::config::Config;
use crate::store::Database;

/// Whether `text` is a valid `pkid.toml`.
pub fn check_config(text: &str) -> Result<(), String> {
    Config::parse(text).map(drop)
}

/// What `init` would save for this `--database`.
pub fn saved_database_url(url: &str) -> Result<String, String> {
    Database::parse(url).map(|database| database.expose_url().into())
}
