//! Finding damage in the small files beside the store, which a backup must not pass on unnoticed.

use swoosh_registry::{Hash, Token};

use crate::error::{Error, Result};
use crate::home::{ADMIN_HASH, ADMIN_TOKEN, Home};
use crate::tls;

/// What is wrong with the settings, the certificate authority and the admin's token. It changes nothing.
///
/// A file that the operator may delete, to get a new one or to keep it elsewhere, is checked only if it is there.
pub(crate) fn damaged_settings(home: &Home) -> Vec<Error> {
    let authority = match home.config() {
        Ok(config) if config.certificate.is_some() => Ok(()),
        Ok(_) => tls::check_authority(home),
        Err(damage) => Err(damage),
    };
    let outcomes = [authority, parses::<Hash>(home, ADMIN_HASH), parses::<Token>(home, ADMIN_TOKEN)];
    outcomes.into_iter().filter_map(Result::err).collect()
}

fn parses<T: std::str::FromStr<Err: std::fmt::Display>>(home: &Home, name: &str) -> Result<()> {
    if home.path(name).exists() {
        home.read(name)?.trim().parse::<T>().map_err(|fault| Error::content(&home.path(name), fault))?;
    }
    Ok(())
}
