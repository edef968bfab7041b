//! `derive --json`: a line for each peer.

use serde::Serialize;
use swoosh_core::Id;
use swoosh_os::{Output, quote_path};
use zeroize::Zeroizing;

use super::SharedKey;
use crate::error::{Error, Failures, Result};
use crate::output::SecretFormat;
use crate::peer::{Peer, PeerOutcome};

/// The line for a peer that failed.
#[derive(Serialize)]
#[serde(untagged)]
enum FailureLine<'a> {
    Member { id: &'a Id, error: String, status: u8 },
    // What a refused file says of its id is not to be believed.
    File { file: String, error: String, status: u8 },
}

/// Writes a line for each peer, and fails at the end if any peer did.
pub(super) fn write(outcomes: &[PeerOutcome<SharedKey>], format: SecretFormat, mut output: Output) -> Result<()> {
    let mut failures = Failures::default();
    for PeerOutcome { peer, result, .. } in outcomes {
        match result {
            Ok(shared) => output.write(key_line(shared, format))?,
            Err(error) => {
                failures.report(error);
                output.write_json(&failure_line(peer, error))?;
            }
        }
    }
    output.commit()?;
    failures.into_result(outcomes.len())
}

/// Returns the line for a peer's key.
///
/// It is built by concatenation, because a JSON writer would look each character of the key up in a table, and leave
/// copies. No id, fingerprint or encoded key needs escaping.
fn key_line(SharedKey { id, fingerprint, key }: &SharedKey, format: SecretFormat) -> Zeroizing<Vec<u8>> {
    let start = format!(r#"{{"id":"{id}","fingerprint":"{fingerprint}","key":""#);
    Zeroizing::new([start.as_bytes(), &format.encode(key.as_bytes()), b"\"}\n"].concat())
}

fn failure_line<'a>(peer: &'a Peer, error: &Error) -> FailureLine<'a> {
    let status = error.status().code();
    let error = error.to_string();
    match peer {
        Peer::Member(id) => FailureLine::Member { id, error, status },
        Peer::File(path) => FailureLine::File { file: quote_path(path), error, status },
    }
}
