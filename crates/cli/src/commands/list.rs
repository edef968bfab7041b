//! `swoosh list`: a registry's members.

use swoosh_registry::Error as RegistryError;
use swoosh_registry::wire::Member;

use crate::error::{Failures, Result};
use crate::input::Inputs;
use crate::output;
use crate::registry::{LookupOptions, warn_of_own_key_changes};

const EXAMPLES: &str = "\
Examples:
  swoosh list
  swoosh list --json | jq -r '.[] | select(.state == \"current\") | .id'";

/// Show the registry's members, each with the fingerprint and state of its latest key
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct List {
    /// Print one JSON array
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    lookup: LookupOptions,
}

impl List {
    pub(super) fn run(self) -> Result<()> {
        let inputs = Inputs::declare([self.lookup.registry.path()?])?;
        let mut stdout = output::stdout(&inputs)?;
        let client = self.lookup.registry.client()?;
        let directory = self.lookup.directory(&client)?;
        warn_of_own_key_changes(&directory)?;

        let ids = directory.ids()?;
        let mut members = Vec::new();
        let mut failures = Failures::default();
        for id in &ids {
            match directory.member(id) {
                Ok(member) => members.push(member),
                Err(newer @ RegistryError::NewerEntry { .. }) => failures.report(&newer.into()),
                Err(error) => return Err(error.into()),
            }
        }
        if self.json {
            stdout.write_json(&members)?;
        } else {
            stdout.write(table(&members))?;
        }
        failures.into_result(ids.len())
    }
}

fn table(members: &[Member]) -> String {
    let width = members.iter().map(|member| member.id.as_str().len()).max().unwrap_or(0);
    members
        .iter()
        .map(|Member { id, fingerprint, state, .. }| format!("{id:width$}  {fingerprint}  {state}\n"))
        .collect()
}
