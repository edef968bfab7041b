//! Where swoosh keeps things between runs, by the XDG Base Directory Specification.
//!
//! Only the environment is asked. A process that was given no `HOME` gets no directory from the password file.

use std::path::PathBuf;

use crate::variable;

/// The registry file that `register` saves.
pub(crate) fn saved_registry() -> Option<PathBuf> {
    Some(directory("XDG_CONFIG_HOME", ".config")?.join("registry.toml"))
}

/// The directory of the client's state.
pub(crate) fn state() -> Option<PathBuf> {
    directory("XDG_STATE_HOME", ".local/state")
}

fn directory(name: &str, under_home: &str) -> Option<PathBuf> {
    // The specification calls a relative path invalid.
    let base = variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(base.or_else(|| Some(PathBuf::from(variable("HOME")?).join(under_home)))?.join("swoosh"))
}
