//! Writes an embedded store as the first release did. That is also the quick way to a long log, since it migrates.

use std::fs;

use swoosh_registry::Hash;
use swoosh_registry::log::Entry;

use crate::daemon::Daemon;

/// Gives the store of a stopped daemon format 1, these entries and no invites. The main copies of its files stay.
pub(crate) fn rewrite_store(daemon: &Daemon, entries: &[Entry]) {
    for path in daemon.path("store").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            fs::remove_file(path).unwrap();
        } else if !path.ends_with("keys") && !path.ends_with("signatures") {
            fs::remove_dir_all(path).unwrap();
        }
    }
    fs::write(daemon.path("store/format"), "1\n").unwrap();
    let db = sled::open(daemon.path("store/sled")).unwrap();
    db.insert("c", "").unwrap();
    for (index, entry) in (0u64..).zip(entries) {
        db.insert([&b"e"[..], &index.to_be_bytes()].concat(), entry.to_bytes()).unwrap();
        if let Ok(file) = fs::read(daemon.path(format!("store/keys/{}", entry.fingerprint))) {
            db.insert([&b"k"[..], entry.fingerprint.as_bytes()].concat(), &Hash::of(&file).0).unwrap();
        }
    }
    db.flush().unwrap();
}
