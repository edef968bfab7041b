//! A connection URL, read as libpq reads it. No message here quotes a value, which may be a part of a password.
//!
//! The driver's own parser adds `?host=` and `?port=` to the hosts and ports before the slash, where libpq replaces
//! them, and it knows none of the files for TLS. So those are read here, and it gets the rest.

use std::ffi::OsString;
use std::net::IpAddr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use tokio_postgres::Config;
use tokio_postgres::config::Host;
use zeroize::Zeroizing;

use super::errors::explain;

const DEFAULT_PORT: u16 = 5432;
/// The `sslrootcert` that stands for the operating system's authorities.
const SYSTEM: &str = "system";

/// The parts of a URL.
pub(super) struct Url {
    /// The URL with absolute paths, because the daemon will run in another working directory.
    pub(super) text: Zeroizing<String>,
    pub(super) servers: Vec<Server>,
    pub(super) tls: TlsOptions,
    /// All other settings, as the driver has parsed them. It names no host and no port.
    pub(super) config: Config,
}

/// One of the places where the database may be.
pub(super) struct Server {
    pub(super) host: Host,
    /// The `hostaddr`, which is used in place of looking `host` up. The certificate must still name `host`.
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

/// The parameters `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.
#[derive(Default)]
pub(super) struct TlsOptions {
    pub(super) mode: Option<String>,
    pub(super) roots: Option<Roots>,
    pub(super) certificate: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
}

/// What `sslrootcert` names.
pub(super) enum Roots {
    System,
    File(PathBuf),
}

/// The lists that say where the servers are, still percent-encoded.
#[derive(Default)]
struct Locations<'a> {
    hosts: Vec<&'a str>,
    addresses: Vec<&'a str>,
    ports: Vec<&'a str>,
}

impl Url {
    pub(super) fn parse(url: &str) -> Result<Self, String> {
        let url = url.trim();
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let Some(rest) = base.strip_prefix("postgresql://").or_else(|| base.strip_prefix("postgres://")) else {
            return Err("a database is written like postgresql://USER@HOST:PORT/NAME".into());
        };
        // If a password held an unescaped @ or ?, a part of it would be taken for the host.
        if base.matches('@').count() > 1 || query.contains('@') {
            return Err("in a name, password or parameter, write @ as %40 and ? as %3F".into());
        }
        let (credentials, rest) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        let (authority, name) = rest.split_once('/').unwrap_or((rest, ""));

        let mut text = Zeroizing::new(base.to_owned());
        let mut for_driver = Zeroizing::new(format!("postgresql://{credentials}/{name}?"));
        let mut in_query = Locations::default();
        let mut tls = TlsOptions::default();
        for (position, parameter) in query.split('&').filter(|parameter| !parameter.is_empty()).enumerate() {
            let (key, value) = parameter.split_once('=').ok_or("a parameter is written like NAME=VALUE")?;
            let mut value_to_save = Zeroizing::new(value.to_owned());
            match (key, value) {
                ("host", _) => in_query.hosts.push(value),
                ("hostaddr", _) => in_query.addresses.push(value),
                ("port", _) => in_query.ports.push(value),
                ("sslmode", _) => tls.mode = Some(value.into()),
                ("ssl", "true") => tls.mode = Some("require".into()),
                ("sslrootcert" | "sslcert" | "sslkey", "") => {}
                ("sslrootcert", SYSTEM) => tls.roots = Some(Roots::System),
                ("sslrootcert", _) => tls.roots = Some(Roots::File(make_absolute(&mut value_to_save)?)),
                ("sslcert", _) => tls.certificate = Some(make_absolute(&mut value_to_save)?),
                ("sslkey", _) => tls.key = Some(make_absolute(&mut value_to_save)?),
                ("keepalives_count", _) => for_driver.extend(["keepalives_retries=", value, "&"]),
                // These ask for what the daemon does anyway.
                ("target_session_attrs", "primary")
                | ("gssencmode", "disable" | "prefer")
                | ("sslsni", "1")
                | ("sslcompression" | "client_encoding" | "fallback_application_name", _) => {}
                // A name like this may be a secret, which the driver's error would quote.
                _ if !swoosh_os::may_be_quoted(key.as_bytes()) => {
                    return Err(format!("the URL has an unknown parameter ({})", swoosh_os::NOT_SHOWN));
                }
                _ => for_driver.extend([parameter, "&"]),
            }
            text.extend([if position == 0 { "?" } else { "&" }, key, "=", &value_to_save]);
        }

        let config = for_driver.parse().map_err(|error| explain(&error))?;
        let servers = Locations::of_authority(authority)?.replaced_by(in_query).servers()?;
        Ok(Self { text, servers, tls, config })
    }
}

impl Server {
    /// Whether connections to it stay on this machine.
    pub(super) fn is_local(&self) -> bool {
        let is_local_host = match &self.host {
            Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
            Host::Unix(_) => true,
        };
        is_local_host && self.address.is_none_or(|address| address.is_loopback())
    }
}

impl<'a> Locations<'a> {
    /// Reads `HOST[:PORT],…`, where an IPv6 address has brackets.
    fn of_authority(authority: &'a str) -> Result<Self, String> {
        let mut locations = Self::default();
        for server in authority.split(',') {
            let (host, port) = match server.strip_prefix('[') {
                Some(rest) => {
                    let (host, rest) = rest.split_once(']').ok_or("an IPv6 address lacks its closing bracket")?;
                    (host, rest.strip_prefix(':').unwrap_or(rest))
                }
                None => server.split_once(':').unwrap_or((server, "")),
            };
            locations.hosts.push(host);
            locations.ports.push(port);
        }
        Ok(locations)
    }

    /// Lets the lists in the URL's query replace those before its slash.
    fn replaced_by(self, query: Self) -> Self {
        Self {
            hosts: if query.hosts.is_empty() { self.hosts } else { query.hosts },
            addresses: query.addresses,
            ports: if query.ports.is_empty() { self.ports } else { query.ports },
        }
    }

    /// Pairs each host with its address and its port.
    fn servers(&self) -> Result<Vec<Server>, String> {
        let addresses = decode_lists(&self.addresses);
        let hosts = if self.hosts == [""] { addresses.clone() } else { decode_lists(&self.hosts) };
        let ports = decode_lists(&self.ports);
        if hosts.is_empty() || hosts.iter().any(|host| host.is_empty()) {
            return Err("the URL names no host; for a local socket, add ?host=/var/run/postgresql".into());
        }
        if ports.len() != 1 && ports.len() != hosts.len() {
            return Err("the URL must have one port, or one for each host".into());
        }
        if !addresses.is_empty() && addresses.len() != hosts.len() {
            return Err("the URL must have no hostaddr, or one for each host".into());
        }

        let mut servers = Vec::new();
        for (position, host) in hosts.into_iter().enumerate() {
            let host = if host.starts_with('/') { Host::Unix(host.into()) } else { Host::Tcp(host) };
            let address = match addresses.get(position) {
                Some(address) => Some(address.parse().map_err(|_| "a hostaddr is an IP address")?),
                None => None,
            };
            let port = match ports.get(position).unwrap_or(&ports[0]).as_str() {
                "" => DEFAULT_PORT,
                port => port.parse().map_err(|_| "a port is a number up to 65535")?,
            };
            servers.push(Server { host, address, port });
        }
        Ok(servers)
    }
}

/// Decodes percent-encoded, comma-separated lists, and returns all their items.
fn decode_lists(lists: &[&str]) -> Vec<String> {
    let mut items = Vec::new();
    for list in lists {
        items.extend(percent_decode_str(list).decode_utf8_lossy().split(',').map(String::from));
    }
    items
}

/// Makes a percent-encoded path absolute, and also returns it decoded.
fn make_absolute(encoded: &mut String) -> Result<PathBuf, String> {
    let path = PathBuf::from(OsString::from_vec(percent_decode_str(encoded).collect()));
    if path.is_absolute() {
        return Ok(path);
    }
    let path = std::path::absolute(path).map_err(|cause| format!("cannot find the working directory: {cause}"))?;
    *encoded = percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC).to_string();
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_and_ports_are_those_that_psql_takes() {
        for (rest, expected) in [
            ("db/a", "db 5432"),
            ("db/a?port=6", "db 6"),
            ("db:5/a?port=6", "db 6"),
            ("u:p@db:5/a?host=/run/pg", "/run/pg 5"),
            ("u@:5/a?host=%2Frun%2Fpg", "/run/pg 5"),
            ("%2Frun%2Fpg/a", "/run/pg 5432"),
            ("one:5,[::1],three:7/a", "one 5, ::1 5432, three 7"),
            ("one,two/a?port=6", "one 6, two 6"),
            ("/a?host=one,two&port=5,6", "one 5, two 6"),
            ("/a?host=one&port=5&host=two&port=6", "one 5, two 6"),
            ("?hostaddr=192.0.2.1&gssencmode=disable&keepalives_count=3", "192.0.2.1 5432"),
        ] {
            let describe = |server: &Server| match &server.host {
                Host::Tcp(name) => format!("{name} {}", server.port),
                Host::Unix(path) => format!("{} {}", path.display(), server.port),
            };
            let url = Url::parse(&format!("postgresql://{rest}")).unwrap();
            assert_eq!(url.servers.iter().map(describe).collect::<Vec<_>>().join(", "), expected, "{rest}");
        }
    }

    #[test]
    fn the_saved_url_has_absolute_paths() {
        let saved = Url::parse("postgres://u:p@db/a?sslcert=c.pem&port=6&sslkey=/k.pem").unwrap().text;
        assert!(saved.starts_with("postgres://u:p@db/a?sslcert=%2F") && saved.ends_with("&port=6&sslkey=/k.pem"));
        let again = Url::parse(&saved).unwrap();
        assert_eq!(again.tls.certificate, Some(std::env::current_dir().unwrap().join("c.pem")));
        assert_eq!(again.text, saved);
    }
}
