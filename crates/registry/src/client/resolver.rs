//! Looking up a host's addresses, also where a limit on processes allows no further thread.

use std::sync::mpsc;
use std::thread;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::time::Duration;
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

/// Makes an agent with ureq's defaults, but for the resolver: ureq's own panics if it cannot start a thread.
pub(super) fn agent(config: Config) -> ureq::Agent {
    ureq::Agent::with_parts(config, DefaultConnector::new(), ThreadIfPossible)
}

/// A resolver that looks up on another thread, so that it can time out, or on this one if no thread can be started.
#[derive(Debug)]
struct ThreadIfPossible;

impl Resolver for ThreadIfPossible {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        // Without a deadline, ureq's resolver stays on the thread that calls it.
        let no_deadline = NextTimeout { after: Duration::NotHappening, ..timeout };
        let look_up = move |uri: &Uri, config: &Config| DefaultResolver::default().resolve(uri, config, no_deadline);

        let (sender, receiver) = mpsc::channel();
        let own_uri = uri.clone();
        let own_config = config.clone();
        let spawned = thread::Builder::new().spawn(move || {
            let addresses = look_up(&own_uri, &own_config);
            // After a timeout nobody is listening.
            let _ = sender.send(addresses);
        });
        match spawned {
            Ok(_) => receiver.recv_timeout(*timeout.after).unwrap_or(Err(ureq::Error::Timeout(timeout.reason))),
            // Only the system's own time limit for a look-up ends this wait.
            Err(_) => look_up(uri, config),
        }
    }
}
