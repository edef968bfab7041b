//! Noticing a file system that ignores modes, as FAT, exFAT and many network shares do.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Once, OnceLock};

/// The bits of a mode that give access to anyone but the owner.
const GROUP_AND_OTHERS: u32 = 0o077;

static WARN: OnceLock<fn(&str)> = OnceLock::new();

/// Sets the function that warns of the first private file that turns out open to others. It is for a program's `main`.
pub fn warn_of_exposed_secrets(warn: fn(&str)) {
    WARN.get_or_init(|| warn);
}

/// Whether a new `file` in `directory` is open to others although its `mode` said otherwise. If so, it warns.
pub(crate) fn check(file: &File, mode: u32, directory: &Path) -> io::Result<bool> {
    static WARNED: Once = Once::new();

    if mode & GROUP_AND_OTHERS != 0 {
        return Ok(false);
    }
    let found = file.metadata()?.mode() & 0o777;
    let is_exposed = found & GROUP_AND_OTHERS != 0;
    if is_exposed && let Some(warn) = WARN.get() {
        let directory = directory.display();
        WARNED.call_once(|| {
            warn(&format!(
                "the file system of {directory} cannot make a file private: a secret there gets mode {found:04o}, so \
                 other users may be able to read it"
            ));
        });
    }
    Ok(is_exposed)
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_a_private_file_that_came_out_open_is_exposed() {
        let file = tempfile::tempfile().unwrap();
        for (asked, found, is_exposed) in [(0o600, 0o755, true), (0o600, 0o700, false), (0o666, 0o777, false)] {
            file.set_permissions(Permissions::from_mode(found)).unwrap();
            assert_eq!(check(&file, asked, Path::new("stick")).unwrap(), is_exposed);
        }
    }
}
