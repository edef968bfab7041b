//! Connections for threads that may block, but never for long.
//!
//! Writes have one connection of their own, so that reads go on while writes hang. They do hang while a synchronous
//! standby is down, and nothing that is safe ends that wait: the backend outlives its socket, and cancelling would show
//! the commit to every reader. So the backend is left waiting, and no write is sent for as long as it does.

use std::io;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use deadpool::managed::{self, Metrics, PoolError, RecycleError, RecycleResult};
use deadpool_postgres::ClientWrapper;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::Database;
use super::connector::Connector;
use crate::lock;
use crate::store::{Result, StoreError};

const READERS: usize = 7;
/// How long calls fail at once after one has timed out, so that those in a queue do not each wait in turn.
const REST: Duration = Duration::from_secs(1);

/// Finds this role's commits that have waited `$1` seconds for a standby, whichever daemon sent them.
const STUCK_COMMITS: &str = "
    SELECT FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND datname = current_database() AND usename = session_user
        AND coalesce(now() - query_start >= make_interval(secs => $1), true)";

/// Drives the sockets. It is not the server's, so that commands without a server have one too.
static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("postgres").enable_all().build());

pub(super) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

pub(super) struct Pool {
    readers: Lane,
    writer: Lane,
    timeout: Duration,
}

/// The connections for one kind of work.
struct Lane {
    connections: managed::Pool<Manager>,
    rests_until: Mutex<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

/// Opens and sets up the connections of a [`Lane`].
struct Manager {
    connector: Connector,
    access: Access,
    timeout: Duration,
}

/// A connection, which goes back to the pool only through [`release`](Self::release). Otherwise it may be in a
/// transaction or a statement, so it is closed, and the server rolls back.
pub(super) struct Session<'a> {
    pool: &'a Pool,
    access: Access,
    client: Option<managed::Object<Manager>>,
}

impl Pool {
    pub(super) fn new(database: &Database, timeout: Duration) -> Result<Self> {
        let connector = database.connector();
        let lane = |access, size| -> Result<Lane> {
            let manager = Manager { connector: connector.clone(), access, timeout };
            let connections = managed::Pool::builder(manager).max_size(size).build().map_err(failure)?;
            Ok(Lane { connections, rests_until: Instant::now().into() })
        };
        Ok(Self { readers: lane(Access::Read, READERS)?, writer: lane(Access::Write, 1)?, timeout })
    }

    /// Takes the one connection for writes.
    pub(super) fn write_session(&self) -> Result<Session<'_>> {
        self.session(Access::Write)
    }

    /// Runs `work` on a connection for reads. It must end any transaction that it begins, unless it fails.
    pub(super) fn run<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        self.session(Access::Read)?.run_and_release(work)
    }

    /// Like [`run`](Self::run), for work that commits a change.
    pub(super) fn write<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        self.write_session()?.run_and_release(work)
    }

    /// One statement that changes nothing.
    pub(super) fn query(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        self.run(async |client| query(client, sql, parameters).await)
    }

    /// One statement that changes something, which has been committed when this returns.
    pub(super) fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<()> {
        self.write(async |client| query(client, sql, parameters).await.map(drop))
    }

    fn session(&self, access: Access) -> Result<Session<'_>> {
        let lane = self.lane(access);
        if Instant::now() < *lock(&lane.rests_until) {
            return Err(self.silence(access));
        }
        let client = self.wait(access, async {
            lane.connections.get().await.map_err(|error| match error {
                PoolError::Backend(cause) => cause,
                other => failure(other),
            })
        })?;
        Ok(Session { pool: self, access, client: Some(client) })
    }

    fn lane(&self, access: Access) -> &Lane {
        match access {
            Access::Read => &self.readers,
            Access::Write => &self.writer,
        }
    }

    fn wait<T>(&self, access: Access, work: impl Future<Output = Result<T>>) -> Result<T> {
        let runtime = RUNTIME.as_ref().map_err(failure)?;
        if let Ok(outcome) = runtime.block_on(async { tokio::time::timeout(self.timeout, work).await }) {
            return outcome;
        }
        *lock(&self.lane(access).rests_until) = Instant::now() + REST;
        // If the server is frozen, each idle connection to it would cost another time-out.
        for lane in [&self.readers, &self.writer] {
            lane.connections.retain(|_, _| false);
        }
        Err(self.silence(access))
    }

    fn silence(&self, access: Access) -> StoreError {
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
        let patience = self.timeout.as_secs_f64() / 2.0;
        if self.access == Access::Write && !client.query(STUCK_COMMITS, &[&patience]).await?.is_empty() {
            return Err(failure("an earlier commit still waits for its synchronous standby, so it takes no changes"));
        }
        Ok(client)
    }

    async fn recycle(&self, client: &mut ClientWrapper, _: &Metrics) -> RecycleResult<StoreError> {
        if client.is_closed() { Err(RecycleError::message("the connection is closed")) } else { Ok(()) }
    }
}

impl Session<'_> {
    pub(super) fn run<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        self.pool.wait(self.access, work(self.client.as_ref().expect("it is taken only as the session ends")))
    }

    pub(super) fn release(mut self) {
        self.client = None;
    }

    fn run_and_release<T>(self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        let output = self.run(work)?;
        self.release();
        Ok(output)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        drop(self.client.take().map(managed::Object::take));
    }
}

pub(super) async fn query(client: &ClientWrapper, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
    Ok(client.query(&client.prepare_cached(sql).await?, parameters).await?)
}

fn failure(cause: impl ToString) -> StoreError {
    StoreError::Database(cause.to_string())
}
