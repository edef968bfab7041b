//! Connections for threads that may block, but never for long.

use std::error::Error;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{io, iter};

use deadpool_postgres::{ClientWrapper, Hook, HookError, Manager, Object, PoolError};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;

use super::Database;
use crate::lock;
use crate::store::{Result, StoreError};

const CONNECTIONS: usize = 8;
/// How long calls fail at once after one has timed out, so that those in a queue do not each wait in turn.
const REST: Duration = Duration::from_secs(1);

/// Drives the sockets. It is not the server's, so that commands without a server have one too.
static RUNTIME: LazyLock<io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).thread_name("postgres").enable_all().build());

pub(super) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

pub(super) struct Pool {
    connections: deadpool_postgres::Pool,
    timeout: Duration,
    rests_until: Mutex<Instant>,
}

/// A connection, which goes back to the pool only through [`release`](Self::release). Otherwise it may be in a
/// transaction or a statement, so it is closed, and the server rolls back.
pub(super) struct Session<'a> {
    pool: &'a Pool,
    client: Option<Object>,
}

impl Pool {
    pub(super) fn new(database: &Database, timeout: Duration) -> Result<Self> {
        // The server's own limits free the append lock when a daemon hangs or vanishes with it.
        let settings = format!(
            "SET statement_timeout = {0}; SET idle_in_transaction_session_timeout = {0};
             SET default_transaction_isolation = 'read committed';
             SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
                 WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)",
            timeout.as_millis().max(1)
        );
        let set_up = Hook::async_fn(move |client: &mut ClientWrapper, _| {
            let settings = settings.clone();
            Box::pin(async move { client.batch_execute(&settings).await.map_err(HookError::Backend) })
        });
        let manager = Manager::new(database.config.clone(), database.tls.clone());
        let connections = deadpool_postgres::Pool::builder(manager).max_size(CONNECTIONS).post_create(set_up).build();
        Ok(Self { connections: connections.map_err(failure)?, timeout, rests_until: Instant::now().into() })
    }

    pub(super) fn session(&self) -> Result<Session<'_>> {
        if Instant::now() < *lock(&self.rests_until) {
            return Err(self.silence());
        }
        let client = self.wait(async {
            self.connections.get().await.map_err(|error| match error {
                PoolError::Backend(cause) | PoolError::PostCreateHook(HookError::Backend(cause)) => cause.into(),
                other => failure(other),
            })
        })?;
        Ok(Session { pool: self, client: Some(client) })
    }

    /// `work` must end any transaction that it begins, unless it fails.
    pub(super) fn run<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        let session = self.session()?;
        session.run(work).inspect(|_| session.release())
    }

    /// One statement, which has been committed when this returns.
    pub(super) fn query(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        self.run(async |client| query(client, sql, parameters).await)
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let runtime = RUNTIME.as_ref().map_err(failure)?;
        runtime.block_on(async { tokio::time::timeout(self.timeout, work).await }).unwrap_or_else(|_| {
            *lock(&self.rests_until) = Instant::now() + REST;
            Err(self.silence())
        })
    }

    fn silence(&self) -> StoreError {
        StoreError::Database(format!("it did not answer within {}", humantime::format_duration(self.timeout)))
    }
}

impl Session<'_> {
    pub(super) fn run<T>(&self, work: impl AsyncFnOnce(&ClientWrapper) -> Result<T>) -> Result<T> {
        self.pool.wait(work(self.client.as_ref().expect("it is taken only as the session ends")))
    }

    pub(super) fn release(mut self) {
        self.client = None;
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        drop(self.client.take().map(Object::take));
    }
}

pub(super) async fn query(client: &ClientWrapper, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
    Ok(client.query(&client.prepare_cached(sql).await?, parameters).await?)
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.as_db_error() {
            Some(refusal) if *refusal.code() == SqlState::DISK_FULL => Self::Full,
            // Without the detail, which may quote a row.
            Some(refusal) => Self::Database(refusal.message().into()),
            None => failure(error),
        }
    }
}

/// The driver names only the kind of a failure, and leaves the rest to its causes.
pub(super) fn explain(error: &dyn Error) -> String {
    iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn failure(error: impl Error) -> StoreError {
    StoreError::Database(explain(&error))
}
