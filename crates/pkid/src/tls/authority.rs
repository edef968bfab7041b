//! The private certificate authority (CA), which issues the server's certificate unless the operator supplies one.

use std::path::Path;
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::CertifiedKey;
use swoosh_os::{SECRET_MODE, printable};
use swoosh_registry::{Hash, Token};
use zeroize::Zeroizing;

use super::{NOT_A_CERTIFICATE, NOT_A_PRIVATE_KEY, explain_key_pair_error, read_private_key};
use crate::config::Config;
use crate::data_dir::DataDir;
use crate::data_dir::names::{CA_CERTIFICATE, CA_KEY, REGISTRY, SERVER_CERTIFICATE, SERVER_KEY};
use crate::error::Result;
use crate::files::PUBLIC_MODE;

const DAY: Duration = Duration::from_hours(24);
const SERVER_VALIDITY_DAYS: u32 = 90;
/// The length of a serial number. RFC 5280 allows 20 bytes, including the sign.
const SERIAL_LEN: usize = 16;

/// A CA that has been generated but not yet saved. Both parts are in PEM.
pub(crate) struct NewAuthority {
    pub(crate) certificate: String,
    key: Zeroizing<String>,
}

impl NewAuthority {
    pub(crate) fn generate() -> Result<Self> {
        let key = KeyPair::generate()?;
        let certificate = authority_params(&key).self_signed(&key)?.pem();
        Ok(Self { certificate, key: Zeroizing::new(key.serialize_pem()) })
    }

    pub(crate) fn save(&self, dir: &DataDir) -> Result<()> {
        dir.write(CA_KEY, SECRET_MODE, &self.key)?;
        dir.write(CA_CERTIFICATE, PUBLIC_MODE, &self.certificate)
    }
}

/// Makes a new CA if one is needed and the operator has deleted both files of the old one.
pub(crate) fn replace_deleted_authority(dir: &DataDir, config: &Config) -> Result<()> {
    if config.certificate.is_none() && is_deleted(dir) {
        NewAuthority::generate()?.save(dir)?;
        tracing::warn!("the certificate authority was missing, so there is a new one; hand out the new {REGISTRY}");
    }
    Ok(())
}

/// Checks that the CA's certificate and key are intact and belong together, unless both have been deleted.
pub(crate) fn check_authority(dir: &DataDir) -> Result<()> {
    if is_deleted(dir) {
        return Ok(());
    }
    let certificate = CertificateDer::from_pem_slice(dir.read(CA_CERTIFICATE)?.as_bytes())
        .map_err(|_| dir.invalid_file(CA_CERTIFICATE, NOT_A_CERTIFICATE))?;
    let key = read_private_key(dir, Path::new(CA_KEY))?;
    if let Err(error) = CertifiedKey::from_der(vec![certificate], key, &default_provider()) {
        let reason = explain_key_pair_error(&error);
        return Err(dir.invalid_file(CA_KEY, format_args!("it does not go with {CA_CERTIFICATE}: {reason}")));
    }
    Ok(())
}

/// Issues a certificate for `hosts`, and returns it in PEM. It makes the server's key if there is none.
///
/// Issuing is cheap, so it is done at every start and renewal, and no date or list of hosts needs comparing.
pub(super) fn issue_server_certificate(dir: &DataDir, hosts: &[String]) -> Result<String> {
    if !dir.contains(SERVER_KEY) {
        dir.write(SERVER_KEY, SECRET_MODE, &Zeroizing::new(KeyPair::generate()?.serialize_pem()))?;
    }
    let server_key = read_key_pair(dir, SERVER_KEY)?;
    let ca_key = read_key_pair(dir, CA_KEY)?;
    let issuer = Issuer::new(authority_params(&ca_key), ca_key);
    let certificate = server_params(hosts)?.signed_by(&server_key, &issuer)?.pem();
    // The file is only for the operator to look at, so a full disk must not stop the daemon here.
    if let Err(error) = dir.write(SERVER_CERTIFICATE, PUBLIC_MODE, &certificate) {
        tracing::warn!("{}", printable(&error.to_string()));
    }
    Ok(certificate)
}

fn server_params(hosts: &[String]) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, "swoosh registry");
    // It is valid from yesterday, for clients whose clocks are behind.
    let start = SystemTime::now() - DAY;
    params.not_before = start.into();
    params.not_after = (start + SERVER_VALIDITY_DAYS * DAY).into();
    // The default serial number depends on the key alone, and would repeat.
    params.serial_number = Some(Token::random()?.hash().0[..SERIAL_LEN].to_vec().into());
    params.is_ca = IsCa::ExplicitNoCa;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    Ok(params)
}

/// Returns the fields of the CA's own certificate.
///
/// Its name follows from the key, so that issuing need not parse `ca.pem`. That rule must never change. The dates are
/// rcgen's defaults, 1975 to 4096: clients keep this certificate for good, so it must not depend on the clock.
fn authority_params(key: &KeyPair) -> CertificateParams {
    let name = format!("swoosh registry CA {:.16}", Hash::of(key.public_key_raw()));
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}

fn read_key_pair(dir: &DataDir, name: &str) -> Result<KeyPair> {
    KeyPair::from_pem(&dir.read(name)?).map_err(|_| dir.invalid_file(name, NOT_A_PRIVATE_KEY))
}

fn is_deleted(dir: &DataDir) -> bool {
    !dir.contains(CA_CERTIFICATE) && !dir.contains(CA_KEY)
}
