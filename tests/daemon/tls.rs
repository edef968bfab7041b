//! The protocol and the server's certificate.

use std::fs;
use std::io::{Read, Write};
use std::process::Command;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use rustls::{NamedGroup, ProtocolVersion};
use swoosh_registry::{Client, Error, Registry};

use crate::daemon::Daemon;
use crate::http::Tls;
use crate::site::{Site, wait_until};
use crate::tools::{follow_certificate_recipe, have, pkid_at};

pub(crate) fn handshake(site: &Site) -> std::io::Result<Tls> {
    let mut stream = site.http.tls();
    stream.conn.complete_io(&mut stream.sock).map(|_| stream)
}

#[test]
fn the_handshake_is_tls_1_3_with_a_post_quantum_key_exchange() {
    let connection = handshake(&Site::start("")).unwrap().conn;
    assert_eq!(connection.protocol_version(), Some(ProtocolVersion::TLSv1_3));
    assert_eq!(connection.negotiated_key_exchange_group().unwrap().name(), NamedGroup::X25519MLKEM768);
}

#[test]
fn tls_1_2_and_plain_http_get_only_an_alert() {
    const ALERT: u8 = 21;
    const PROTOCOL_VERSION: u8 = 70;
    let site = Site::start("");
    let answer = |request: &[u8]| {
        let mut stream = site.http.tcp();
        let mut record = [0; 7];
        stream.write_all(request).unwrap();
        stream.read_exact(&mut record).unwrap();
        record
    };

    // Written out, because this build of rustls cannot speak TLS 1.2. It offers ECDHE-ECDSA-AES128-GCM-SHA256, and its
    // extensions name P-256, uncompressed points, and ECDSA with SHA-256.
    let extensions =
        b"\x00\x16\x00\x0a\x00\x04\x00\x02\x00\x17\x00\x0b\x00\x02\x01\x00\x00\x0d\x00\x04\x00\x02\x04\x03";
    let hello = [b"\x03\x03", &[7; 32][..], b"\x00\x00\x02\xc0\x2b\x01\x00", extensions].concat();
    let length = hello.len() as u8;
    let record = answer(&[&[22, 3, 1, 0, length + 4, 1, 0, 0, length][..], &hello].concat());
    assert_eq!((record[0], record[6]), (ALERT, PROTOCOL_VERSION));
    assert_eq!(answer(b"GET /healthz HTTP/1.1\r\n\r\n")[0], ALERT);
}

#[test]
fn another_registry_s_ca_is_refused() {
    let daemon = Daemon::start();
    let other = Daemon::start();
    let registry = Registry::new(&daemon.url(), other.registry().ca(), daemon.registry().log_key().clone()).unwrap();
    assert!(matches!(Client::ephemeral(registry, None).unwrap().directory(Duration::ZERO), Err(Error::Tls(_))));
}

#[test]
fn a_restart_replaces_an_expired_certificate_under_the_same_ca() {
    if !have(&["faketime"], "renewing the certificate") {
        return;
    }
    let mut daemon = Daemon::stopped();
    daemon.restart_through(pkid_at("-100d"));
    let mut site = Site::from(daemon);
    let error = handshake(&site).expect_err("a certificate of 90 days has expired");
    assert!(error.to_string().contains("expired"), "{error}");

    site.daemon.restart();
    site.head();
}

#[test]
fn an_operator_may_supply_the_certificate() {
    let mut daemon = Daemon::start();
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(daemon.path("own.pem"), own.cert.pem()).unwrap();
    fs::write(daemon.path("own.key"), own.signing_key.serialize_pem()).unwrap();
    let identity = daemon.registry().identity();

    daemon.configure("certificate = { chain = 'own.pem', key = 'own.key', ca = 'own.pem' }");
    daemon.restart();
    let site = Site::from(daemon);
    assert_eq!(handshake(&site).unwrap().conn.peer_certificates().unwrap(), [own.cert.der().clone()]);
    assert_eq!(site.identity(), identity);
}

#[test]
fn sighup_reloads_the_certificate_and_a_bad_one_keeps_the_old() {
    if !have(&["openssl"], "reloading the certificate") {
        return;
    }
    // Clients trust only the first set's CA.
    let sets = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for set in &sets {
        follow_certificate_recipe(set.path());
    }
    let read = |set: usize, name: &str| fs::read_to_string(sets[set].path().join(name)).unwrap();
    let mut daemon = Daemon::start();
    fs::write(daemon.path("roots.pem"), read(0, "ca.pem")).unwrap();
    fs::write(daemon.path("own.pem"), read(0, "server.crt")).unwrap();
    fs::write(daemon.path("own.key"), read(0, "server.key")).unwrap();
    daemon.configure("certificate = { chain = 'own.pem', key = 'own.key', ca = 'roots.pem' }");
    daemon.restart();
    let site = Site::from(daemon);
    let shown = || handshake(&site).unwrap().conn.peer_certificates().unwrap().to_vec();
    let first = shown();
    assert!(!site.daemon.log().contains("will refuse"), "{}", site.daemon.log());

    let reload = |chain: &str, key: &str, expected: &str| {
        fs::write(site.daemon.path("own.pem"), chain).unwrap();
        fs::write(site.daemon.path("own.key"), key).unwrap();
        site.daemon.signal("HUP");
        wait_until(Duration::from_millis(10), || site.daemon.log().contains(expected));
    };
    reload("", &read(0, "server.key"), "not a whole PEM certificate");
    reload(&read(1, "server.crt"), &read(0, "server.key"), "does not belong");
    reload(&read(1, "server.crt"), &read(1, "server.key"), "clients would refuse the new one");
    assert_eq!(site.daemon.log().matches("ERROR keeping the old certificate").count(), 3);
    assert_eq!(shown(), first);

    let arguments = "req -x509 -key server.key -CA ca.pem -CAkey ca.key -subj /CN=renewed \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    let mut renew = Command::new("openssl");
    renew.args(arguments.split_whitespace()).current_dir(&sets[0]);
    reload(str::from_utf8(&renew.output().unwrap().stdout).unwrap(), &read(0, "server.key"), "reloaded");
    assert_ne!(shown(), first);
}

#[test]
fn a_certificate_that_clients_refuse_gets_a_warning_with_the_cause() {
    let valid_for = |host: &str| CertificateParams::new([host.to_owned()]).unwrap();
    let mut expired = valid_for("127.0.0.1");
    expired.not_after = rcgen::date_time_ymd(2001, 2, 3);
    let mut authority = valid_for("127.0.0.1");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);

    let mut daemon = Daemon::start();
    assert!(!daemon.log().contains("will refuse"), "{}", daemon.log());
    daemon.configure("certificate = { chain = 'own.pem', key = 'own.key', ca = 'own.pem' }");
    for (params, cause) in [(expired, "2001-02-03"), (authority, "CA:TRUE"), (valid_for("other.test"), "other.test")] {
        let key = KeyPair::generate().unwrap();
        fs::write(daemon.path("own.pem"), params.self_signed(&key).unwrap().pem()).unwrap();
        fs::write(daemon.path("own.key"), key.serialize_pem()).unwrap();
        daemon.restart();
        assert!(daemon.log().contains("will refuse") && daemon.log().contains(cause), "{}", daemon.log());
    }
}
