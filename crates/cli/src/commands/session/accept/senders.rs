//! The hellos of a batch, each matched with its sender's key among the peers that the user names.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueHint};
use swoosh_base::pem::Piece;
use swoosh_core::{Fingerprint, Id, MAX_FILE_LEN, Malformed, SecretKey, UnprovenKey};
use swoosh_kwaay::{CheckedHello, Error as SessionError, Hello};

use crate::blocks;
use crate::error::{Error, Result};
use crate::peer::pinned;
use crate::registry::LookupOptions;
use crate::{cores, input};

/// Each option takes one value, or it would swallow the hellos. Its further values arrive among those.
#[derive(Args)]
#[command(group = ArgGroup::new("source").args(["peer", "peer_id"]).multiple(true).required(true))]
#[command(group = ArgGroup::new("lookup").args(["registry", "max_stale", "timeout"]).multiple(true).requires("peer_id"))]
pub(super) struct BatchOptions {
    /// Senders' public key files, one or more. No registry is asked whether they are revoked
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    peer: Vec<PathBuf>,

    /// Senders' ids in the registry, one or more. Only their current keys count
    #[arg(long, value_name = "ID")]
    peer_id: Vec<Id>,

    /// Refuse the batch unless its one sender's key has this fingerprint. That also confirms a key that was replaced
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,

    #[command(flatten)]
    lookup: LookupOptions,

    /// Every hello that you have for the offer; - is standard input
    #[arg(value_name = "HELLO", required = true, value_hint = ValueHint::FilePath)]
    words: Vec<PathBuf>,
}

#[derive(Default)]
struct Named<'a> {
    files: Vec<(&'a Path, UnprovenKey)>,
    members: Vec<Id>,
    hellos: Vec<(&'a Path, Hello)>,
}

impl<'a> Named<'a> {
    /// Takes the public keys and the hellos in a file. A text may hold several, and one that was skipped would be lost.
    fn add(&mut self, path: &'a Path) -> Result<()> {
        let bytes = input::read_file(path)?;
        let is_ours = |block: &Piece| block.label.as_deref().is_none_or(|label| label.starts_with("SWOOSH "));
        let (ours, others): (Vec<_>, Vec<_>) = blocks::of(&bytes).partition(is_ours);
        let mut parts: Vec<_> = ours.iter().map(|block| block.text.as_bytes()).collect();
        if parts.len() < 2 || bytes.len() > MAX_FILE_LEN {
            parts = vec![&bytes];
        }
        for part in parts {
            match (Hello::from_bytes(part), UnprovenKey::from_bytes(part)) {
                (Ok(hello), _) => self.hellos.push((path, hello)),
                (_, Ok(key)) => self.files.push((path, key)),
                // The reader that knew the type has found the real fault.
                (Err(SessionError::Malformed(Malformed::UnknownType(_))), Err(cause)) if !is_other_type(&cause) => {
                    return Err(Error::about(input::name(path), cause));
                }
                (Err(cause), _) => {
                    return Err(Error::session_file(
                        input::name(path),
                        "a session hello or a Swoosh public key",
                        cause,
                    ));
                }
            }
        }
        blocks::warn_of(&input::name(path), "only hellos and public keys are used", others.into_iter());
        Ok(())
    }
}

fn is_other_type(cause: &swoosh_core::Error) -> bool {
    matches!(cause, swoosh_core::Error::Malformed(Malformed::UnknownType(_)))
}

impl BatchOptions {
    /// The files that [`Self::check`] is going to read.
    pub(super) fn inputs(&self) -> Result<Vec<PathBuf>> {
        let registry = (!self.peer_id.is_empty()).then(|| self.lookup.registry.path()).transpose()?;
        Ok(self.peer.iter().chain(&self.words).cloned().chain(registry).collect())
    }

    /// The hellos in order, and their files. Only the keys of peers who sent one are fetched and verified.
    pub(super) fn check(&self, own: &SecretKey) -> Result<(Vec<&Path>, Vec<CheckedHello>)> {
        let Named { files, members, hellos } = self.read()?;
        if self.fingerprint.is_some() && hellos.len() > 1 {
            return Err(Error::Options("--fingerprint pins one sender, and several hellos are named"));
        }
        let client = (!members.is_empty()).then(|| self.lookup.registry.client()).transpose()?;
        let directory = client.as_ref().map(|client| self.lookup.directory_for(own, client)).transpose()?;
        // A mistyped name of a hello passes for an id, and that hello would be lost.
        if let Some(directory) = &directory {
            members.iter().try_for_each(|id| directory.account(id).map(drop))?;
        }

        let batch = cores::for_each_key(&hellos, |(path, hello)| {
            let (id, fingerprint) = (hello.sender(), hello.sender_fingerprint());
            let file = files.iter().find(|(_, key)| key.fingerprint() == fingerprint);
            // If the id is named both ways the registry decides, because it knows of revocations.
            let key = match (directory.as_ref().filter(|_| members.contains(id)), file) {
                (Some(directory), _) => {
                    directory.peer(id, self.fingerprint).map_err(|cause| Error::of_peer(id, cause))?
                }
                (_, Some((file, key))) => {
                    // Each hello has a certificate besides its key's proof.
                    cores::expect_proofs(key.spec().suite(), 2 * hellos.len());
                    let key = key.clone().verify().map_err(|cause| Error::about(input::name(file), cause))?;
                    pinned(key, self.fingerprint, file)?
                }
                _ => return Err(Error::UnnamedSender { name: input::name(path), id: id.clone(), fingerprint }),
            };
            cores::expect_proofs(key.spec().suite(), hellos.len());
            hello.clone().check(&key).map_err(|cause| Error::session(input::name(path), cause))
        });
        Ok((hellos.iter().map(|(path, _)| *path).collect(), batch.into_iter().collect::<Result<_>>()?))
    }

    /// A word is a further id if it names no file and comes before every hello.
    fn read(&self) -> Result<Named<'_>> {
        let mut named = Named { members: self.peer_id.clone(), ..Named::default() };
        for path in &self.peer {
            named.add(path)?;
        }
        for (position, word) in self.words.iter().enumerate() {
            let may_be_id = !self.peer_id.is_empty() && named.hellos.is_empty() && position + 1 < self.words.len();
            if let Some(id) = word.to_str().and_then(|word| word.parse().ok()).filter(|_| may_be_id && !word.is_file())
            {
                named.members.push(id);
                continue;
            }
            named.add(word)?;
        }
        if named.hellos.is_empty() { Err(Error::Options("no hello is named")) } else { Ok(named) }
    }
}
