//! The proxy that the environment names for a registry.

use std::env;
use std::fmt;

use hyper_util::client::proxy::matcher::Matcher;
use ureq::http::Uri;

/// The variables that name a proxy, in curl's order. curl would not use the last two for HTTPS, but the first release did.
const PROXY_VARIABLES: [&str; 6] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "HTTP_PROXY", "http_proxy"];
/// The variables that name the hosts which need no proxy.
const EXCEPTION_VARIABLES: [&str; 2] = ["no_proxy", "NO_PROXY"];

/// A proxy, with the variable that named it. Displaying it shows no user and no password.
pub(super) struct Proxy {
    pub(super) server: ureq::Proxy,
    variable: &'static str,
}

impl Proxy {
    /// Finds the proxy for `url`, if any. A variable that cannot be understood is an error, not a reason to go direct.
    pub(super) fn from_environment(url: &str) -> Result<Option<Self>, String> {
        let Some((variable, value)) = first_set(&PROXY_VARIABLES) else { return Ok(None) };
        if first_set(&EXCEPTION_VARIABLES).is_some_and(|(_, exceptions)| is_excepted(url, &exceptions)) {
            return Ok(None);
        }
        // An unescaped `/`, `?` or `#` would end the authority, and make a part of the password pass for the port.
        let has_whole_password = |server: &ureq::Proxy| {
            server.uri().authority().is_some_and(|authority| authority.as_str().contains('@') == value.contains('@'))
        };
        match ureq::Proxy::new(&value).ok().filter(has_whole_password) {
            Some(server) => Ok(Some(Self { server, variable })),
            None => Err(format!(
                "{variable} does not name a proxy as SCHEME://[USER:PASSWORD@]HOST:PORT, with http, https, socks4, \
                 socks4a, socks5 or socks5h, and with %XX for punctuation in the password"
            )),
        }
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { server, variable } = self;
        write!(f, "the {} proxy {}:{} of {variable}", server.protocol(), server.host(), server.port())
    }
}

/// Returns the first of `variables` that is set and not empty, with its value.
fn first_set(variables: &[&'static str]) -> Option<(&'static str, String)> {
    variables.iter().find_map(|&variable| {
        let value = env::var_os(variable)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some((variable, value))
    })
}

/// Whether the host of `url` is among `exceptions`: addresses, ranges of them, and domains with all below them.
fn is_excepted(url: &str, exceptions: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else { return false };
    let matcher = Matcher::builder().https("any.proxy").no(exceptions).build();
    // The first release went by ureq's patterns, such as `10.*` and `*.example.org`. They also give `*` curl's meaning.
    let patterns = exceptions.split(',').map(str::trim).filter(|pattern| !pattern.is_empty());
    let as_released =
        patterns.fold(ureq::Proxy::builder(ureq::ProxyProtocol::Http), |proxy, pattern| proxy.no_proxy(pattern));
    matcher.intercept(&uri).is_none() || as_released.build().is_ok_and(|proxy| proxy.is_no_proxy(&uri))
}

#[test]
fn a_domain_is_excepted_with_or_without_a_wildcard() {
    for exceptions in ["example.org", ".example.org", "localhost, *.example.org"] {
        assert!(is_excepted("https://keys.example.org", exceptions));
        assert!(!is_excepted("https://example.com", exceptions));
    }
    for exceptions in ["10.*", "10.0.0.", "localhost,*"] {
        assert!(is_excepted("https://10.0.0.1:8443", exceptions));
    }
}
