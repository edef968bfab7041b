//! The driver's errors, in words for an operator.

use std::error::Error;
use std::iter;

use swoosh_registry::tls_failure;
use tokio_postgres::error::SqlState;

use crate::store::StoreError;

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.code() {
            Some(&SqlState::DISK_FULL) => Self::Full,
            _ => Self::Database(explain(&error)),
        }
    }
}

/// Says what went wrong. The driver names only the kind of a failure, and leaves the rest to its causes.
pub(super) fn explain(error: &tokio_postgres::Error) -> String {
    if let Some(refusal) = error.as_db_error() {
        // Without the detail, which may quote a row.
        return refusal.message().into();
    }
    match tls_failure::find(error) {
        Some(fault @ rustls::Error::InvalidCertificate(_)) => {
            format!("{}; docs/postgresql.md shows how to make and trust one", tls_failure::describe(fault))
        }
        Some(fault) => tls_failure::describe(fault),
        None => {
            let causes = iter::successors(Some(error as &dyn Error), |&error| error.source());
            causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
        }
    }
}
