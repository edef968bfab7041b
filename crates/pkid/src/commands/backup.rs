//! `swoosh-pkid backup` and `check`, which read the same things.

use std::fs::File;
use std::io::{BufWriter, IsTerminal, Read};
use std::path::{Path, PathBuf};

use swoosh_registry::Hash;
use swoosh_registry::archive::{Kind, MAGIC, Writer};
use zeroize::Zeroizing;

use crate::contents::Contents;
use crate::destination::Destination;
use crate::error::{Error, Result, note};
use crate::home::{BACKED_UP, Home};
use crate::store::BlobName;

/// Write one consistent archive of a registry, running or not. It holds the log's secret key
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  swoosh-pkid backup --dir registry -o registry.backup
  swoosh-pkid backup --dir registry -o - | swoosh encrypt --key host.key --peer admin.pub -o registry.swoosh")]
pub(super) struct Backup {
    #[command(flatten)]
    home: Home,
    /// Where to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

/// Verify a registry, running or not: its log, every key against its fingerprint, and every proof
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  swoosh-pkid check --dir registry    The exit status is 3 if a file is damaged, or a key is missing or too new")]
pub(super) struct Check {
    #[command(flatten)]
    home: Home,
}

impl Backup {
    pub(super) fn run(self) -> Result<()> {
        let destination = Destination::check(self.output, "a backup", is_archive)?;
        let (contents, failed) = (Contents::open(&self.home)?, destination.failed());
        let checkpoint = self.home.log_key()?.sign(contents.log.head(), Hash::default())?;
        let findings = destination.write(|mut file| {
            if file.is_terminal() {
                return Err(Error::Usage("a backup will not be written to a terminal; use a pipe or a file".into()));
            }
            let mut archive = Writer::new(BufWriter::new(&mut file)).map_err(&failed)?;
            for (name, _) in BACKED_UP.iter().filter(|(name, _)| self.home.path(name).exists()) {
                let record = Zeroizing::new([name, "\0", self.home.read(name)?.as_str()].concat());
                archive.add(Kind::Setting, record.as_bytes()).map_err(&failed)?;
            }
            archive.add(Kind::Checkpoint, &serde_json::to_vec(&checkpoint).expect("plain JSON")).map_err(&failed)?;
            for entry in contents.log.entries() {
                archive.add(Kind::Entry, &entry.to_bytes()).map_err(&failed)?;
            }
            let findings = contents.each_file(|blob| {
                let kind = if matches!(blob.name, BlobName::Key(_)) { Kind::Key } else { Kind::Signature };
                archive.add(kind, &blob.bytes).map_err(&failed)
            })?;
            archive.finish().map(|()| findings).map_err(&failed)
        })?;
        note(format_args!("backed up {} entries", contents.log.head().size));
        note("the archive holds the log's secret key, the CA's key and the admin's token; keep it secret");
        if findings.newer_keys > 0 {
            note("it also holds the keys that could not be verified, and only a newer release can restore it");
        }
        verdict(findings.faults)
    }
}

impl Check {
    pub(super) fn run(self) -> Result<()> {
        let contents = Contents::open(&self.home)?;
        let findings = contents.each_file(|_| Ok(()))?;
        let head = contents.log.head();
        note(format_args!("the log's {} entries keep its rules, and its root is {}", head.size, head.root));
        note(format_args!("{} files are sound", findings.sound));
        verdict(findings.faults)?;
        if findings.newer_keys == 0 { Ok(()) } else { Err(Error::NewerKeys(findings.newer_keys)) }
    }
}

fn verdict(faults: usize) -> Result<()> {
    if faults == 0 { Ok(()) } else { Err(Error::Faults(faults)) }
}

fn is_archive(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC
}
