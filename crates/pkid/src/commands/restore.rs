//! `swoosh-pkid restore`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use swoosh_os::{Unfinished, UnfinishedDirectory, uninterrupted};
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
        let database = self.database.parse()?.map(Arc::new);
        let mut backup = Saved::open(&self.archive)?;
        let old_key = self.home.parse_log_key(backup.setting(LOG_KEY)?);
        let old_key = old_key.map_err(|_| backup.fault(format_args!("its {LOG_KEY} is damaged")))?;
        backup.verify(old_key.verifying_key())?;
        let later = self.log.as_deref().map(|path| later_copy(path, &backup, &old_key)).transpose()?;
        if let Some(database) = &database {
            database.check_vacant()?;
        }
        self.fill(backup, later, database)
    }

    fn check_usage(&self) -> Result<()> {
        let fault = if self.log.is_none() && !self.new_log {
            "a backup lacks whatever was logged after it, and clients that have seen more would refuse it as a rollback; \
             give --log with the latest copy, as from `swoosh export-log`, or --new-log for a new identity"
        } else if !self.home.is_empty() {
            "the directory is not empty, and nothing is ever restored over a registry; choose another"
        } else if self.archive == Path::new("-") && self.log.as_ref() == Some(&self.archive) {
            "standard input can serve as one input only"
        } else {
            return Ok(());
        };
        Err(Error::Usage(fault.into()))
    }

    /// Makes the registry. A failure or a signal takes all of it back.
    ///
    /// The log's key is written last. Without it no daemon starts, so a crash cannot leave half a log to be signed.
    fn fill(&self, mut backup: Saved, mut later: Option<Saved>, database: Option<Arc<Database>>) -> Result<()> {
        let home = &self.home;
        let seed =
            if self.new_log { Token::random()?.expose() } else { backup.setting(LOG_KEY)?.trim().to_owned().into() };
        let log_key = home.parse_log_key(&seed)?.verifying_key().clone();
        let old = Registry::from_bytes(backup.setting(REGISTRY)?.as_bytes());
        let old = old.map_err(|fault| backup.fault(format_args!("its {REGISTRY} cannot be read: {fault}")))?;
        let registry = Registry::new(old.url(), old.ca(), log_key)?;

        let directory = UnfinishedDirectory::create(&home.path("")).map_err(Error::io("create", &home.path("")))?;
        for (&(name, mode), text) in BACKED_UP.iter().zip(&backup.settings) {
            if let Some(text) = text.as_ref().filter(|_| name != LOG_KEY) {
                home.write(name, mode, text)?;
            }
        }
        home.write(REGISTRY, PUBLIC, &registry.to_toml())?;

        // Each call of the store is uninterrupted, or it could make anew what a signal has just removed.
        let (tables, store) = uninterrupted(|| -> Result<_> {
            let store = store::create(home, registry.identity(), database.as_deref())?;
            Ok((Unfinished::new(move || remove_tables(database.as_deref())), store))
        })?;
        let backed_up = backup.log.head().size;
        let log = std::mem::take(&mut later.as_mut().unwrap_or(&mut backup).log);
        for (entries, first) in log.entries().chunks(ENTRIES_PER_WRITE).zip((0..).step_by(ENTRIES_PER_WRITE)) {
            uninterrupted(|| store.import(first, entries))?;
        }
        let mut held = HashSet::new();
        for saved in [Some(&mut backup), later.as_mut()].into_iter().flatten() {
            saved.each_file(&log, |blob| {
                if held.insert(blob.name) {
                    uninterrupted(|| store.repair(blob))?;
                }
                Ok(())
            })?;
        }
        drop(store);
        uninterrupted(|| -> Result<()> {
            home::write(&home.path(LOG_KEY), SECRET, false, &[&seed, "\n"])?;
            tables.finish();
            directory.finish();
            Ok(())
        })?;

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

/// Takes back what a restore has put into its database, if it has one.
fn remove_tables(database: Option<&Database>) {
    if let Some(Err(error)) = database.map(Database::clear) {
        note(format_args!("the tables swoosh_* of the unfinished restore must be dropped by hand, since {error}"));
    }
}

fn later_copy(path: &Path, backup: &Saved, key: &SigningKey) -> Result<Saved> {
    let mut later = Saved::open(path)?;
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
