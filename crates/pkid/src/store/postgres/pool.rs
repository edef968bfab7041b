//! A pool of connections with a blocking interface, and a timeout on every call.
//!
//! Writes have one connection of their own, so that reads go on while writes hang. A commit hangs while a synchronous
//! standby is down, and there is no safe way to end that wait: the server's process outlives its socket, and cancelling
//! would show the commit to every reader. So the commit is left waiting, and no write is sent until it has finished.

use std::io;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use deadpool::managed::{self, Metrics, PoolError, RecycleError, RecycleResult};
use deadpool_postgres::ClientWrapper;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::connector::Connector;
use crate::error::StoreError;
use crate::store::Result;
use crate::sync::lock;

const READ_CONNECTIONS: usize = 7;
/// How long calls fail at once after one has timed out, so that those in a queue do not each wait in turn.
const BACKOFF: Duration = Duration::from_secs(1);

/// Finds this role's commits that have waited `$1` seconds for a standby, whichever daemon sent them.
const STUCK_COMMITS: &str = "
    SELECT FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND datname = current_database() AND usename = session_user
        AND coalesce(now() - query_start >= make_interval(secs => $1), true)";

/// The runtime that drives the sockets. It is separate from the HTTP server's, because other commands need it too.
static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("postgres").enable_all().build());

pub(super) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

/// One daemon's connections to its database.
pub(super) struct Pool {
    readers: SubPool,
    writer: SubPool,
    timeout: Duration,
}

/// The connections for reads, or the one for writes.
struct SubPool {
    connections: managed::Pool<Manager>,
    /// Until then, calls fail at once.
    backoff_until: Mutex<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

/// Opens and sets up the connections of a [`SubPool`].
struct Manager {
    connector: Connector,
    access: Access,
    timeout: Duration,
}

/// A connection, which goes back to the pool only through [`release`](Self::release). Otherwise it may be in a
/// transaction or a statement, so it is closed, and the server rolls back.
pub(super) struct PooledConnection<'a> {
    pool: &'a Pool,
    access: Access,
    client: Option<managed::Object<Manager>>,
}

impl Pool {
    /// Makes a pool, which connects when it is first used.
    pub(super) fn new(connector: Connector, timeout: Duration) -> Result<Self> {
        let sub_pool = |access, size| -> Result<SubPool> {
            let manager = Manager { connector: connector.clone(), access, timeout };
            let connections = managed::Pool::builder(manager).max_size(size).build().map_err(StoreError::database)?;
            Ok(SubPool { connections, backoff_until: Instant::now().into() })
        };
        Ok(Self { readers: sub_pool(Access::Read, READ_CONNECTIONS)?, writer: sub_pool(Access::Write, 1)?, timeout })
    }

    /// Takes the one connection for writes.
    pub(super) fn write_connection(&self) -> Result<PooledConnection<'_>> {
        self.connection(Access::Write)
    }

    /// Runs `work` on a connection for reads. It must end any transaction that it begins, unless it fails.
    pub(super) fn read<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        self.connection(Access::Read)?.run_and_release(work)
    }

    /// Runs `work` as [`read`](Self::read) does, but on the connection for writes.
    pub(super) fn write<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        self.write_connection()?.run_and_release(work)
    }

    /// Runs one statement on a connection for reads.
    pub(super) fn query(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        self.read(async |client| query(client, sql, parameters).await)
    }

    /// Runs one statement that changes something, and commits it.
    pub(super) fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<()> {
        self.write(async |client| query(client, sql, parameters).await.map(drop))
    }

    fn connection(&self, access: Access) -> Result<PooledConnection<'_>> {
        let sub_pool = self.sub_pool(access);
        if Instant::now() < *lock(&sub_pool.backoff_until) {
            return Err(self.timeout_error(access));
        }
        let client = self.block_on(access, async {
            sub_pool.connections.get().await.map_err(|error| match error {
                PoolError::Backend(cause) => cause,
                other => StoreError::database(other),
            })
        })?;
        Ok(PooledConnection { pool: self, access, client: Some(client) })
    }

    fn sub_pool(&self, access: Access) -> &SubPool {
        match access {
            Access::Read => &self.readers,
            Access::Write => &self.writer,
        }
    }

    /// Blocks until `work` is done or has timed out. A timeout starts the backoff, and closes all idle connections.
    fn block_on<T>(&self, access: Access, work: impl Future<Output = Result<T>>) -> Result<T> {
        let runtime = RUNTIME.as_ref().map_err(StoreError::database)?;
        if let Ok(outcome) = runtime.block_on(async { tokio::time::timeout(self.timeout, work).await }) {
            return outcome;
        }
        *lock(&self.sub_pool(access).backoff_until) = Instant::now() + BACKOFF;
        // If the server is frozen, each idle connection to it would cost another time-out.
        for sub_pool in [&self.readers, &self.writer] {
            sub_pool.connections.retain(|_, _| false);
        }
        Err(self.timeout_error(access))
    }

    fn timeout_error(&self, access: Access) -> StoreError {
        let timeout = humantime::format_duration(self.timeout);
        StoreError::Database(match access {
            Access::Read => format!("it did not answer within {timeout}"),
            Access::Write => format!("it did not finish a write within {timeout}"),
        })
    }
}

impl managed::Manager for Manager {
    type Type = ClientWrapper;
    type Error = StoreError;

    async fn create(&self) -> Result<ClientWrapper> {
        // It gives up a little before the caller does, so that it can say what became of each server.
        let (client, driver) = self.connector.connect(self.timeout * 9 / 10).await?;
        let client = ClientWrapper::new(client, driver);
        // The server's own limits free the append lock when a daemon hangs or vanishes with it.
        let settings = format!(
            "SET statement_timeout = {0}; SET idle_in_transaction_session_timeout = {0};
             SET default_transaction_isolation = 'read committed';
             SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
                 WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)",
            self.timeout.as_millis().max(1)
        );
        client.batch_execute(&settings).await?;

        // A write that fails closes its connection, so every write after it comes through here.
        let min_wait_seconds = self.timeout.as_secs_f64() / 2.0;
        if self.access == Access::Write && !client.query(STUCK_COMMITS, &[&min_wait_seconds]).await?.is_empty() {
            return Err(StoreError::database(
                "an earlier commit still waits for its synchronous standby, so it takes no changes",
            ));
        }
        Ok(client)
    }

    async fn recycle(&self, client: &mut ClientWrapper, _: &Metrics) -> RecycleResult<StoreError> {
        if client.is_closed() { Err(RecycleError::message("the connection is closed")) } else { Ok(()) }
    }
}

impl PooledConnection<'_> {
    /// Runs `work` on this connection, within the pool's timeout.
    pub(super) fn run<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        let client = self.client.as_ref().expect("it is taken only when the connection is released or dropped");
        self.pool.block_on(self.access, work(client))
    }

    /// Returns the connection to the pool. It must not be in a transaction.
    pub(super) fn release(mut self) {
        self.client = None;
    }

    fn run_and_release<T>(self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        let output = self.run(work)?;
        self.release();
        Ok(output)
    }
}

impl Drop for PooledConnection<'_> {
    fn drop(&mut self) {
        if let Some(client) = self.client.take() {
            // Taking it out of the pool and dropping it closes it.
            drop(managed::Object::take(client));
        }
    }
}

/// Runs one statement, which is prepared once for each connection.
pub(super) async fn query(client: &ClientWrapper, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
    Ok(client.query(&client.prepare_cached(sql).await?, parameters).await?)
}
