//! `derive --out-dir`: a file for each peer.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use swoosh_core::Id;
use swoosh_os::{create_private_directory, sync_directory};

use super::{Format, Shared};
use crate::cores;
use crate::error::{Error, Failures, Result, note};
use crate::input::Inputs;
use crate::output::{Access, Output, Policy, Replace};
use crate::peer::Peer;
use crate::peer::many::Attempt;

pub(super) struct OutDir<'a> {
    pub(super) directory: &'a Path,
    pub(super) format: Format,
    pub(super) force: bool,
    pub(super) inputs: &'a Inputs,
}

impl OutDir<'_> {
    /// Writes the key of each peer that has one, and removes the old file of each that has not.
    pub(super) fn write(&self, attempts: Vec<Attempt<Shared>>) -> Result<()> {
        create_private_directory(self.directory).map_err(|cause| Error::write(self.directory, cause))?;
        let mut claims = HashMap::<Id, usize>::new();
        attempts.iter().filter_map(owner).for_each(|id| *claims.entry(id).or_default() += 1);

        // Each file waits for the disk twice, and those waits can overlap.
        let writes = cores::for_each_key(&attempts, |Attempt { peer, outcome, .. }| match outcome {
            Ok(shared) if claims[&shared.id] == 1 => self.put(shared),
            Ok(shared) => Err(Error::SharedId { name: peer.name(), id: shared.id.clone() }),
            Err(_) => Ok(()),
        });
        let (total, mut failures) = (attempts.len(), Failures::default());
        for (attempt, written) in attempts.into_iter().zip(writes) {
            let path = owner(&attempt).map(|id| self.path(&id));
            let Err(error) = attempt.outcome.and(written) else { continue };
            failures.report(&error);
            if let Some(Err(error)) = path.filter(|path| path.is_file()).map(|path| self.remove(&path)) {
                error.warn();
            }
        }
        failures.close(total)
    }

    fn put(&self, shared: &Shared) -> Result<()> {
        let mut output = Output::open(&self.path(&shared.id), self.policy(), self.inputs)?;
        output.write(self.format.file(shared.key.as_bytes()))?;
        output.commit()
    }

    fn remove(&self, path: &Path) -> Result<()> {
        // What may not be replaced, an input or a key, is no file of ours.
        if let Err(Error::OutputIsInput { .. } | Error::HoldsKey { .. }) =
            Output::open(path, self.policy(), self.inputs)
        {
            return Ok(());
        }
        let removed = fs::remove_file(path).and_then(|()| sync_directory(self.directory));
        removed.map_err(|cause| Error::write(path, cause))?;
        note(&format!("removed {}", path.display()));
        Ok(())
    }

    fn path(&self, id: &Id) -> PathBuf {
        self.directory.join(format!("{id}.psk"))
    }

    fn policy(&self) -> Policy {
        let replace = Replace::AllButKeys.unless_forced(self.force);
        Policy { access: Access::Secret, content: self.format.content(), replace }
    }
}

/// A file too broken to name its owner is taken at its own name, as `keygen` gives it.
fn owner(attempt: &Attempt<Shared>) -> Option<Id> {
    match (&attempt.id, &attempt.peer) {
        (None, Peer::File(path)) => path.file_stem()?.to_str()?.parse().ok(),
        (id, _) => id.clone(),
    }
}
