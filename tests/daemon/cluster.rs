//! A real PostgreSQL of the test's own, in a scratch directory and on a free loopback port.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// Names the directory of `initdb`, such as /usr/lib/postgresql/15/bin.
const VARIABLE: &str = "SWOOSH_TEST_POSTGRES";

/// Stopped when dropped.
pub(crate) struct Cluster {
    programs: PathBuf,
    scratch: TempDir,
    port: u16,
}

impl Cluster {
    /// `None`, and says so, unless the environment names the programs.
    pub(crate) fn start() -> Option<Self> {
        let Some(programs) = std::env::var_os(VARIABLE) else {
            let notice = format!("SKIPPED: a test with PostgreSQL: {VARIABLE} is not set\n");
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
            return None;
        };
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { programs: programs.into(), scratch: TempDir::new().unwrap(), port };
        fs::set_permissions(&cluster.scratch, fs::Permissions::from_mode(0o777)).unwrap();
        cluster.run("initdb", &["--username=swoosh", "--auth=trust", "--no-sync"]);
        cluster.configure(&format!("port = {port}\nlisten_addresses = '127.0.0.1'"));
        cluster.configure(&format!("unix_socket_directories = '{}'", cluster.socket_directory().display()));
        cluster.control("start");
        Some(cluster)
    }

    pub(crate) fn url(&self) -> String {
        format!("postgresql://swoosh@127.0.0.1:{}/postgres", self.port)
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    pub(crate) fn socket_directory(&self) -> &Path {
        self.scratch.path()
    }

    /// `start`, or `stop` or `restart` as after a crash.
    pub(crate) fn control(&self, action: &str) {
        self.run("pg_ctl", &[action, "--wait", "--mode=immediate", "--log=log"]);
    }

    pub(crate) fn sql(&self, statements: &str) -> String {
        self.run("psql", &[&self.url(), "--no-psqlrc", "--tuples-only", "--no-align", "--command", statements])
    }

    /// Restarts it with this certificate and key, and from then on it takes TLS only.
    pub(crate) fn require_tls(&self, certificate: &str, key: &str) {
        self.write("server.crt", certificate);
        self.write("server.key", key);
        self.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 trust");
        self.configure("ssl = on");
        self.control("restart");
    }

    /// Restarts it, and from then on a client must show a certificate that `authority` has issued for its role.
    pub(crate) fn require_client_certificate(&self, authority: &str) {
        self.write("root.crt", authority);
        self.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 cert");
        self.configure("ssl_ca_file = 'root.crt'");
        self.control("restart");
    }

    fn write(&self, name: &str, text: &str) {
        let owner = fs::metadata(self.data("PG_VERSION")).unwrap().uid();
        fs::write(self.data(name), text).unwrap();
        fs::set_permissions(self.data(name), fs::Permissions::from_mode(0o600)).unwrap();
        std::os::unix::fs::chown(self.data(name), Some(owner), None).unwrap();
    }

    fn configure(&self, settings: &str) {
        writeln!(fs::File::options().append(true).open(self.data("postgresql.conf")).unwrap(), "{settings}").unwrap();
    }

    fn data(&self, name: &str) -> PathBuf {
        self.scratch.path().join("data").join(name)
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// PostgreSQL refuses to run as root.
    fn command(&self, program: &str) -> Command {
        let is_root = fs::metadata(&self.scratch).unwrap().uid() == 0;
        let mut command = Command::new(if is_root { "runuser" } else { "env" });
        command
            .args(is_root.then_some(["-u", "postgres", "--"]).into_iter().flatten())
            .arg(self.programs.join(program));
        command.current_dir(&self.scratch).env("PGDATA", self.data(""));
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["stop", "--mode=immediate"]).output();
    }
}
