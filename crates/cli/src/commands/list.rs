//! `swoosh list`

use swoosh_registry::wire::Member;

use crate::error::Result;
use crate::input::Inputs;
use crate::output::Output;
use crate::registry::{LookupOptions, warn_of_own_changes};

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
        let mut stdout = Output::stdout(&Inputs::declare([self.lookup.registry.path()?])?)?;
        let client = self.lookup.registry.client()?;
        let directory = self.lookup.directory(&client)?;
        warn_of_own_changes(&directory)?;
        let members = directory.members()?;
        if self.json { stdout.write_json(&members) } else { stdout.write(table(&members)) }
    }
}

fn table(members: &[Member]) -> String {
    let width = members.iter().map(|member| member.id.as_str().len()).max().unwrap_or(0);
    members
        .iter()
        .map(|Member { id, fingerprint, state, .. }| format!("{id:width$}  {fingerprint}  {state}\n"))
        .collect()
}
