//! `swoosh-pkid backup` and `check`, which read the same things.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read};
use std::path::{Path, PathBuf};

use swoosh_registry::Hash;
use swoosh_registry::archive::{Kind, MAGIC, Writer};
use swoosh_registry::log::{Checkpoint, Log, SigningKey};
use zeroize::Zeroizing;

use crate::contents::{Contents, Findings};
use crate::destination::Destination;
use crate::error::{Error, Result, note};
use crate::home::{BACKED_UP, Home, LOG_KEY, REGISTRY, SECRET};
use crate::saved::Saved;
use crate::settings_check::damaged_settings;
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
    /// Replace an older backup even if it has entries or files that this one lacks, or cannot be read
    #[arg(long)]
    force: bool,
}

/// Verify a registry, running or not: its log, every key against its fingerprint, and every proof. It changes nothing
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
        let destination = Destination::check(self.output.clone(), "a backup", is_archive)?;
        let log_key = checked_log_key(&self.home)?;
        let contents = Contents::open(&self.home)?;
        let mut older = match &destination {
            Destination::File(path) if !self.force && is_archive(path) => {
                Some(outgrown_backup(path, &contents.log, &log_key).inspect_err(|_| explain_refusal(path))?)
            }
            _ => None,
        };
        let damaged_settings = report_damaged_settings(&self.home);
        if let Some(older) = older.as_ref().filter(|_| damaged_settings > 0) {
            explain_refusal(&self.output);
            return Err(older.fault("it may hold the last sound copy of a file that is damaged now"));
        }
        let checkpoint = log_key.sign(contents.log.head(), Hash::default())?;
        let findings = destination.write(|file| {
            if file.is_terminal() {
                return Err(Error::Usage("a backup will not be written to a terminal; use a pipe or a file".into()));
            }
            let findings = self.write_archive(file, &log_key, &checkpoint, &contents, destination.failed())?;
            if let Some(older) = &mut older {
                check_no_file_is_lost(older, &findings).inspect_err(|_| explain_refusal(&self.output))?;
            }
            Ok(findings)
        })?;

        note(format_args!("backed up {} entries", contents.log.head().size));
        let secrets = BACKED_UP.iter().filter(|(name, mode)| *mode == SECRET && self.home.path(name).exists());
        let secrets: Vec<_> = secrets.map(|(name, _)| *name).collect();
        note(format_args!("the archive holds the log's secret key, so keep it secret; it has {}", secrets.join(", ")));
        if findings.newer_keys > 0 {
            note("it also holds the keys that could not be verified, and only a newer release can restore it");
        }
        if findings.flaws > 0 {
            note(Error::Flaws(findings.flaws));
        }
        verdict(findings.faults)?;
        settings_verdict(damaged_settings)
    }

    fn write_archive(
        &self,
        file: &File,
        log_key: &SigningKey,
        checkpoint: &Checkpoint,
        contents: &Contents,
        failed: impl Fn(io::Error) -> Error,
    ) -> Result<Findings> {
        let mut archive = Writer::new(BufWriter::new(file)).map_err(&failed)?;
        for (name, _) in BACKED_UP {
            let text = if name == REGISTRY && self.home.registry().is_err() {
                Zeroizing::new(self.home.registry_from_settings(log_key.verifying_key())?.to_toml())
            } else if self.home.path(name).exists() {
                self.home.read(name)?
            } else {
                continue;
            };
            let record = Zeroizing::new([name, "\0", text.as_str()].concat());
            archive.add(Kind::Setting, record.as_bytes()).map_err(&failed)?;
        }
        archive.add(Kind::Checkpoint, &serde_json::to_vec(checkpoint).expect("plain JSON")).map_err(&failed)?;
        for entry in contents.log.entries() {
            archive.add(Kind::Entry, &entry.to_bytes()).map_err(&failed)?;
        }
        let findings = contents.each_file(|blob| {
            let kind = if matches!(blob.name, BlobName::Key(_)) { Kind::Key } else { Kind::Signature };
            archive.add(kind, &blob.bytes).map_err(&failed)
        })?;
        archive.finish().map_err(&failed)?;
        Ok(findings)
    }
}

impl Check {
    pub(super) fn run(self) -> Result<()> {
        checked_log_key(&self.home)?;
        let contents = Contents::open(&self.home)?;
        let damaged_settings = report_damaged_settings(&self.home);
        let findings = contents.each_file(|_| Ok(()))?;
        let head = contents.log.head();
        note(format_args!("the log's {} entries keep its rules, and its root is {}", head.size, head.root));
        note(format_args!("{} files are sound", findings.sound));
        if findings.without_spare > 0 {
            let count = findings.without_spare;
            note(format_args!("{count} have no spare copy; the daemon makes those after it starts, if there is room"));
        }
        verdict(findings.faults)?;
        settings_verdict(damaged_settings)?;
        if findings.flaws > 0 {
            return Err(Error::Flaws(findings.flaws));
        }
        if findings.newer_keys > 0 {
            return Err(Error::NewerKeys(findings.newer_keys));
        }
        match contents.into_unchecked() {
            Some(cause) => {
                note("the log's second copy, in store/sled, was not checked");
                Err(cause.into())
            }
            None => Ok(()),
        }
    }
}

/// The log's key, unless it differs from the published one. Any 32 bytes are a key, so only that shows damage.
fn checked_log_key(home: &Home) -> Result<SigningKey> {
    let log_key = home.log_key()?;
    match home.registry() {
        Ok(registry) if registry.log_key() != log_key.verifying_key() => {
            let fault = format!("this is not the key that {REGISTRY} names, so one of the two is damaged or misplaced");
            return Err(Error::content(&home.path(LOG_KEY), fault));
        }
        Ok(_) => {}
        Err(fault) => note(format_args!("{fault}; the daemon makes it again at its next start")),
    }
    Ok(log_key)
}

/// Names each damaged file beside the store, and counts them.
fn report_damaged_settings(home: &Home) -> usize {
    let damaged = damaged_settings(home);
    damaged.iter().for_each(note);
    damaged.len()
}

fn settings_verdict(damaged: usize) -> Result<()> {
    if damaged == 0 { Ok(()) } else { Err(Error::DamagedSettings(damaged)) }
}

/// Opens the backup that is about to be replaced, and checks that `log` begins with its log.
fn outgrown_backup(path: &Path, log: &Log, log_key: &SigningKey) -> Result<Saved> {
    let mut older = Saved::open(path)?;
    older.verify(log_key.verifying_key())?;
    let saved = older.log.entries();
    let stored = log.entries();
    if stored.starts_with(saved) {
        Ok(older)
    } else if saved.starts_with(stored) {
        Err(older.contradiction(format!("its log has {} entries, and the store only {}", saved.len(), stored.len())))
    } else {
        Err(older.contradiction("its log has forked from the store's"))
    }
}

/// The backup that is about to be replaced may hold the last copy of a file.
fn check_no_file_is_lost(older: &mut Saved, findings: &Findings) -> Result<()> {
    if findings.left_out.is_empty() {
        return Ok(());
    }
    match older.find_file(&findings.left_out)? {
        Some(name) => Err(older.fault(format_args!("it holds {name}, which the store has lost"))),
        None => Ok(()),
    }
}

fn explain_refusal(path: &Path) {
    note(format_args!("{} is kept as it is; back up to another file, or replace it with --force", path.display()));
}

fn verdict(faults: usize) -> Result<()> {
    if faults == 0 { Ok(()) } else { Err(Error::Faults(faults)) }
}

fn is_archive(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC
}
