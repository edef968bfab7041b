//! The private certificate authority, and the server's side of TLS.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use swoosh_os::printable;
use swoosh_registry::Hash;
use tokio_rustls::TlsAcceptor;
use zeroize::Zeroizing;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::{Home, PUBLIC, SECRET};
use crate::lock;

pub(crate) const CA: &str = "ca.pem";
pub(crate) const CA_KEY: &str = "ca.key";
pub(crate) const CHAIN: &str = "server.pem";
pub(crate) const KEY: &str = "server.key";

pub(crate) const RENEWAL_INTERVAL: Duration = Duration::from_hours(1);

const DAY: Duration = Duration::from_hours(24);
const CA_DAYS: u32 = 20 * 365 + 5;
const SERVER_DAYS: u32 = 90;

/// The certificate that new connections get.
#[derive(Debug)]
pub(crate) struct Certificates(Mutex<Arc<CertifiedKey>>);

impl Certificates {
    pub(crate) fn new(home: &Home, config: &Config) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(Mutex::new(certificate(home, config)?))))
    }

    /// Keeps the old certificate if there is no new one.
    pub(crate) fn renew(&self, home: &Home, config: &Config) {
        match certificate(home, config) {
            Ok(new) => *lock(&self.0) = new,
            Err(error) => tracing::error!("cannot renew the certificate: {}", printable(&error.to_string())),
        }
    }

    /// TLS 1.3 only. The provider prefers X25519MLKEM768.
    pub(crate) fn acceptor(self: Arc<Self>) -> TlsAcceptor {
        let mut config = ServerConfig::builder_with_provider(default_provider().into())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("the provider has TLS 1.3")
            .with_no_client_auth()
            .with_cert_resolver(self);
        config.alpn_protocols = vec![b"http/1.1".into(), b"http/1.0".into()];
        Arc::new(config).into()
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(lock(&self.0).clone())
    }
}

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
        Error::content(&home.path(key_name), format_args!("it cannot serve {}: {fault}", chain_name.display()))
    })
}

/// Issuing costs nothing, so it is done at every start and renewal, and no date or list of hosts needs comparing.
fn issue(home: &Home, hosts: &[String]) -> Result<String> {
    if !home.path(KEY).exists() {
        home.write(KEY, SECRET, &Zeroizing::new(KeyPair::generate()?.serialize_pem()))?;
    }
    let read_key = |name| KeyPair::from_pem(&home.read(name)?).map_err(|_| not_a_key(home, Path::new(name)));
    let (key, ca_key) = (read_key(KEY)?, read_key(CA_KEY)?);

    let mut params = named(CertificateParams::new(hosts)?, "swoosh registry", SERVER_DAYS);
    // The default serial number depends on the key alone, and would repeat.
    params.serial_number = Some(crate::now().into());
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
fn authority(key: &KeyPair) -> CertificateParams {
    let name = format!("swoosh registry CA {:.16}", Hash::of(key.public_key_raw()));
    let mut params = named(CertificateParams::default(), &name, CA_DAYS);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}

/// It is valid from yesterday, for clients whose clocks are behind.
fn named(mut params: CertificateParams, name: &str, days: u32) -> CertificateParams {
    let start = SystemTime::now() - DAY;
    (params.not_before, params.not_after) = (start.into(), (start + days * DAY).into());
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

fn not_a_key(home: &Home, name: &Path) -> Error {
    Error::content(&home.path(name), "this is not a whole, unencrypted PEM private key")
}
