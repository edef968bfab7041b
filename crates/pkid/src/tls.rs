//! TLS certificates: the registry's private certificate authority (CA), and the certificate that the server presents.

mod authority;
mod served;

use std::path::Path;
use std::sync::Arc;

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

pub(crate) use self::authority::{NewAuthority, check_authority, replace_deleted_authority};
pub(crate) use self::served::ServedCertificate;
use crate::config::Config;
use crate::data_dir::{DataDir, names};
use crate::error::Result;

const NOT_A_CERTIFICATE: &str = "this is not a whole PEM certificate";
const NOT_A_PRIVATE_KEY: &str = "this is not a whole, unencrypted PEM private key";

/// Returns the server's certificate with its key: the operator's own if the settings name one, and otherwise a new one
/// from the private CA.
pub(crate) fn load_or_issue_certificate(dir: &DataDir, config: &Config) -> Result<Arc<CertifiedKey>> {
    match &config.certificate {
        Some(files) => pair_with_key(dir, &dir.read(&files.chain)?, &files.chain, &files.key),
        None => {
            let chain = authority::issue_server_certificate(dir, &config.hosts)?;
            pair_with_key(dir, &chain, Path::new(names::SERVER_CERTIFICATE), Path::new(names::SERVER_KEY))
        }
    }
}

/// Explains to an operator why rustls does not accept a certificate with a private key.
pub(crate) fn explain_key_pair_error(error: &rustls::Error) -> &'static str {
    match error {
        rustls::Error::InconsistentKeys(_) => "the key does not belong to the first certificate in the file",
        rustls::Error::InvalidCertificate(_) => {
            "the certificate is damaged, has an unknown critical extension, or has X.509 version 1 in place of 3"
        }
        _ => "the key is damaged, or is not Ed25519, ECDSA on a NIST curve, or RSA of at least 2048 bits",
    }
}

/// Joins the certificates in `chain_pem`, which is the text of the file `chain_name`, with the key in `key_name`.
fn pair_with_key(dir: &DataDir, chain_pem: &str, chain_name: &Path, key_name: &Path) -> Result<Arc<CertifiedKey>> {
    let chain = match CertificateDer::pem_slice_iter(chain_pem.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(chain) if !chain.is_empty() => chain,
        _ => return Err(dir.invalid_file(chain_name, NOT_A_CERTIFICATE)),
    };
    let key = read_private_key(dir, key_name)?;
    match CertifiedKey::from_der(chain, key, &default_provider()) {
        Ok(certified) => Ok(Arc::new(certified)),
        Err(error) => {
            let reason = explain_key_pair_error(&error);
            Err(dir.invalid_file(key_name, format_args!("it cannot serve {}: {reason}", chain_name.display())))
        }
    }
}

fn read_private_key(dir: &DataDir, name: &Path) -> Result<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_slice(dir.read(name)?.as_bytes()).map_err(|_| dir.invalid_file(name, NOT_A_PRIVATE_KEY))
}
