//! The command line.

mod backup;
mod invite;
mod restore;
mod serve;

use std::io::{self, Write};
use std::net::SocketAddr;

use clap::{CommandFactory, Parser, Subcommand};
use swoosh_core::{Id, Suite};
use swoosh_os::{Completions, Man};

use crate::config::Config;
use crate::error::{Error, Result, note};
use crate::home::Home;
use crate::store::DatabaseOption;

const AFTER_HELP: &str = "\
Examples:
  swoosh-pkid serve --dir registry                           Set a registry up, and run it
  swoosh-pkid invite --dir registry alice -o alice.invite    Let Alice register

Exit status:
  0 done, 1 the system failed, 2 wrong usage or settings, 3 refused or damaged, 4 no such id,
  6 try later, 7 a log does not verify, 141 closed pipe";

/// The registry of swoosh keys: it verifies each key, records it in a signed log, and serves both over TLS
#[derive(Parser)]
#[command(name = "swoosh-pkid", bin_name = "swoosh-pkid", version, after_help = AFTER_HELP)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a new registry: its settings, keys, certificates and store
    #[command(after_help = "\
Examples:
  swoosh-pkid init --dir registry
  swoosh-pkid init --dir registry --suite ring
  swoosh-pkid init --dir /var/lib/swoosh-pkid --host keys.example.org --listen 0.0.0.0:8443
  swoosh-pkid init --dir registry --database postgresql://swoosh@db.example.org/keys")]
    Init {
        #[command(flatten)]
        home: Home,
        /// A name or address by which clients reach it; the first goes into the URL
        #[arg(long = "host", value_name = "NAME")]
        hosts: Vec<String>,
        /// Where to listen [default: 127.0.0.1:8443]
        #[arg(long, value_name = "ADDR:PORT")]
        listen: Option<SocketAddr>,
        /// A suite that keys may have; repeat it, the preferred one first [default: all, led by ring-8k-x25519]
        #[arg(long = "suite", value_name = "NAME")]
        suites: Vec<Suite>,
        #[command(flatten)]
        database: DatabaseOption,
    },
    Serve(serve::Serve),
    Invite(invite::Invite),
    /// Revoke the latest key of an id, for ever. The daemon must be running
    #[command(after_help = "\
Examples:
  swoosh-pkid revoke --dir registry alice
  swoosh-pkid invite --dir registry alice --replace -o alice.invite    Then let her start afresh")]
    Revoke {
        #[command(flatten)]
        home: Home,
        /// Whose key
        id: Id,
    },
    Backup(backup::Backup),
    Restore(restore::Restore),
    Check(backup::Check),
    #[command(after_help = Completions::examples("swoosh-pkid"))]
    Completions(Completions),
    #[command(after_help = Man::examples("swoosh-pkid"))]
    Man(Man),
}

impl Command {
    /// How many threads it must be able to start. Without any, tokio panics and sled waits for ever.
    fn fewest_threads(&self) -> usize {
        /// For signals, and for either store.
        const FOR_A_STORE: usize = 4;
        /// What sled starts if it can.
        const SLED: usize = 7;
        match self {
            // tokio starts a thread for each core.
            Self::Serve(_) => FOR_A_STORE + SLED + std::thread::available_parallelism().map_or(1, usize::from),
            Self::Init { .. } | Self::Backup(_) | Self::Restore(_) | Self::Check(_) => FOR_A_STORE,
            _ => 0,
        }
    }
}

impl Cli {
    pub(crate) fn run(self) -> Result<()> {
        // The server has handlers of its own.
        if !matches!(self.command, Command::Serve(_)) {
            swoosh_os::clean_up_on_signals();
        }
        let no_threads = |cause| Error::System { action: "start threads".into(), cause };
        swoosh_os::check_room_for_threads(self.command.fewest_threads()).map_err(no_threads)?;
        match self.command {
            Command::Init { home, .. } if home.is_used() || home.has_config() => Err(Error::Usage(format!(
                "{} holds a registry's files already, and they are never replaced; choose another directory",
                home.path("").display()
            ))),
            Command::Init { home, hosts, listen, suites, database } => {
                let settings = Config::template(listen, &hosts, &suites);
                home.set_up(Some(&settings), database.parse()?.as_ref()).map(drop)
            }
            Command::Serve(serve) => serve.run(),
            Command::Invite(invite) => invite.run(),
            Command::Backup(backup) => backup.run(),
            Command::Restore(restore) => restore.run(),
            Command::Check(check) => check.run(),
            Command::Revoke { home, id } => {
                home.admin()?.revoke(&id)?;
                note(format_args!("the key of {id} is revoked"));
                Ok(())
            }
            Command::Completions(completions) => {
                io::stdout().write_all(&completions.script(Self::command())).map_err(Error::stdout)
            }
            Command::Man(man) => man.write(Self::command()).map_err(Error::io("write to", &man.out_dir)),
        }
    }
}
