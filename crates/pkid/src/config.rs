//! `pkid.toml`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use rustls::pki_types::ServerName;
use serde::{Deserialize, Deserializer, de};
use swoosh_base::text::Position;
use swoosh_core::Suite;

const VERSION: i64 = 1;
/// A link to `config/pkid.toml`, so that the package holds it too.
const TEMPLATE: &str = include_str!("pkid.toml");

/// The template says what each setting means.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    version: i64,
    pub(crate) listen: SocketAddr,
    pub(crate) hosts: Vec<String>,
    public_url: Option<String>,
    pub(crate) registration: Registration,
    pub(crate) suites: Vec<Suite>,
    pub(crate) certificate: Option<OwnCertificate>,
    pub(crate) limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Registration {
    Invite,
    Open,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OwnCertificate {
    pub(crate) chain: PathBuf,
    pub(crate) key: PathBuf,
    pub(crate) ca: PathBuf,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub(crate) max_body_bytes: NonZeroUsize,
    pub(crate) max_bodies: NonZeroU32,
    pub(crate) handshake_timeout: Timeout,
    pub(crate) header_timeout: Timeout,
    pub(crate) body_timeout: Timeout,
    pub(crate) idle_timeout: Timeout,
    pub(crate) write_timeout: Timeout,
    pub(crate) max_connections: NonZeroUsize,
    pub(crate) max_connections_per_address: NonZeroUsize,
    pub(crate) displace_after: Timeout,
    pub(crate) max_verifications: u16,
    pub(crate) verification_queue: u32,
    pub(crate) failures_per_minute: NonZeroU32,
    pub(crate) writes_per_minute: NonZeroU32,
    pub(crate) min_free_bytes: u64,
    pub(crate) database_timeout: Timeout,
}

/// More than nothing, and short enough to add to a clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Timeout(pub(crate) Duration);

impl Config {
    /// The text of a new file. Without `hosts`, the address that it listens on is the host. Without `suites`, it
    /// allows them all.
    pub(crate) fn template(listen: Option<SocketAddr>, hosts: &[String], suites: &[Suite]) -> String {
        let default = Self::default();
        let listen = listen.unwrap_or(default.listen);
        let hosts = match hosts {
            [] if listen.ip().is_unspecified() || listen.ip() == default.listen.ip() => default.hosts,
            [] => vec![listen.ip().to_string()],
            given => given.to_vec(),
        };
        let suites = if suites.is_empty() { Suite::ALL } else { suites };
        let suite_names: Vec<_> = without_repeats(suites).into_iter().map(Suite::as_str).collect();
        let fill = |line: &str| match line.split_once(" = ") {
            Some(("listen", _)) => format!("listen = \"{listen}\"\n"),
            Some(("hosts", _)) => format!("hosts = {}\n", toml::Value::from(hosts.clone())),
            Some(("suites", _)) => format!("suites = {}\n", toml::Value::from(suite_names.clone())),
            _ => format!("{line}\n"),
        };
        TEMPLATE.lines().map(fill).collect()
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let locate = |error: toml::de::Error| {
            format!("line {}: {}", Position::of_span(text, error.span()).line, error.message())
        };
        // A newer version is named before its settings can be called unknown.
        match toml::from_str::<toml::Table>(text).map_err(locate)?.get("version") {
            Some(toml::Value::Integer(VERSION)) => {}
            Some(&toml::Value::Integer(newer)) if newer > VERSION => {
                return Err(format!("it has version {newer}; a newer release may know it"));
            }
            Some(_) => return Err(format!("`version` must be the number {VERSION}, without quotes")),
            None => return Err(format!("it must start with `version = {VERSION}`")),
        }
        let mut config: Self = toml::from_str(text).map_err(locate)?;
        config.suites = without_repeats(&config.suites);
        if config.hosts.is_empty() || config.suites.is_empty() {
            return Err("`hosts` and `suites` cannot be empty".into());
        }
        match config.hosts.iter().find(|host| ServerName::try_from(host.as_str()).is_err()) {
            Some(host) => Err(format!("the host {host:?} is not a DNS name or an IP address, without a port")),
            None => Ok(config),
        }
    }

    /// Where clients find a daemon that listens on `port`.
    pub(crate) fn url(&self, port: u16) -> String {
        self.public_url.clone().unwrap_or_else(|| match self.hosts[0].parse::<IpAddr>() {
            Ok(address) => format!("https://{}", SocketAddr::new(address, port)),
            Err(_) => format!("https://{}:{port}", self.hosts[0]),
        })
    }
}

/// Keeps the first place of each suite, since the order is one of preference.
fn without_repeats(suites: &[Suite]) -> Vec<Suite> {
    let mut distinct = Vec::new();
    for suite in suites {
        if !distinct.contains(suite) {
            distinct.push(*suite);
        }
    }
    distinct
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: VERSION,
            listen: (Ipv4Addr::LOCALHOST, 8443).into(),
            hosts: vec!["127.0.0.1".into(), "localhost".into()],
            public_url: None,
            registration: Registration::Invite,
            // Clients of the first release take a key of any other suite for a lie, so the operator must ask for those.
            suites: vec![Suite::SwooshX25519, Suite::Swoosh],
            certificate: None,
            limits: Limits::default(),
        }
    }
}

impl Limits {
    /// How many proofs and signatures are verified at once.
    pub(crate) fn verifiers(&self) -> usize {
        match self.max_verifications {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            count => count.into(),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        let seconds = |count| Timeout(Duration::from_secs(count));
        Self {
            max_body_bytes: const { NonZeroUsize::new(1 << 20).unwrap() },
            max_bodies: const { NonZeroU32::new(32).unwrap() },
            handshake_timeout: seconds(5),
            header_timeout: seconds(5),
            body_timeout: seconds(30),
            idle_timeout: seconds(30),
            write_timeout: seconds(30),
            max_connections: const { NonZeroUsize::new(512).unwrap() },
            max_connections_per_address: const { NonZeroUsize::new(128).unwrap() },
            displace_after: seconds(2),
            max_verifications: 0,
            verification_queue: 256,
            failures_per_minute: const { NonZeroU32::new(30).unwrap() },
            writes_per_minute: const { NonZeroU32::new(600).unwrap() },
            min_free_bytes: 256 << 20,
            database_timeout: seconds(5),
        }
    }
}

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A time in months is refused, so it needs no warning.
        match String::deserialize(deserializer).map(|text| swoosh_os::duration::parse(&text, |_| ())) {
            Ok(Ok(time)) if !time.is_zero() && time <= Duration::from_hours(24) => Ok(Self(time)),
            _ => Err(de::Error::custom("a timeout is written like \"500ms\" or \"10s\", above zero and up to a day")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commented_file_holds_the_defaults() {
        assert_eq!(Config::parse(TEMPLATE), Ok(Config { suites: Suite::ALL.into(), ..Config::default() }));
        assert_eq!(Config::parse("version = 1"), Ok(Config::default()));
        assert_eq!(Config::template(None, &[], &[]), TEMPLATE);
    }

    #[test]
    fn suites_keep_their_order_and_are_the_papers_unless_named() {
        let suites = |text: &str| Config::parse(text).unwrap().suites;
        assert_eq!(suites("version = 1"), [Suite::SwooshX25519, Suite::Swoosh]);
        let text = "version = 1\nsuites = ['swoosh', 'ring', 'ring-8k-x25519']";
        assert_eq!(suites(text), [Suite::Swoosh, Suite::Ring8kX25519]);
        let written = Config::template(None, &[], &[Suite::Ring16k, Suite::Swoosh, Suite::Ring16k]);
        assert!(written.contains("\nsuites = [\"ring-16k\", \"swoosh\"]\n"));
    }

    #[test]
    fn the_url_follows_the_first_host() {
        let url = |listen: &str, hosts: &[String]| {
            Config::parse(&Config::template(listen.parse().ok(), hosts, &[])).unwrap().url(9)
        };
        assert_eq!(url("[::1]:0", &[]), "https://[::1]:9");
        assert_eq!(url("0.0.0.0:0", &[]), "https://127.0.0.1:9");
        assert_eq!(url("0.0.0.0:0", &["keys.test".into(), "::1".into()]), "https://keys.test:9");
    }

    #[test]
    fn each_fault_is_named() {
        for (text, fault) in [
            ("", "version = 1"),
            ("version = '1'", "without quotes"),
            ("version = 2\nnovel = true", "version 2"),
            ("version = 1\n[limits]\nmax_body = 1", "line 3: unknown field `max_body`"),
            ("version = 1\n[limits]\nmax_bodies = 0", "nonzero"),
            ("version = 1\n[limits]\nidle_timeout = 5", "line 3: a timeout"),
            ("version = 1\nhosts = []", "cannot be empty"),
            ("version = 1\nhosts = ['keys.test:443']", "without a port"),
        ] {
            let message = Config::parse(text).unwrap_err();
            assert!(message.contains(fault), "{message}");
        }
    }
}
