//! The options that several commands have.

use std::path::PathBuf;

use crate::data_dir::DataDir;
use crate::error::{Error, Result};
use crate::store::Database;

#[derive(clap::Args)]
pub(super) struct DirOption {
    /// The registry's directory
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
}

// The value is a plain string, because clap would quote one that it could not parse, password and all.
#[derive(clap::Args)]
pub(super) struct DatabaseOption {
    /// Keep the log and the keys in this empty PostgreSQL database, which several daemons can share. PGPASSWORD is
    /// used if the URL has no password
    #[arg(long, value_name = "URL")]
    database: Option<String>,
}

impl DirOption {
    pub(super) fn data_dir(&self) -> DataDir {
        DataDir::new(self.dir.clone())
    }
}

impl DatabaseOption {
    /// Parses the URL, if one was given.
    pub(super) fn parse(&self) -> Result<Option<Database>> {
        let Some(url) = &self.database else { return Ok(None) };
        let database = Database::parse(url).map_err(|reason| Error::Usage(format!("--database: {reason}")))?;
        Ok(Some(database))
    }
}
