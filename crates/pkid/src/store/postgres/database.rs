//! A database's URL, and the TLS that it calls for. No message here quotes the URL, which may hold a password.

use std::net::IpAddr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;
use zeroize::Zeroizing;

use super::pool::{Pool, explain};
use super::schema;
use crate::config::Limits;
use crate::error::{self, Error};
use crate::store;

/// The `sslrootcert` that stands for the operating system's authorities.
const SYSTEM: &str = "system";

// A plain string, because clap would quote a value that it could not parse.
#[derive(clap::Args)]
pub(crate) struct DatabaseOption {
    /// Keep the log and the keys in this empty PostgreSQL database, which several daemons can share. PGPASSWORD is
    /// used if the URL has no password
    #[arg(long, value_name = "URL")]
    database: Option<String>,
}

pub(crate) struct Database {
    url: Zeroizing<String>,
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl DatabaseOption {
    pub(crate) fn parse(&self) -> error::Result<Option<Database>> {
        let database = self.database.as_deref().map(Database::parse).transpose();
        database.map_err(|fault| Error::Usage(format!("--database: {fault}")))
    }
}

impl Database {
    pub(crate) fn parse(url: &str) -> Result<Self, String> {
        let url = url.trim();
        if !url.starts_with("postgresql://") && !url.starts_with("postgres://") {
            return Err("a database is written like postgresql://USER@HOST:PORT/NAME".into());
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        // The driver would take a part of such a password for the host.
        if base.matches('@').count() > 1 || query.contains('@') {
            return Err("in a name, password or parameter, write @ as %40 and ? as %3F".into());
        }

        // The driver knows neither `sslrootcert` nor the modes that verify.
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(percent_decode_str(value).decode_utf8_lossy()),
                _ => others.push(parameter),
            }
        }
        let plain = Zeroizing::new(format!("{base}?{}", others.join("&")));
        let mut config: Config = plain.parse().map_err(|fault| explain(&fault))?;
        if config.get_hosts().is_empty() {
            return Err("the URL names no host; for a local socket, add ?host=/var/run/postgresql".into());
        }
        let is_encrypted = match mode {
            Some("disable") => false,
            None | Some("allow" | "prefer") => roots.is_some() || !is_local(&config),
            Some("require" | "verify-ca" | "verify-full") => true,
            Some(_) => return Err("sslmode is disable, allow, prefer, require, verify-ca or verify-full".into()),
        };
        config.ssl_mode(if is_encrypted { SslMode::Require } else { SslMode::Disable });
        // A standby may be behind, and a head signed from it would look like a rollback.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("swoosh-pkid");
        }
        if let (None, Some(password)) = (config.get_password(), std::env::var_os("PGPASSWORD")) {
            config.password(password.as_bytes());
        }

        let file = roots.as_deref().filter(|&roots| roots != SYSTEM).map(std::path::absolute).transpose();
        let file = file.map_err(|cause| format!("sslrootcert: {cause}"))?;
        let authorities = if is_encrypted { authorities(file.as_deref())? } else { RootCertStore::empty() };
        let mut tls = ClientConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .expect("the provider has TLS 1.3")
            .with_root_certificates(authorities)
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"postgresql".into()];

        // The daemon will run in another working directory.
        let url = match file.filter(|file| Some(file.as_path()) != roots.as_deref().map(Path::new)) {
            Some(file) => {
                let file = percent_encode(file.as_os_str().as_bytes(), NON_ALPHANUMERIC);
                let kept = query.split('&').filter(|parameter| !parameter.starts_with("sslrootcert="));
                format!("{base}?{}sslrootcert={file}", kept.flat_map(|parameter| [parameter, "&"]).collect::<String>())
            }
            None => url.into(),
        };
        Ok(Self { url: url.into(), config, tls: MakeRustlsConnect::new(tls) })
    }

    /// With its password, if it was given with one.
    pub(crate) fn expose_url(&self) -> &str {
        &self.url
    }

    /// Removes the tables of a restore that failed.
    pub(crate) fn clear(&self) -> store::Result<()> {
        Pool::new(self, Limits::default().database_timeout.0)?.run(async |client| schema::remove(client).await)
    }

    /// Checks that a new registry could be made here, and changes nothing.
    pub(crate) fn check_vacant(&self) -> store::Result<()> {
        Pool::new(self, Limits::default().database_timeout.0)?.run(async |client| schema::check_vacant(client).await)
    }
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn authorities(file: Option<&Path>) -> Result<RootCertStore, String> {
    let certificates = match file {
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|fault| format!("cannot read the sslrootcert {}: {fault}", file.display()))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(certificates);
    if authorities.is_empty() {
        return Err("no authority to verify the server with; set sslrootcert to a PEM file of certificates".into());
    }
    Ok(authorities)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_or_an_explicit_wish_goes_without_tls() {
        let ca = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&ca, crate::tls::new_authority().unwrap().0).unwrap();
        // Nothing connects here. Lacking authorities is an error only if TLS is wanted.
        let is_encrypted = |rest: &str| match Database::parse(&format!("postgresql://{rest}")) {
            Ok(database) => database.config.get_ssl_mode() == SslMode::Require,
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
        ] {
            let message = Database::parse(url).err().unwrap();
            assert!(message.contains(fault) && !message.contains("hunter2"), "{message}");
        }
    }
}
