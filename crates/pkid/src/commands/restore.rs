//! `swoosh-pkid restore`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use swoosh_registry::log::{KeyState, Log, SigningKey};
use swoosh_registry::{Registry, Token};

use crate::error::{Error, Result, note};
use crate::home::{self, BACKED_UP, Home, LOG_KEY, PUBLIC, REGISTRY, SECRET};
use crate::saved::Saved;
use crate::store::{self, BlobName, Database, DatabaseOption};

const ENTRIES_PER_WRITE: usize = 4096;

/// Make a registry from a backup, in an empty directory and either store. Open invites are void afterwards
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  swoosh-pkid restore --dir registry --log latest.log registry.backup    With a member's `swoosh export-log`
  swoosh-pkid restore --dir registry --new-log registry.backup           Under a new identity
  swoosh-pkid restore --dir shared --database postgresql://swoosh@db.example.org/keys --log last.backup last.backup")]
pub(super) struct Restore {
    #[command(flatten)]
    home: Home,
    #[command(flatten)]
    database: DatabaseOption,
    /// The latest signed copy of the log, whose further entries are replayed: a client's export, or a backup that was
    /// made after the last write
    #[arg(long, value_name = "FILE", conflicts_with = "new_log")]
    log: Option<PathBuf>,
    /// Make a new log key, and so a new identity that every client must be given
    #[arg(long)]
    new_log: bool,
    /// The backup, or - for standard input
    archive: PathBuf,
}

impl Restore {
    pub(super) fn run(self) -> Result<()> {
        self.check_usage()?;
        let database = self.database.parse()?;
        let backup = Saved::open(&self.archive)?;
        let old_key = self.home.parse_log_key(backup.setting(LOG_KEY)?)?;
        backup.verify(old_key.verifying_key())?;
        let later = self.log.as_deref().map(|path| later_copy(path, &backup, &old_key)).transpose()?;
        database.as_ref().map(Database::check_vacant).transpose()?;

        home::make_directory(&self.home.path(""))?;
        let mut made_store = false;
        self.fill(backup, later, database.as_ref(), &mut made_store).inspect_err(|_| {
            // The failure that made this necessary is the one to report.
            self.home.clear();
            if let Some(database) = database.filter(|_| made_store) {
                let _ = database.clear();
            }
        })
    }

    fn check_usage(&self) -> Result<()> {
        let fault = if self.log.is_none() && !self.new_log {
            "a backup lacks every later revocation, and clients would refuse it as a rollback; give --log with a later \
             copy from `swoosh export-log`, or --new-log for a new identity"
        } else if !self.home.is_empty() {
            "the directory is not empty, and nothing is ever restored over a registry; choose another"
        } else if self.archive == Path::new("-") && self.log.as_ref() == Some(&self.archive) {
            "standard input can serve as one input only"
        } else {
            return Ok(());
        };
        Err(Error::Usage(fault.into()))
    }

    /// The log's key is written last. Without it no daemon starts, so a crash cannot leave half a log to be signed.
    fn fill(
        &self,
        mut backup: Saved,
        mut later: Option<Saved>,
        database: Option<&Database>,
        made_store: &mut bool,
    ) -> Result<()> {
        let home = &self.home;
        let seed =
            if self.new_log { Token::random()?.expose() } else { backup.setting(LOG_KEY)?.trim().to_owned().into() };
        let log_key = home.parse_log_key(&seed)?.verifying_key().clone();
        let old = Registry::from_bytes(backup.setting(REGISTRY)?.as_bytes())?;
        let registry = Registry::new(old.url(), old.ca(), log_key)?;
        for (&(name, mode), text) in BACKED_UP.iter().zip(&backup.settings).filter(|((name, _), _)| *name != LOG_KEY) {
            text.as_ref().map(|text| home.write(name, mode, text)).transpose()?;
        }
        home.write(REGISTRY, PUBLIC, &registry.to_toml())?;

        let store = store::create(home, registry.identity(), database)?;
        *made_store = true;
        let backed_up = backup.log.head().size;
        let log = std::mem::take(&mut later.as_mut().unwrap_or(&mut backup).log);
        for (entries, first) in log.entries().chunks(ENTRIES_PER_WRITE).zip((0..).step_by(ENTRIES_PER_WRITE)) {
            store.import(first, entries)?;
        }
        let mut held = HashSet::new();
        for saved in [Some(&mut backup), later.as_mut()].into_iter().flatten() {
            saved.each_file(&log, |blob| if held.insert(blob.name) { Ok(store.repair(blob)?) } else { Ok(()) })?;
        }
        home::write(&home.path(LOG_KEY), SECRET, false, &[&seed, "\n"])?;

        let size = log.head().size;
        note(format_args!(
            "restored {size} entries, {} of them later than the backup; open invites are void",
            size - backed_up
        ));
        report_lost_keys(&log, &held);
        if self.new_log {
            note(format_args!("the new identity is {}; give every member the new {REGISTRY}", registry.identity()));
            note("keys that were revoked after the backup are current again: revoke them once more");
        }
        Ok(())
    }
}

fn later_copy(path: &Path, backup: &Saved, key: &SigningKey) -> Result<Saved> {
    let later = Saved::open(path)?;
    later.verify(key.verifying_key())?;
    match (later.log.entries(), backup.log.entries()) {
        (entries, earlier) if entries.starts_with(earlier) => Ok(later),
        (entries, earlier) if earlier.starts_with(entries) => {
            Err(later.contradiction("its log is older than the backup's"))
        }
        _ => Err(later.contradiction("its log has forked from the backup's")),
    }
}

fn report_lost_keys(log: &Log, held: &HashSet<BlobName>) {
    for (id, key) in log.accounts(None).map(|(id, account)| (id, account.latest())) {
        if key.state == KeyState::Current && !held.contains(&BlobName::Key(key.fingerprint)) {
            note(format_args!("the key of {id} is in the log, but its file is lost; `swoosh register` puts it back"));
        }
    }
}
