//! The lock that lets one client at a time talk to a registry about its log, and the time when that last succeeded.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::MutexGuard;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::unusable;
use crate::Error;

/// Released on drop, or by the system if the process dies.
///
/// The time stands in the lock file and is never synced, so that an unchanged log costs no wait for the disk. Losing it
/// makes the copy look older, which is safe.
pub(in crate::client) struct Lock<'a> {
    file: Option<File>,
    confirmed: MutexGuard<'a, Option<SystemTime>>,
}

impl<'a> Lock<'a> {
    /// `confirmed` keeps out other threads, and the file at `path` other processes.
    pub(super) fn acquire(
        path: Option<&Path>,
        mut confirmed: MutexGuard<'a, Option<SystemTime>>,
    ) -> Result<Self, Error> {
        let file = path.map(open).transpose().map_err(unusable)?;
        if let Some(file) = &file {
            file.lock().map_err(unusable)?;
            *confirmed = read_time(file);
        }
        Ok(Self { file, confirmed })
    }

    /// Records that the saved log is the registry's, as of now.
    pub(in crate::client) fn confirm(&mut self) -> Result<(), Error> {
        let now = SystemTime::now();
        *self.confirmed = Some(now);
        let Some(file) = &mut self.file else { return Ok(()) };
        let milliseconds = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        file.rewind().and_then(|()| file.write_all(format!("{milliseconds:020}\n").as_bytes())).map_err(unusable)
    }

    /// The time since the last confirmation. One in the future counts as none.
    pub(in crate::client) fn age(&self) -> Option<Duration> {
        self.confirmed.and_then(|confirmed| confirmed.elapsed().ok())
    }
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

pub(super) fn read_time(file: &File) -> Option<SystemTime> {
    let text = io::read_to_string(file.take(20)).ok()?;
    UNIX_EPOCH.checked_add(Duration::from_millis(text.parse().ok()?))
}
