//! `swoosh-pkid serve`.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use swoosh_core::Backend;
use swoosh_os::{BACKEND_VARIABLE, parse_variable};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::level_filters::LevelFilter;

use crate::api::Api;
use crate::clock::Clock;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::ledger::Ledger;
use crate::store::{self, Store};
use crate::tls::{self, ServedCertificate};
use crate::{now, server};

const BACKLOG: u32 = 1024;
const RENEWAL_INTERVAL: Duration = Duration::from_hours(1);
/// No timer fires when the clock is set, so it is read this often.
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);

/// Run the registry until SIGTERM or SIGINT; SIGHUP reloads the certificate. An empty or missing directory is set up first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  swoosh-pkid serve --dir registry
  swoosh-pkid serve --dir registry --listen 127.0.0.1:0    Take a free port, and put it in registry.toml

Environment:
  SWOOSH_BACKEND    portable, avx2 or avx512, in place of the fastest that this CPU has")]
pub(super) struct Serve {
    #[command(flatten)]
    home: Home,
    /// Where to listen, in place of the address in pkid.toml
    #[arg(long, value_name = "ADDR:PORT")]
    listen: Option<SocketAddr>,
    /// Fail if the directory holds no registry, as when its volume is not mounted, and make none
    #[arg(long)]
    no_init: bool,
    /// off, error, warn, info, or debug, which shows every refusal
    #[arg(long, value_name = "LEVEL", default_value = "info", env = "SWOOSH_LOG")]
    log_level: LevelFilter,
}

impl Serve {
    pub(super) fn run(self) -> Result<()> {
        parse_variable(BACKEND_VARIABLE)
            .and_then(|backend| backend.map_or(Ok(()), swoosh_core::Backend::select))
            .map_err(|fault| Error::Usage(format!("{BACKEND_VARIABLE}: {fault}")))?;
        let logger = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(self.log_level);
        logger.log_internal_errors(false).with_target(false).init();
        // The allocator's huge pages would cost every thread megabytes. If the kernel refuses, so be it.
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::disable_transparent_huge_pages(true);

        // Dropping the runtime waits for the writes that have begun.
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(64).build();
        let runtime = runtime.map_err(failed("start threads"))?;
        // This comes before the store, which may be slow to open: until then, the signal would end the process.
        let hangup = runtime.block_on(async { signal(SignalKind::hangup()) }).map_err(failed("handle signals"))?;

        let store = self.open_store()?;
        let config = self.home.config()?;
        server::raise_open_file_limit(&config.limits);
        // Only the paper's suites need the matrix. An old key of one that is no longer allowed expands it on demand.
        if config.suites.iter().any(|suite| suite.allows_one_side()) {
            // Without this thread, the first proof expands it.
            let _ = std::thread::Builder::new().spawn(swoosh_core::preload_matrix);
        }
        let ledger = Ledger::open(store, config.limits.min_free_bytes)?;
        ledger.start_scrub().map_err(failed("start threads"))?;
        runtime.block_on(self.serve(config, ledger, hangup))
    }

    fn open_store(&self) -> Result<Arc<dyn Store>> {
        let home = &self.home;
        if home.is_used() {
            store::open(home)
        } else if self.no_init {
            let directory = home.path("");
            Err(Error::Usage(format!(
                "{} holds no registry, and --no-init makes none; mount its volume, or run `swoosh-pkid init`",
                swoosh_os::quote_path(&directory)
            )))
        } else if home.has_config() {
            home.set_up(None, None)
        } else if home.is_empty() {
            home.set_up(Some(&Config::template(self.listen, &[], &[])), None)
        } else {
            let directory = home.path("");
            Err(Error::Usage(format!("{} is neither a registry nor empty; check --dir", directory.display())))
        }
    }

    async fn serve(self, config: Config, ledger: Ledger, hangup: Signal) -> Result<()> {
        let mut terminate = signal(SignalKind::terminate()).map_err(failed("handle signals"))?;
        let mut interrupt = signal(SignalKind::interrupt()).map_err(failed("handle signals"))?;
        let (home, wanted) = (self.home, self.listen.unwrap_or(config.listen));
        let (log_key, admin) = (home.log_key()?, home.admin_hash()?);
        home.renew_missing_authority(&config)?;
        let loaded_at = now();
        let certificate = tls::certificate(&home, &config)?;
        let (address, listener) = listen(wanted).map_err(failed(&format!("listen on {wanted}")))?;
        home.publish(&config, address.port(), log_key.verifying_key())?;
        let certificate = ServedCertificate::new(certificate, home.registry()?);

        let (identity, entries) = (log_key.verifying_key().identity(), ledger.log().entries().len());
        tracing::info!(%identity, entries, backend = %Backend::current(), "opened the registry");
        let clock = Clock::open(home.clone());
        clock.observe(entries);
        let api = Arc::new(Api::new(config, ledger, clock, log_key, admin).map_err(failed("start threads"))?);
        tokio::spawn(keep_current(certificate.clone(), loaded_at, hangup, home, api.clone()));
        tracing::info!("listening on https://{address}");

        let stop = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        server::run(listener, certificate.acceptor(), api, stop).await;
        Ok(())
    }
}

/// Watches the clock, and loads the certificate again on SIGHUP and whenever the clock has moved an hour either way.
async fn keep_current(
    certificate: Arc<ServedCertificate>,
    mut loaded_at: u64,
    mut hangup: Signal,
    home: Home,
    api: Arc<Api>,
) {
    loop {
        let is_asked = tokio::time::timeout(CLOCK_INTERVAL, hangup.recv()).await.is_ok();
        tokio::task::block_in_place(|| {
            api.observe_clock();
            if !is_asked && now().abs_diff(loaded_at) < RENEWAL_INTERVAL.as_secs() {
                return;
            }
            loaded_at = now();
            let is_replaced = certificate.replace(tls::certificate(&home, &api.config));
            if is_asked && is_replaced {
                tracing::info!("reloaded the certificate");
            }
        });
    }
}

fn listen(address: SocketAddr) -> io::Result<(SocketAddr, TcpListener)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok((socket.local_addr()?, socket.listen(BACKLOG)?))
}

fn failed(action: &str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::System { action: action.into(), cause }
}
