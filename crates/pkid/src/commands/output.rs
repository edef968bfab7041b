//! Which existing files a command's `--output` may replace.

use std::fs::File;
use std::path::Path;

use swoosh_os::{Destination, SECRET_MODE};

use crate::error::{Error, Result};

/// Finds where a secret is to go, and checks that it can be written there.
///
/// An existing file may be replaced only if it is empty, or if `is_of_kind` finds it to be an older `kind`, such as
/// "a backup".
pub(super) fn find_destination(path: &Path, kind: &str, is_of_kind: impl Fn(&Path) -> bool) -> Result<Destination> {
    let destination = Destination::find(path)?;
    let has_content = !destination.is_stream() && destination.existing().is_some_and(|file| file.len() > 0);
    if has_content && !is_of_kind(path) {
        // A file that cannot be read may well be of that kind, so that error comes first.
        File::open(path).map_err(Error::io("read", path))?;
        return Err(Error::Usage(format!("{} exists and is not {kind}; choose another", path.display())));
    }
    destination.check_writable(SECRET_MODE)?;
    Ok(destination)
}
