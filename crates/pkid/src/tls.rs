//! The private certificate authority, and the server's certificate.

mod served;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
pub(crate) use served::ServedCertificate;
use swoosh_os::printable;
use swoosh_registry::{Hash, Token};
use zeroize::Zeroizing;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::{Home, PUBLIC, SECRET};

pub(crate) const CA: &str = "ca.pem";
pub(crate) const CA_KEY: &str = "ca.key";
pub(crate) const CHAIN: &str = "server.pem";
pub(crate) const KEY: &str = "server.key";

const DAY: Duration = Duration::from_hours(24);
const SERVER_DAYS: u32 = 90;
/// RFC 5280 allows 20 bytes, with the sign.
const SERIAL_LEN: usize = 16;

/// A certificate and its key, in PEM.
pub(crate) fn new_authority() -> Result<(String, Zeroizing<String>)> {
    let key = KeyPair::generate()?;
    Ok((authority(&key).self_signed(&key)?.pem(), Zeroizing::new(key.serialize_pem())))
}

/// The operator's certificate, or a new one from the private authority.
pub(crate) fn certificate(home: &Home, config: &Config) -> Result<Arc<CertifiedKey>> {
    let (chain_name, key_name, chain) = match &config.certificate {
        Some(own) => (own.chain.as_path(), own.key.as_path(), home.read(&own.chain)?.to_string()),
        None => (Path::new(CHAIN), Path::new(KEY), issue(home, &config.hosts)?),
    };
    let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    if chain.is_empty() {
        return Err(Error::content(&home.path(chain_name), "this is not a whole PEM certificate"));
    }
    let key = PrivateKeyDer::from_pem_slice(home.read(key_name)?.as_bytes()).map_err(|_| not_a_key(home, key_name))?;
    CertifiedKey::from_der(chain, key, &default_provider()).map(Arc::new).map_err(|fault| {
        Error::content(
            &home.path(key_name),
            format_args!("it cannot serve {}: {}", chain_name.display(), key_pair_fault(&fault)),
        )
    })
}

/// Checks that the authority's certificate and key are whole and belong together, unless both have been deleted.
pub(crate) fn check_authority(home: &Home) -> Result<()> {
    if [CA, CA_KEY].iter().all(|name| !home.path(name).exists()) {
        return Ok(());
    }
    let certificate = CertificateDer::from_pem_slice(home.read(CA)?.as_bytes())
        .map_err(|_| Error::content(&home.path(CA), "this is not a whole PEM certificate"))?;
    let key =
        PrivateKeyDer::from_pem_slice(home.read(CA_KEY)?.as_bytes()).map_err(|_| not_a_key(home, Path::new(CA_KEY)))?;
    CertifiedKey::from_der(vec![certificate], key, &default_provider()).map(drop).map_err(|fault| {
        Error::content(&home.path(CA_KEY), format_args!("it does not go with {CA}: {}", key_pair_fault(&fault)))
    })
}

/// Says why rustls does not take a certificate with a private key.
pub(crate) fn key_pair_fault(fault: &rustls::Error) -> &'static str {
    match fault {
        rustls::Error::InconsistentKeys(_) => "the key does not belong to the first certificate in the file",
        rustls::Error::InvalidCertificate(_) => {
            "the certificate is damaged, has an unknown critical extension, or has X.509 version 1 in place of 3"
        }
        _ => "the key is damaged, or is not Ed25519, ECDSA on a NIST curve, or RSA of at least 2048 bits",
    }
}

/// Issuing costs nothing, so it is done at every start and renewal, and no date or list of hosts needs comparing.
fn issue(home: &Home, hosts: &[String]) -> Result<String> {
    if !home.path(KEY).exists() {
        home.write(KEY, SECRET, &Zeroizing::new(KeyPair::generate()?.serialize_pem()))?;
    }
    let read_key = |name| KeyPair::from_pem(&home.read(name)?).map_err(|_| not_a_key(home, Path::new(name)));
    let (key, ca_key) = (read_key(KEY)?, read_key(CA_KEY)?);

    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, "swoosh registry");
    // It is valid from yesterday, for clients whose clocks are behind.
    let start = SystemTime::now() - DAY;
    params.not_before = start.into();
    params.not_after = (start + SERVER_DAYS * DAY).into();
    // The default serial number depends on the key alone, and would repeat.
    params.serial_number = Some(Token::random()?.hash().0[..SERIAL_LEN].to_vec().into());
    params.is_ca = IsCa::ExplicitNoCa;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    let chain = params.signed_by(&key, &Issuer::new(authority(&ca_key), ca_key))?.pem();
    // The file is only for the operator to look at, so a full disk must not stop the daemon here.
    if let Err(error) = home.write(CHAIN, PUBLIC, &chain) {
        tracing::warn!("{}", printable(&error.to_string()));
    }
    Ok(chain)
}

/// The name follows from the key, so that issuing need not parse `ca.pem`. It must never change.
///
/// The dates are rcgen's, 1975 to 4096. Clients keep this certificate for good, so it must not depend on the clock.
fn authority(key: &KeyPair) -> CertificateParams {
    let name = format!("swoosh registry CA {:.16}", Hash::of(key.public_key_raw()));
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}

fn not_a_key(home: &Home, name: &Path) -> Error {
    Error::content(&home.path(name), "this is not a whole, unencrypted PEM private key")
}
