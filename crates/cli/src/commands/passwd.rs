//! `swoosh passwd`

use std::fs::{self, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::PathBuf;

use swoosh_core::SecretKey;
use swoosh_os::StagedFile;
use zeroize::Zeroizing;

use super::KeyOption;
use crate::error::{Error, Result, note, warn};
use crate::input::{self, Inputs, LockedKey};
use crate::output::Access;
use crate::passphrase::{NEW_FILE_OPTION, Source};

const EXAMPLES: &str = "\
Examples:
  swoosh passwd --key alice.key                                  add or change the passphrase, on the terminal
  swoosh passwd --key alice.key --new-passphrase-file new.txt    add one from a script
  swoosh passwd --key alice.key --remove                         store the key in the clear again";

const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;

/// Add, change or remove the passphrase of a secret key file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("path", |key| key.help("Your secret key file, which is replaced")))]
pub(crate) struct Passwd {
    #[command(flatten)]
    key: KeyOption,

    /// Take the new passphrase from the first line of this file, not from the terminal
    #[arg(long, value_name = "FILE")]
    new_passphrase_file: Option<PathBuf>,

    /// Leave the key without a passphrase
    #[arg(long, conflicts_with = "new_passphrase_file")]
    remove: bool,
}

impl Passwd {
    pub(super) fn run(self) -> Result<()> {
        let (path, new_file) = (&self.key.path, self.new_passphrase_file.as_deref());
        let name = input::name(path);
        Inputs::declare(self.key.paths().chain(new_file))?;
        // The old passphrase may serve again, but the key's own first line must not.
        Inputs::declare([path])?.and_unparsed(new_file)?;
        let (key, pem_blocks) = input::locked_key_and_blocks(path)?;
        let Some(old) = fs::metadata(path).ok().filter(|old| old.is_file() && !input::is_stdin(path)) else {
            return Err(Error::NotReplaceable { name, why: "is not a regular file" });
        };
        if pem_blocks > 1 {
            return Err(Error::NotReplaceable { name, why: "holds further PEM blocks, which would be lost" });
        }
        if self.remove && matches!(key, LockedKey::Plain(_)) {
            note(&format!("{name} has no passphrase"));
            return Ok(());
        }

        let secret = self.key.unlock.open(path, key)?;
        let passphrase = (!self.remove).then(|| Source::new(NEW_FILE_OPTION, new_file).fresh(&name)).transpose()?;
        let file = encode(&secret, passphrase.as_deref(), pem_blocks == 1)?;
        self.replace(&old, &file).map_err(|cause| Error::write(path, cause))?;
        note(&format!("{name} now has {} passphrase", if self.remove { "no" } else { "the new" }));
        if old.nlink() > 1 {
            warn(&format!("the other hard links of {name} still lead to the old file"));
        }
        Ok(())
    }

    /// Keeps the owner and the mode, but gives nobody access who had none, and the world no key in the clear.
    fn replace(&self, old: &Metadata, bytes: &[u8]) -> io::Result<()> {
        let staged = StagedFile::new(&self.key.path, Access::Secret as u32, true)?;
        let mut file = staged.file();
        file.write_all(bytes)?;
        if staged.is_exposed() {
            // This file system has no modes or owners to keep.
            return staged.commit();
        }
        let mut mode = old.mode() & 0o777 & !if self.remove { OTHERS } else { 0 };
        if fchown(file, None, Some(old.gid())).is_err() {
            warn("the file's group cannot be kept, and loses its access");
            mode &= !GROUP;
        }
        file.set_permissions(Permissions::from_mode(mode))?;
        if fchown(file, Some(old.uid()), None).is_err() {
            warn("the file's owner cannot be kept, so it is yours now");
        }
        staged.commit()
    }
}

/// A secret key's file, sealed if there is a passphrase.
pub(super) fn encode(key: &SecretKey, passphrase: Option<&String>, armor: bool) -> Result<Zeroizing<Vec<u8>>> {
    let sealed = passphrase.map(|passphrase| key.seal(passphrase)).transpose();
    Ok(match (sealed.map_err(|cause| Error::about("cannot seal the key", cause))?, armor) {
        (Some(sealed), true) => sealed.to_pem().into_bytes().into(),
        (Some(sealed), false) => sealed.to_cbor().into(),
        (None, true) => key.to_pem().as_bytes().to_vec().into(),
        (None, false) => key.to_cbor(),
    })
}
