//! What `inspect` shows of an encrypted file: its keys, with their ids where the local log has them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Serialize, Serializer};
use swoosh_core::{Fingerprint, Id};
use swoosh_envelope::Header;

use crate::registry::RegistryOptions;

/// The header of an encrypted file, and the ids that are known for its keys.
pub(super) struct EncryptedFields {
    header: Header,
    ids: BTreeMap<Fingerprint, Id>,
}

impl EncryptedFields {
    pub(super) fn new(header: &Header) -> Self {
        Self { header: header.clone(), ids: BTreeMap::new() }
    }

    /// Looks the keys up in the local log of `registry`, or of the default one. The ids are a courtesy, so a failure to get
    /// them is only a warning.
    pub(super) fn add_ids(&mut self, registry: Option<PathBuf>) {
        let keys = [self.header.recipients(), &[self.header.sender()]].concat();
        match RegistryOptions::for_local_copy(registry).local_owners(&keys) {
            Ok(ids) => self.ids = ids,
            Err(error) => error.with_subject("the keys are shown without their ids").warn(),
        }
    }

    /// Returns the name and the value of each line of the text form.
    pub(super) fn lines(&self) -> Vec<(&'static str, String)> {
        let with_id = |key: &Fingerprint| match self.ids.get(key) {
            Some(id) => format!("{key}  {id}"),
            None => key.to_string(),
        };
        let mut lines = Vec::new();
        if self.header.version() > 1 {
            lines.push(("version", self.header.version().to_string()));
        }
        if let Some(key) = self.header.embedded_key() {
            lines.push(("embedded key", format!("the sender's, which calls itself {}", key.id())));
        }
        if self.header.is_write_only() {
            lines.push(("write-only", "the sender's key cannot open it".into()));
        }
        lines.push(("sender", with_id(&self.header.sender())));
        lines.extend(self.header.recipients().iter().map(|key| ("recipient", with_id(key))));
        lines
    }
}

impl Serialize for EncryptedFields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let header = &self.header;
        let recipient = if let [only] = header.recipients() { Some(*only) } else { None };
        let with_id = |&fingerprint| Recipient { fingerprint, id: self.ids.get(&fingerprint) };
        let version_2 = (header.version() > 1).then(|| Version2 {
            version: header.version(),
            recipients: header.recipients().iter().map(with_id).collect(),
            embedded_key: header.embedded_key().is_some(),
            write_only: header.is_write_only(),
        });
        let sender = header.sender();
        let recipient_id = recipient.and_then(|key| self.ids.get(&key));
        Json { sender, sender_id: self.ids.get(&sender), recipient, recipient_id, version_2 }.serialize(serializer)
    }
}

#[derive(Serialize)]
struct Json<'a> {
    sender: Fingerprint,
    #[serde(skip_serializing_if = "Option::is_none")]
    sender_id: Option<&'a Id>,
    /// The only key that the file is for. A script that reads this must not take one of several for that.
    recipient: Option<Fingerprint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recipient_id: Option<&'a Id>,
    #[serde(flatten)]
    version_2: Option<Version2<'a>>,
}

#[derive(Serialize)]
struct Version2<'a> {
    version: u8,
    recipients: Vec<Recipient<'a>>,
    embedded_key: bool,
    write_only: bool,
}

#[derive(Serialize)]
struct Recipient<'a> {
    fingerprint: Fingerprint,
    id: Option<&'a Id>,
}
