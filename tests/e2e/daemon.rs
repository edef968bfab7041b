//! The real `swoosh-pkid`, on a free loopback port and in a scratch directory.
#![allow(dead_code, reason = "several test programs include this file, and each uses a part of it")]

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use swoosh_registry::{Invite, Registry, Token};
use tempfile::TempDir;

pub(crate) const PKID: &str = env!("CARGO_BIN_EXE_swoosh-pkid");

const READY: &str = "listening on https://";
const PATIENCE: Duration = Duration::from_secs(60);

/// A daemon and its directory. The process is killed when this is dropped.
pub(crate) struct Daemon {
    scratch: TempDir,
    process: Option<Child>,
    address: String,
}

impl Daemon {
    /// Starts a daemon with the default settings.
    pub(crate) fn start() -> Self {
        Self::start_with("")
    }

    /// Starts a daemon with `settings`, which is TOML, laid over its `pkid.toml`.
    pub(crate) fn start_with(settings: &str) -> Self {
        let mut daemon = Self::stopped();
        daemon.admin("init", &["--listen", "127.0.0.1:0"]);
        daemon.configure(settings);
        daemon.restart();
        daemon
    }

    /// Starts a daemon whose store is the empty database at `url`.
    pub(crate) fn start_on(url: &str, settings: &str) -> Self {
        let mut daemon = Self::stopped();
        daemon.admin("init", &["--listen", "127.0.0.1:0", "--database", url]);
        daemon.configure(settings);
        daemon.restart();
        daemon
    }

    /// Kills this daemon, and returns one that has never run and will listen at the same address.
    pub(crate) fn successor(&mut self) -> Self {
        self.kill();
        let mut successor = Self::stopped();
        successor.address = self.address.clone();
        successor
    }

    /// Makes a daemon that has never run, and whose directory does not exist yet.
    pub(crate) fn stopped() -> Self {
        Self { scratch: TempDir::new().unwrap(), process: None, address: "127.0.0.1:0".into() }
    }

    /// Lays `settings` over `pkid.toml`, for the next start.
    pub(crate) fn configure(&self, settings: &str) {
        let path = self.path("pkid.toml");
        let mut table = fs::read_to_string(&path).unwrap().parse().unwrap();
        overlay(&mut table, settings.parse().unwrap());
        fs::write(path, table.to_string()).unwrap();
    }

    /// Kills the daemon if it runs, starts it on the port that it had, and waits until it listens.
    pub(crate) fn restart(&mut self) {
        self.restart_through(program());
    }

    /// [`Self::restart`] with `command`, whose last word so far is [`PKID`], so that another program may wrap it.
    pub(crate) fn restart_through(&mut self, mut command: Command) {
        self.kill();
        command.arg("serve").arg("--dir").arg(self.directory()).args(["--listen", &self.address]);
        let log = File::create(self.log_path()).unwrap();
        self.process = Some(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap());
        let started = Instant::now();
        self.address = loop {
            let log = self.log();
            if let Some((line, _)) = log.split_once(READY).and_then(|(_, rest)| rest.split_once('\n')) {
                break line.chars().take_while(|c| c.is_ascii_digit() || ".:".contains(*c)).collect();
            }
            let is_running = self.process.as_mut().unwrap().try_wait().unwrap().is_none();
            assert!(is_running && started.elapsed() < PATIENCE, "the daemon did not start: {}", self.log());
            sleep(Duration::from_millis(5));
        };
    }

    /// Kills the daemon with SIGKILL, if it runs.
    pub(crate) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// Sends SIGTERM and waits for the end.
    pub(crate) fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.process.take().unwrap().wait().unwrap()
    }

    /// Sends the signal with this name, such as `HUP`.
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.pid());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    /// Returns the bytes in a `field` of Linux's status file for the process, such as `VmRSS`.
    pub(crate) fn memory(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        1024 * value.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().unwrap()
    }

    /// Returns `127.0.0.1:PORT`.
    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    pub(crate) fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    pub(crate) fn directory(&self) -> PathBuf {
        self.scratch.path().join("pkid")
    }

    /// Returns the path of a file in the daemon's directory.
    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory().join(name)
    }

    /// Returns what it has written to standard error since its last start.
    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap()).into_owned()
    }

    pub(crate) fn registry(&self) -> Registry {
        Registry::from_bytes(&fs::read(self.path("registry.toml")).unwrap()).unwrap()
    }

    pub(crate) fn admin_token(&self) -> Token {
        fs::read_to_string(self.path("admin.token")).unwrap().parse().unwrap()
    }

    /// Prepares `swoosh-pkid SUBCOMMAND --dir DIR`.
    pub(crate) fn command(&self, subcommand: &str) -> Command {
        let mut command = program();
        command.current_dir(self.scratch.path()).env_clear().arg(subcommand).arg("--dir").arg(self.directory());
        command
    }

    /// Runs an operator's command, which must succeed.
    #[track_caller]
    pub(crate) fn admin(&self, subcommand: &str, arguments: &[&str]) {
        let output = self.command(subcommand).args(arguments).output().unwrap();
        assert!(output.status.success(), "{subcommand}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Writes `ID.invite` into `directory` for each id among `arguments`, which may also hold options.
    #[track_caller]
    pub(crate) fn write_invites(&self, directory: &Path, arguments: &[&str]) {
        self.admin("invite", &[arguments, &["--out-dir", directory.to_str().unwrap()]].concat());
    }

    #[track_caller]
    pub(crate) fn invite(&self, id: &str) -> Invite {
        let directory = TempDir::new().unwrap();
        self.write_invites(directory.path(), &[id]);
        Invite::from_bytes(&fs::read(directory.path().join(format!("{id}.invite"))).unwrap()).unwrap()
    }

    fn log_path(&self) -> PathBuf {
        self.scratch.path().join("stderr")
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}

/// This build's daemon, or the one at the absolute path in `SWOOSH_BENCH_PKID`, so that two builds can be compared.
fn program() -> Command {
    Command::new(std::env::var_os("SWOOSH_BENCH_PKID").unwrap_or(PKID.into()))
}

fn overlay(table: &mut toml::Table, changes: toml::Table) {
    for (name, change) in changes {
        match (table.get_mut(&name), change) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(changes)) => overlay(inner, changes),
            (_, change) => drop(table.insert(name, change)),
        }
    }
}
