//! `swoosh-pkid check`.

use super::options::DirOption;
use crate::console::note;
use crate::error::{Error, Result};
use crate::integrity::{RegistrySnapshot, fail_if_anything_is_lost, report_damaged_settings, verified_log_key};

/// Verify a registry, running or not: its log, every key against its fingerprint, and every proof. It changes nothing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  swoosh-pkid check --dir registry    The exit status is 3 if a file is damaged, or a key is missing or too new")]
pub(super) struct Check {
    #[command(flatten)]
    dir: DirOption,
}

impl Check {
    pub(super) fn run(self) -> Result<()> {
        let dir = self.dir.data_dir();
        verified_log_key(&dir)?;
        let snapshot = RegistrySnapshot::open(&dir)?;
        let damaged_settings = report_damaged_settings(&dir);
        let report = snapshot.verify_blobs(|_| Ok(()))?;

        let head = snapshot.log.head();
        note(format_args!("the log's {} entries keep its rules, and its root is {}", head.size, head.root));
        note(format_args!("{} files are sound", report.intact));
        if report.without_spare > 0 {
            let count = report.without_spare;
            note(format_args!("{count} have no spare copy; the daemon makes those after it starts, if there is room"));
        }

        // The gravest problem decides the error.
        fail_if_anything_is_lost(&report, damaged_settings)?;
        if report.repairable > 0 {
            return Err(Error::RepairableFiles(report.repairable));
        }
        if report.newer_keys > 0 {
            return Err(Error::NewerKeys(report.newer_keys));
        }
        if let Some(error) = snapshot.into_mirror_error() {
            note("the log's second copy, in store/sled, was not checked");
            return Err(error.into());
        }
        Ok(())
    }
}
