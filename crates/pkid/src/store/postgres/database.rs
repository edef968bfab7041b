//! The settings for connecting to a database. No message here quotes the URL, which may hold a password.

use std::os::unix::ffi::OsStrExt;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;
use zeroize::Zeroizing;

use super::connector::Connector;
use super::tls;
use super::url::{Server, TlsOptions, Url};

/// Where a database is, and how to connect to it.
pub(crate) struct Database {
    url: Zeroizing<String>,
    /// The driver's settings for each server. Each names one host.
    servers: Vec<Config>,
    tls: MakeRustlsConnect,
}

impl Database {
    /// Parses a connection URL, and reads the files for TLS that it names. It does not connect.
    pub(crate) fn parse(url: &str) -> Result<Self, String> {
        let Url { text, servers, tls: tls_options, mut config } = Url::parse(url)?;
        let wants_tls = wants_tls(&tls_options, &servers)?;
        // A standby may be behind, and a head signed from it would look like a rollback.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("swoosh-pkid");
        }
        if config.get_password().is_none()
            && let Some(password) = std::env::var_os("PGPASSWORD")
        {
            config.password(password.as_bytes());
        }

        let servers: Vec<_> = servers.into_iter().map(|server| config_for(server, &config, wants_tls)).collect();
        let uses_tls = servers.iter().any(|server| server.get_ssl_mode() == SslMode::Require);
        let tls = if uses_tls { tls::client_config(&tls_options)? } else { tls::unused_client_config() };
        Ok(Self { url: text, servers, tls: MakeRustlsConnect::new(tls) })
    }

    pub(super) fn connector(&self) -> Connector {
        Connector::new(self.servers.clone(), self.tls.clone())
    }

    /// Returns the URL, with its password if it has one.
    pub(crate) fn expose_url(&self) -> &str {
        &self.url
    }
}

/// Whether to use TLS. Unless `sslmode` says otherwise, only connections within this machine go without.
fn wants_tls(options: &TlsOptions, servers: &[Server]) -> Result<bool, String> {
    let has_tls_files = options.roots.is_some() || options.certificate.is_some() || options.key.is_some();
    match options.mode.as_deref() {
        Some("disable") => Ok(false),
        None | Some("allow" | "prefer") => Ok(has_tls_files || !servers.iter().all(Server::is_local)),
        Some("require" | "verify-ca" | "verify-full") => Ok(true),
        Some(_) => Err("sslmode is disable, allow, prefer, require, verify-ca or verify-full".into()),
    }
}

/// Returns the driver's settings for one server: `common`, with that server's address and TLS mode.
fn config_for(server: Server, common: &Config, wants_tls: bool) -> Config {
    let mut config = common.clone();
    // PostgreSQL has no TLS on a local socket.
    let is_socket = matches!(server.host, Host::Unix(_)) && server.address.is_none();
    config.ssl_mode(if wants_tls && !is_socket { SslMode::Require } else { SslMode::Disable });
    match server.host {
        Host::Tcp(name) => config.host(name),
        Host::Unix(directory) => config.host_path(directory),
    };
    if let Some(address) = server.address {
        config.hostaddr(address);
    }
    config.port(server.port);
    config
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_or_an_explicit_wish_goes_without_tls() {
        let ca = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&ca, crate::tls::NewAuthority::generate().unwrap().certificate).unwrap();
        // Nothing connects here. Lacking authorities is an error only if TLS is wanted.
        let is_encrypted = |rest: &str| match Database::parse(&format!("postgresql://{rest}")) {
            Ok(database) => database.servers[0].get_ssl_mode() == SslMode::Require,
            Err(fault) => fault.contains("no authority") || panic!("{fault}"),
        };
        for plain in ["localhost/a", "u:p@[::1]:5/a?sslmode=prefer", "/a?host=/run", "db.test/a?sslmode=disable"] {
            assert!(!is_encrypted(plain), "{plain}");
        }
        let named = format!("localhost/a?sslrootcert={}", ca.path().display());
        let remote = ["db.test/a", "db.test?sslmode=prefer", "localhost,db.test/a", "localhost?hostaddr=192.0.2.1"];
        for encrypted in remote.into_iter().chain(["localhost?sslmode=require", &named]) {
            assert!(is_encrypted(encrypted), "{encrypted}");
        }
    }

    #[test]
    fn each_fault_is_named_without_the_password() {
        for (url, fault) in [
            ("mysql://u:hunter2@localhost/a", "postgresql://"),
            ("postgres://u:a@hunter2@localhost/a", "%40"),
            ("postgres://u:a?hunter2@localhost/a", "%3F"),
            ("postgres://u:hunter2/a", "port"),
            ("postgres://u:hunter2@/a", "no host"),
            ("postgres://u:hunter2@localhost/a?sslmode=on", "verify-full"),
            ("postgres://u:hunter2@localhost/a?colour=red", "colour"),
            ("postgres://u:hunter2@localhost/a?sslrootcert=missing.pem", "missing.pem"),
            ("postgres://u:hunter2@localhost/a?sslcert=c.pem", "sslkey"),
            ("postgres://u:hunter2@one,two/a?port=1,2,3", "one for each host"),
        ] {
            let message = Database::parse(url).err().unwrap();
            assert!(message.contains(fault) && !message.contains("hunter2"), "{message}");
        }
    }
}
