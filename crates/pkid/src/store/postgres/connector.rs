//! Opens a connection to whichever of a database's servers takes writes.
//!
//! The driver would try them in order, from the first each time, and wait for ever for one that is frozen.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, timeout_at};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{AsyncMessage, Client, Config, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::errors::explain;
use crate::error::StoreError;
use crate::store::Result;

/// The longest that one server is waited for before the next is tried as well.
const HEAD_START: Duration = Duration::from_millis(500);

type Connection = tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

/// Opens connections to a database that may have several servers.
#[derive(Clone)]
pub(super) struct Connector {
    /// The driver's settings for each server. Each names one host.
    servers: Vec<Config>,
    tls: MakeRustlsConnect,
    /// The position of the server that answered last, which is tried first.
    preferred: Arc<AtomicUsize>,
}

impl Connector {
    pub(super) fn new(servers: Vec<Config>, tls: MakeRustlsConnect) -> Self {
        Self { servers, tls, preferred: Arc::default() }
    }

    /// Connects to the first server that answers. Returns a client, and the task that drives its socket.
    ///
    /// The error says what became of each server.
    pub(super) async fn connect(&self, timeout: Duration) -> Result<(Client, JoinHandle<()>)> {
        let count = self.servers.len();
        let first = self.preferred.load(Ordering::Relaxed);
        let mut untried = (first..count).chain(0..first).peekable();
        let head_start = HEAD_START.min(timeout / count as u32);
        let deadline = Instant::now() + timeout;

        let mut failures = vec![format!("it did not answer within {}", humantime::format_duration(timeout)); count];
        // Dropping the set ends the attempts that have lost.
        let mut attempts = JoinSet::new();
        while Instant::now() < deadline {
            if let Some(position) = untried.next() {
                let mut config = self.servers[position].clone();
                if config.get_connect_timeout().is_none() {
                    // The driver tries a name's addresses in turn, and a dead one must leave time for the next.
                    config.connect_timeout(timeout / 2);
                }
                let tls = self.tls.clone();
                attempts.spawn(async move { (position, config.connect(tls).await) });
            }
            let until = if untried.peek().is_some() { deadline.min(Instant::now() + head_start) } else { deadline };
            match timeout_at(until, attempts.join_next()).await {
                Ok(Some(Ok((position, Ok((client, connection)))))) => {
                    self.preferred.store(position, Ordering::Relaxed);
                    return Ok((client, tokio::spawn(drive(connection))));
                }
                Ok(Some(Ok((position, Err(error))))) => failures[position] = explain(&error),
                // Every server has refused.
                Ok(None) => break,
                // An attempt has panicked, or the time is up for waiting on those so far.
                Ok(Some(Err(_))) | Err(_) => {}
            }
        }
        Err(StoreError::Database(list_failures(&failures)))
    }
}

/// Joins the servers' failures into one message. It numbers the servers instead of naming them, because a mistyped URL can
/// turn a part of its password into a host.
fn list_failures(failures: &[String]) -> String {
    if let [failure] = failures {
        return failure.clone();
    }
    let numbered: Vec<_> = (1..).zip(failures).map(|(number, failure)| format!("host {number}: {failure}")).collect();
    numbered.join("; ")
}

/// Reads and writes a connection's socket until it ends.
async fn drive(mut connection: Connection) {
    while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
        match message {
            // If somebody cancels a commit's wait for the standby, PostgreSQL warns and then reports success. Hanging up
            // between the two makes the write fail. The routine's name, unlike the message, is never translated.
            Ok(AsyncMessage::Notice(notice)) if notice.routine() == Some("SyncRepWaitForLSN") => {
                tracing::warn!("a commit was not confirmed by the database's synchronous standby");
                return;
            }
            Ok(_) => {}
            Err(error) => {
                tracing::warn!("a connection to the database ended: {}", swoosh_os::printable(&explain(&error)));
                return;
            }
        }
    }
}
