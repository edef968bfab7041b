//! Telling a damaged state from one that is busy, or on a failing system.

use std::fmt::Display;
use std::io;

use rusqlite::{ErrorCode, ffi};

use crate::Error;
use crate::error::StateFault;

/// Translates a failure of SQLite.
pub(super) fn from_sqlite(cause: rusqlite::Error) -> Error {
    use ErrorCode::*;

    let Some(failure) = cause.sqlite_error() else { return damaged(cause) };
    match failure.code {
        DatabaseBusy => Error::Busy,
        DiskFull => Error::Unwritable(io::ErrorKind::StorageFull.into()),
        PermissionDenied | OutOfMemory | SystemIoFailure | CannotOpen | FileLockingProtocolFailed => unusable(cause),
        // Without a more exact code, the file's own header forbids writing.
        ReadOnly if failure.extended_code.get() != ffi::SQLITE_READONLY => unusable(cause),
        // Every statement is right for a whole state, so a missing table or a broken constraint is damage too.
        _ => damaged(cause),
    }
}

/// Makes the error for a damaged state.
pub(super) fn damaged(symptom: impl Display) -> Error {
    unusable(StateFault::Damaged(symptom.to_string()))
}

/// Makes the error for a state that cannot be used, for whatever cause.
pub(super) fn unusable(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::State(cause.into())
}
