//! TLS failures in plain words. This module is internal, and has no stable interface.

use std::error::Error;
use std::io;
use std::time::{Duration, UNIX_EPOCH};

use rustls::pki_types::UnixTime;
use rustls::{AlertDescription, CertificateError};

/// The last second of the year 9999, which is the last that RFC 3339 can write.
const LAST_SECOND: u64 = 253_402_300_799;

/// Says why a client could not talk TLS with a server, in a clause that starts with "the server".
pub fn describe(error: &rustls::Error) -> String {
    use rustls::Error::*;

    match error {
        InvalidCertificate(fault) => format!("the server's TLS certificate {}", describe_certificate(fault)),
        NoCertificatesPresented => "the server sent no TLS certificate".into(),
        AlertReceived(AlertDescription::ProtocolVersion) => "the server does not speak TLS 1.3".into(),
        AlertReceived(AlertDescription::HandshakeFailure | AlertDescription::InsufficientSecurity)
        | PeerIncompatible(_) => {
            "the server agrees on no TLS version and cipher with this client; it may not speak TLS 1.3".into()
        }
        AlertReceived(AlertDescription::CertificateRequired) => "the server demands a client certificate".into(),
        AlertReceived(AlertDescription::UnrecognisedName) => "the server does not serve this host name".into(),
        AlertReceived(alert) => format!("the server ended the connection with the TLS alert {alert:?}"),
        InvalidMessage(_) => "the server's answer is not TLS; another service may have that port".into(),
        other => format!("the server's TLS connection failed: {other}"),
    }
}

/// Finds the TLS failure behind `error`, if there is one among its causes.
pub fn find<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    if let Some(failure) = error.downcast_ref() {
        return Some(failure);
    }
    // The `source` of an I/O error skips the error that it wraps.
    match error.downcast_ref::<io::Error>() {
        Some(wrapper) => find(wrapper.get_ref()?),
        None => find(error.source()?),
    }
}

/// Says what is wrong with a certificate, as the rest of a sentence about it.
fn describe_certificate(fault: &CertificateError) -> String {
    use CertificateError::*;

    match fault {
        ExpiredContext { time, not_after } => {
            format!("expired at {}, and this machine's clock says {}", date(*not_after), date(*time))
        }
        NotValidYetContext { time, not_before } => {
            format!("is not valid before {}, and this machine's clock says {}", date(*not_before), date(*time))
        }
        Expired => "has expired".into(),
        NotValidYet => "is not valid yet".into(),
        UnknownIssuer => "is not issued by a trusted CA, or its chain lacks an intermediate certificate".into(),
        BadSignature => "is not signed by the trusted CA, but perhaps by another of the same name".into(),
        NotValidForNameContext { expected, presented } if presented.is_empty() => {
            format!("has no subjectAltName, which must name {}; a common name does not count", expected.to_str())
        }
        NotValidForNameContext { expected, presented } => {
            format!("is not for {}: its subjectAltName has {}", expected.to_str(), presented.join(", "))
        }
        NotValidForName => "is for another host".into(),
        InvalidPurpose | InvalidPurposeContext { .. } => {
            "is not for servers: its extendedKeyUsage lacks serverAuth".into()
        }
        Revoked => "is revoked".into(),
        BadEncoding => "is damaged".into(),
        UnsupportedSignatureAlgorithmContext { .. } | UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            "is signed with an algorithm that is too weak, such as SHA-1, or unknown".into()
        }
        Other(other) => match other.0.downcast_ref() {
            Some(webpki::Error::CaUsedAsEndEntity) => {
                "is a CA (CA:TRUE), as a self-signed one from `openssl req -x509` is; a server needs one with CA:FALSE"
                    .into()
            }
            Some(webpki::Error::UnsupportedCertVersion) => {
                "has X.509 version 1; a server needs version 3, with a subjectAltName".into()
            }
            Some(webpki::Error::EndEntityUsedAsCa) => "is issued by a certificate that is not a CA".into(),
            Some(webpki::Error::UnsupportedCriticalExtension) => "has an unknown critical extension".into(),
            _ => format!("is refused: {other}"),
        },
        other => format!("is refused: {other}"),
    }
}

fn date(time: UnixTime) -> humantime::Rfc3339Timestamp {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(time.as_secs().min(LAST_SECOND)))
}
