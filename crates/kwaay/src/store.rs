//! Prekeys on disk: one file each, which is destroyed before its secret is put to use.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use subtle::ConstantTimeEq;
use swoosh_base::container::{Format, Item, open};
use swoosh_base::{Wiped, scrubbing_stack};
use swoosh_core::{MAX_FILE_LEN, Malformed};
use swoosh_os::{STAGED_PREFIX, StagedFile, create_private_directory, read_bounded, sync_directory};
use zeroize::Zeroizing;

use crate::hash::hash;
use crate::messages::{Role, read_prekey, write_around_prekey};
use crate::protocol::{Coins, offer_of};
use crate::{CheckedHello, Error, Identity, OfferId, Prekey, SessionKey};

const PREKEY: Format = Format { type_name: "swoosh-session-prekey", pem_label: "SWOOSH SESSION PREKEY", version: 1 };

const SUFFIX: &str = ".prekey";

/// A directory of prekeys, which any number of processes may share.
///
/// Keep it out of backups and snapshots. A copy of a prekey undoes the forward secrecy of its sessions, and lets it be
/// used twice.
#[derive(Clone, Debug)]
pub struct PrekeyStore {
    directory: PathBuf,
}

impl PrekeyStore {
    /// Names a store, and touches nothing yet. The directory is made, with mode 0700, when the first prekey is kept.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into() }
    }

    /// Moves `prekey` to disk, durably. Publish its offer only afterwards.
    pub fn keep(&self, prekey: Prekey) -> Result<(), Error> {
        let path = self.path(prekey.offer());
        let write = || {
            create_private_directory(&self.directory)?;
            let staged = StagedFile::new(&path, 0o600, false)?;
            staged.file().write_all(&encode(&prekey))?;
            staged.commit()
        };
        write().map_err(|cause| Error::Store { path: self.directory.clone(), cause })
    }

    /// Destroys the prekey that the batch names on disk, durably, and then runs [`Prekey::accept`] with it.
    ///
    /// The prekey stays only if the batch is refused on public grounds: it is empty, mixes offers, has two hellos from
    /// one sender or one from the receiver's id, or the offer is not `own`'s.
    pub fn accept(&self, own: &Identity<'_>, batch: &[CheckedHello]) -> Result<Vec<Option<SessionKey>>, Error> {
        let offer = offer_of(batch)?;
        let locked = LockedFile::lock(self.path(offer))?;
        let prekey =
            decode(&locked.content).map_err(|cause| Error::StoredPrekey { path: locked.path.clone(), cause })?;
        prekey.check_batch(own, batch)?;
        locked.destroy()?;
        prekey.accept(own, batch)
    }

    /// Destroys the prekey of `offer` unused, so that no hello for it can ever be opened.
    pub fn withdraw(&self, offer: OfferId) -> Result<(), Error> {
        LockedFile::lock(self.path(offer))?.destroy()
    }

    /// Destroys every prekey, and whatever a crash left of one. Returns how many there were.
    pub fn withdraw_all(&self) -> Result<usize, Error> {
        let failed = |cause| Error::Store { path: self.directory.clone(), cause };
        let entries = match fs::read_dir(&self.directory) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(0),
            entries => entries.map_err(failed)?,
        };
        let mut count = 0;
        for entry in entries {
            let entry = entry.map_err(failed)?;
            let name = entry.file_name();
            let is_prekey = name.as_bytes().ends_with(SUFFIX.as_bytes());
            let is_left_by_crash = name.as_bytes().starts_with(STAGED_PREFIX.as_bytes());
            if !is_prekey && !is_left_by_crash {
                continue;
            }
            match LockedFile::lock(entry.path()) {
                Ok(file) => {
                    file.destroy()?;
                    count += 1;
                }
                Err(Error::Spent) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(count)
    }

    fn path(&self, offer: OfferId) -> PathBuf {
        self.directory.join(format!("{offer}{SUFFIX}"))
    }
}

/// A prekey's file, under an exclusive lock until this is dropped.
struct LockedFile {
    path: PathBuf,
    file: File,
    content: Zeroizing<Vec<u8>>,
}

impl LockedFile {
    /// Waits for the lock and reads the file. One that is missing or holds only zeros is [`Error::Spent`].
    fn lock(path: PathBuf) -> Result<Self, Error> {
        let opened = File::options().read(true).write(true).open(&path).and_then(|file| {
            file.lock()?;
            Ok((read_bounded(file.try_clone()?, MAX_FILE_LEN)?, file))
        });
        match opened {
            // Whoever had the lock before has destroyed it, and may have crashed before removing it.
            Ok((content, _)) if content.iter().all(|&byte| byte == 0) => {
                remove_spent(&path);
                Err(Error::Spent)
            }
            Ok((content, file)) => Ok(Self { path, file, content }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(Error::Spent),
            Err(cause) => Err(Error::Store { path, cause }),
        }
    }

    /// Overwrites the file with zeros, durably, and removes it.
    ///
    /// The zeros reach hard links and waiting processes, and, where a file system writes in place, the disk.
    fn destroy(self) -> Result<(), Error> {
        let overwritten = self.file.write_all_at(&vec![0; self.content.len()], 0).and_then(|()| self.file.sync_all());
        overwritten.map_err(|cause| Error::Store { path: self.path.clone(), cause })?;
        remove_spent(&self.path);
        Ok(())
    }
}

/// Removes a file that holds only zeros, if it can.
///
/// A file of zeros is spent whether or not it goes, so a failure here must not cost the batch its keys.
fn remove_spent(path: &Path) {
    let _ = fs::remove_file(path).and_then(|()| sync_parent(path));
}

fn sync_parent(path: &Path) -> io::Result<()> {
    sync_directory(std::path::absolute(path)?.parent().unwrap_or(path))
}

/// Encodes a prekey's file, which holds its seeds in the clear.
fn encode(prekey: &Prekey) -> Zeroizing<Vec<u8>> {
    let check = checksum(prekey);
    let owner = [("fingerprint", Item::Bytes(prekey.owner.as_bytes()))];
    let secret = [
        ("split-seed", Item::Bytes(&prekey.coins.split)),
        ("kem-seed", Item::Bytes(&prekey.coins.kem)),
        ("check", Item::Bytes(&check)),
    ];
    Zeroizing::new(write_around_prekey(PREKEY, &owner, &prekey.public, &secret))
}

/// Decodes a prekey's file, and checks its checksum.
pub(crate) fn decode(bytes: &[u8]) -> Result<Prekey, Malformed> {
    scrubbing_stack(|| {
        let (_, mut fields) = open(bytes, &[PREKEY])?;
        let owner = fields.array("fingerprint")?.into();
        let public = read_prekey(&mut fields, Role::Receiver)?;
        let split = Wiped::copy_of(&fields.array::<32>("split-seed")?);
        let kem = Wiped::copy_of(&fields.array::<64>("kem-seed")?);
        let prekey = Prekey { owner, public, coins: Coins { split, kem } };
        let check = fields.array::<16>("check")?;
        fields.finish()?;
        if checksum(&prekey).ct_eq(&check).into() { Ok(prekey) } else { Err(Malformed::Damaged) }
    })
}

/// Computes the field `check`, which shows damage to a prekey's file.
///
/// Damage to the KEM seed or the signature would otherwise give a wrong key and no error.
fn checksum(Prekey { owner, public, coins }: &Prekey) -> [u8; 16] {
    scrubbing_stack(|| {
        hash("kwaay prekey check", &[owner.as_bytes(), &public.keys(), &public.signature, &coins.split, &coins.kem])
    })
}
