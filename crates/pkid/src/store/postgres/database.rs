//! A database's servers, and the TLS that its URL calls for. No message here quotes the URL, which may hold a password.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;
use zeroize::Zeroizing;

use super::connector::Connector;
use super::pool::Pool;
use super::schema;
use super::url::{Roots, Server, TlsOptions, Url};
use crate::config::Limits;
use crate::error::{self, Error};
use crate::store;
use crate::tls::key_pair_fault;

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
    /// Each names one host.
    servers: Vec<Config>,
    tls: MakeRustlsConnect,
}

impl DatabaseOption {
    pub(crate) fn parse(&self) -> error::Result<Option<Database>> {
        let database = self.database.as_deref().map(Database::parse).transpose();
        database.map_err(|fault| Error::Usage(format!("--database: {fault}")))
    }
}

impl Database {
    pub(crate) fn parse(url: &str) -> Result<Self, String> {
        let Url { text, servers, tls, mut config } = Url::parse(url)?;
        let has_tls_files = tls.roots.is_some() || tls.certificate.is_some() || tls.key.is_some();
        let wants_tls = match tls.mode.as_deref() {
            Some("disable") => false,
            None | Some("allow" | "prefer") => has_tls_files || !servers.iter().all(Server::is_local),
            Some("require" | "verify-ca" | "verify-full") => true,
            Some(_) => return Err("sslmode is disable, allow, prefer, require, verify-ca or verify-full".into()),
        };
        // A standby may be behind, and a head signed from it would look like a rollback.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("swoosh-pkid");
        }
        if let (None, Some(password)) = (config.get_password(), std::env::var_os("PGPASSWORD")) {
            config.password(password.as_bytes());
        }

        let servers: Vec<_> = servers.into_iter().map(|server| config_for(server, &config, wants_tls)).collect();
        let uses_tls = servers.iter().any(|server| server.get_ssl_mode() == SslMode::Require);
        let tls = tls_config(uses_tls.then_some(&tls))?;
        Ok(Self { url: text, servers, tls: MakeRustlsConnect::new(tls) })
    }

    pub(super) fn connector(&self) -> Connector {
        Connector::new(self.servers.clone(), self.tls.clone())
    }

    /// With its password, if it was given with one.
    pub(crate) fn expose_url(&self) -> &str {
        &self.url
    }

    /// Removes the tables of a restore that failed.
    pub(crate) fn clear(&self) -> store::Result<()> {
        Pool::new(self, Limits::default().database_timeout.0)?.write(async |client| schema::remove(client).await)
    }

    /// Checks that a new registry could be made here, and changes nothing.
    pub(crate) fn check_vacant(&self) -> store::Result<()> {
        Pool::new(self, Limits::default().database_timeout.0)?.run(async |client| schema::check_vacant(client).await)
    }
}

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

/// Reads the files that `options` name. Without options, it trusts no server.
fn tls_config(options: Option<&TlsOptions>) -> Result<ClientConfig, String> {
    let identity = match options.map(|options| (&options.certificate, &options.key)) {
        None | Some((None, None)) => None,
        Some((Some(certificate), Some(key))) => Some((certificates("sslcert", certificate)?, private_key(key)?)),
        Some(_) => return Err("a client certificate needs both sslcert and sslkey".into()),
    };
    let authorities = match options {
        Some(options) => authorities(options.roots.as_ref())?,
        None => RootCertStore::empty(),
    };
    let builder = ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("the provider has TLS 1.3")
        .with_root_certificates(authorities);
    let mut config = match identity {
        Some((chain, key)) => {
            let config = builder.with_client_auth_cert(chain, key);
            config.map_err(|fault| format!("cannot use sslcert with sslkey: {}", key_pair_fault(&fault)))?
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(config)
}

fn authorities(roots: Option<&Roots>) -> Result<RootCertStore, String> {
    let certificates = match roots {
        Some(Roots::File(file)) => certificates("sslrootcert", file)?,
        Some(Roots::System) | None => rustls_native_certs::load_native_certs().certs,
    };
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(certificates);
    if authorities.is_empty() {
        return Err("no authority to verify the server with; set sslrootcert to a PEM file of certificates".into());
    }
    Ok(authorities)
}

fn certificates(parameter: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        Err(pem::Error::Io(cause)) => {
            Err(format!("cannot read the {parameter} {}: {cause}", swoosh_os::quote_path(file)))
        }
        _ => Err(format!("the {parameter} {} is not a whole PEM certificate", file.display())),
    }
}

/// The messages leave out the file's name, in case the key itself was given in its place.
fn private_key(file: &Path) -> Result<PrivateKeyDer<'static>, String> {
    PrivateKeyDer::from_pem_file(file).map_err(|fault| match fault {
        pem::Error::Io(cause) => format!("cannot read the file that sslkey names: {cause}"),
        _ => "the file that sslkey names is not a whole, unencrypted PEM private key".into(),
    })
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
