//! `swoosh-pkid serve`.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use swoosh_core::Backend;
use swoosh_program::{BACKEND_VARIABLE, select_backend};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use crate::api::Api;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::ledger::Ledger;
use crate::server;
use crate::store::{self, Store};
use crate::tls::{Certificates, RENEWAL_INTERVAL};

const BACKLOG: u32 = 1024;

/// Run the registry until SIGTERM or SIGINT. An empty or missing directory is set up first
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
    /// off, error, warn, info, or debug, which shows every refusal
    #[arg(long, value_name = "LEVEL", default_value = "info", env = "SWOOSH_LOG")]
    log_level: LevelFilter,
}

impl Serve {
    pub(super) fn run(self) -> Result<()> {
        select_backend().map_err(|fault| Error::Usage(format!("{BACKEND_VARIABLE}: {fault}")))?;
        let logger = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(self.log_level);
        logger.log_internal_errors(false).with_target(false).init();
        // The allocator's huge pages would cost every thread megabytes. If the kernel refuses, so be it.
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::disable_transparent_huge_pages(true);

        let store = self.open_store()?;
        let config = self.home.config()?;
        // Only the paper's suites need the matrix. An old key of one that is no longer allowed expands it on demand.
        if config.suites.iter().any(|suite| suite.allows_one_side()) {
            // Without this thread, the first proof expands it.
            let _ = std::thread::Builder::new().spawn(swoosh_core::preload_matrix);
        }
        let ledger = Ledger::open(store, config.limits.min_free_bytes)?;
        // Dropping the runtime waits for the writes that have begun.
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(64).build();
        runtime.map_err(failed("start threads"))?.block_on(self.serve(config, ledger))
    }

    fn open_store(&self) -> Result<Arc<dyn Store>> {
        let home = &self.home;
        if home.is_used() {
            store::open(home)
        } else if home.has_config() {
            home.set_up(None, None)
        } else if home.is_empty() {
            home.set_up(Some(&Config::template(self.listen, &[], &[])), None)
        } else {
            let directory = home.path("");
            Err(Error::Usage(format!("{} is neither a registry nor empty; check --dir", directory.display())))
        }
    }

    async fn serve(self, config: Config, ledger: Ledger) -> Result<()> {
        let mut terminate = signal(SignalKind::terminate()).map_err(failed("handle signals"))?;
        let mut interrupt = signal(SignalKind::interrupt()).map_err(failed("handle signals"))?;
        let (home, wanted) = (self.home, self.listen.unwrap_or(config.listen));
        let (log_key, admin) = (home.log_key()?, home.admin_hash()?);
        home.renew_missing_authority(&config)?;
        let certificates = Certificates::new(&home, &config)?;
        let (address, listener) = listen(wanted).map_err(failed(&format!("listen on {wanted}")))?;
        home.publish(&config, address.port(), log_key.verifying_key())?;

        let (identity, entries) = (log_key.verifying_key().identity(), ledger.log().entries().len());
        tracing::info!(%identity, entries, backend = %Backend::current(), "opened the registry");
        let api = Arc::new(Api::new(config, ledger, log_key, admin).map_err(failed("start threads"))?);
        tokio::spawn(renew(certificates.clone(), home, api.clone()));
        tracing::info!("listening on https://{address}");

        let stop = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        server::run(listener, certificates.acceptor(), api, stop).await;
        Ok(())
    }
}

async fn renew(certificates: Arc<Certificates>, home: Home, api: Arc<Api>) {
    loop {
        tokio::time::sleep(RENEWAL_INTERVAL).await;
        tokio::task::block_in_place(|| certificates.renew(&home, &api.config));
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
