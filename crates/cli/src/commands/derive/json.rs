//! `derive --json`: a line for each peer.

use serde::Serialize;
use swoosh_core::Id;
use zeroize::Zeroizing;

use super::{Format, Shared};
use crate::error::{Error, Failures, Result};
use crate::output::Output;
use crate::peer::Peer;
use crate::peer::many::Attempt;

#[derive(Serialize)]
#[serde(untagged)]
enum Failure<'a> {
    Member { id: &'a Id, error: String, status: u8 },
    // What a refused file says of its id is not to be believed.
    File { file: String, error: String, status: u8 },
}

pub(super) fn write(attempts: &[Attempt<Shared>], format: Format, mut output: Output) -> Result<()> {
    let mut failures = Failures::default();
    for Attempt { peer, outcome, .. } in attempts {
        match outcome {
            Ok(shared) => output.write(key_line(shared, format))?,
            Err(error) => {
                failures.report(error);
                output.write_json(&failure(peer, error))?;
            }
        }
    }
    output.commit()?;
    failures.close(attempts.len())
}

/// Built by concatenation, because a JSON writer would look each character of the key up in a table, and leave copies.
/// No id, fingerprint or encoded key needs escaping.
fn key_line(Shared { id, fingerprint, key }: &Shared, format: Format) -> Zeroizing<Vec<u8>> {
    let start = format!(r#"{{"id":"{id}","fingerprint":"{fingerprint}","key":""#);
    Zeroizing::new([start.as_bytes(), &format.encode(key.as_bytes()), b"\"}\n"].concat())
}

fn failure<'a>(peer: &'a Peer, error: &Error) -> Failure<'a> {
    let (error, status) = (error.to_string(), error.status() as u8);
    match peer {
        Peer::Member(id) => Failure::Member { id, error, status },
        Peer::File(path) => Failure::File { file: swoosh_os::quote_path(path), error, status },
    }
}
