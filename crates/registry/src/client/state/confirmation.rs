//! When a registry last confirmed the copy of its log.
//!
//! That stands in a small file which is never synced, so that an unchanged log costs no wait for the disk. Losing it
//! only keeps the copy from being used in an outage.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::Hash;

/// How far the clock may have been set back since a confirmation. The copy's age is wrong by as much.
const CLOCK_TOLERANCE: Duration = Duration::from_mins(15);

/// The digits of each number in the file.
const WIDTH: usize = 20;
/// The length of the file: two numbers, a checksum of eight digits, and a blank or a newline after each.
const FILE_LEN: u64 = 2 * WIDTH as u64 + 8 + 3;

/// A record that the registry's log had `size` entries at `time`, or later.
#[derive(Clone, Copy)]
pub(in crate::client) struct Confirmation {
    pub(in crate::client) time: SystemTime,
    pub(in crate::client) size: u64,
}

impl Confirmation {
    /// Returns the time since then, unless the clock is far behind it.
    pub(in crate::client) fn age(self) -> Option<Duration> {
        match self.time.elapsed() {
            Ok(age) => Some(age),
            Err(ahead) => (ahead.duration() <= CLOCK_TOLERANCE).then_some(Duration::ZERO),
        }
    }

    /// Reads the file. It returns `None` for one that is missing, empty or damaged.
    pub(super) fn read(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let text = io::read_to_string(file.take(FILE_LEN)).ok()?;
        let milliseconds = text.get(..WIDTH)?.parse().ok()?;
        let time = UNIX_EPOCH.checked_add(Duration::from_millis(milliseconds))?;
        // The first release wrote the time alone.
        if &text[WIDTH..] == "\n" {
            return Some(Self { time, size: 0 });
        }
        let size = text.split(' ').nth(1)?.parse().ok()?;
        let confirmation = Self { time, size };
        // Writing the line again checks its checksum.
        (confirmation.to_line() == text).then_some(confirmation)
    }

    /// Overwrites the file in place, in one call, so that a reader never finds it empty.
    pub(super) fn write(self, path: &Path) -> io::Result<()> {
        open(path)?.write_all_at(self.to_line().as_bytes(), 0)
    }

    fn to_line(self) -> String {
        let milliseconds = self.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let numbers = format!("{milliseconds:0WIDTH$} {:0WIDTH$}", self.size);
        format!("{numbers} {:08x}\n", crc32fast::hash(numbers.as_bytes()))
    }
}

/// Returns the path of one registry's file. It has its name from the first release, which also locks it.
pub(super) fn path(directory: &Path, identity: Hash) -> PathBuf {
    directory.join(format!("{identity}.lock"))
}

/// Opens the file for writing, or makes it.
pub(super) fn open(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}
