//! TLS to the database: the authorities to trust, and the client's certificate.

use std::path::Path;

use rustls::client::WantsClientCert;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore};

use super::url::{Roots, TlsOptions};
use crate::tls::explain_key_pair_error;

/// Builds the settings for TLS from the files that `options` name.
pub(super) fn client_config(options: &TlsOptions) -> Result<ClientConfig, String> {
    let client_certificate = match (&options.certificate, &options.key) {
        (None, None) => None,
        (Some(certificate), Some(key)) => Some((read_certificates("sslcert", certificate)?, read_private_key(key)?)),
        _ => return Err("a client certificate needs both sslcert and sslkey".into()),
    };
    let builder = builder_trusting(read_authorities(options.roots.as_ref())?);
    let mut config = match client_certificate {
        Some((chain, key)) => builder
            .with_client_auth_cert(chain, key)
            .map_err(|error| format!("cannot use sslcert with sslkey: {}", explain_key_pair_error(&error)))?,
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(config)
}

/// Builds settings that trust no server. The driver needs some even if no connection uses TLS.
pub(super) fn unused_client_config() -> ClientConfig {
    builder_trusting(RootCertStore::empty()).with_no_client_auth()
}

fn builder_trusting(authorities: RootCertStore) -> ConfigBuilder<ClientConfig, WantsClientCert> {
    ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("the provider has TLS 1.3")
        .with_root_certificates(authorities)
}

/// Reads the authorities that `sslrootcert` names, or else the operating system's.
fn read_authorities(roots: Option<&Roots>) -> Result<RootCertStore, String> {
    let certificates = match roots {
        Some(Roots::File(file)) => read_certificates("sslrootcert", file)?,
        Some(Roots::System) | None => rustls_native_certs::load_native_certs().certs,
    };
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(certificates);
    if authorities.is_empty() {
        return Err("no authority to verify the server with; set sslrootcert to a PEM file of certificates".into());
    }
    Ok(authorities)
}

/// Reads the PEM file that the URL's `parameter` names.
fn read_certificates(parameter: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        Err(pem::Error::Io(cause)) => {
            Err(format!("cannot read the {parameter} {}: {cause}", swoosh_os::quote_path(file)))
        }
        _ => Err(format!("the {parameter} {} is not a whole PEM certificate", file.display())),
    }
}

/// Reads `sslkey`. The messages leave out the file's name, in case the key itself was given in its place.
fn read_private_key(file: &Path) -> Result<PrivateKeyDer<'static>, String> {
    PrivateKeyDer::from_pem_file(file).map_err(|error| match error {
        pem::Error::Io(cause) => format!("cannot read the file that sslkey names: {cause}"),
        _ => "the file that sslkey names is not a whole, unencrypted PEM private key".into(),
    })
}
