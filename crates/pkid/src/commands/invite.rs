//! `swoosh-pkid invite`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use swoosh_core::Id;
use swoosh_os::{SECRET_MODE, create_private_directory, duration};

use super::options::DirOption;
use super::output::find_destination;
use crate::api::{MAX_INVITE_TTL, MAX_INVITES};
use crate::console::note;
use crate::error::{Error, Result};
use crate::files;

/// Make invites, each of which lets one id register once. The daemon must be running
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").required(true), after_help = "\
Examples:
  swoosh-pkid invite --dir registry alice -o alice.invite
  swoosh-pkid invite --dir registry bob carol --ttl 7d --out-dir invites
  swoosh-pkid invite --dir registry alice --replace -o -    For Alice, who lost her key")]
pub(super) struct Invite {
    #[command(flatten)]
    dir: DirOption,
    /// Whom to invite
    #[arg(required = true, value_name = "ID")]
    ids: Vec<Id>,
    /// How long the invites last, such as 30m or 7d
    #[arg(long, default_value = "24h", value_parser = parse_ttl)]
    ttl: Duration,
    /// Let a new key take the place of one that the id has or had
    #[arg(long)]
    replace: bool,
    /// Where to write a single invite, or - for standard output
    #[arg(short, long, value_name = "FILE", group = "destination")]
    output: Option<PathBuf>,
    /// Write ID.invite for each id into this directory
    #[arg(long, value_name = "DIR", group = "destination")]
    out_dir: Option<PathBuf>,
}

impl Invite {
    pub(super) fn run(mut self) -> Result<()> {
        self.ids.sort();
        self.ids.dedup();
        let admin = self.dir.data_dir().admin_client()?;
        // Every destination is checked first, so that no invite is made which could not be saved.
        let mut destinations = Vec::new();
        for path in self.output_paths()? {
            destinations.push(find_destination(&path, "an invite", is_invite)?);
        }
        let invites = admin.invite(&self.ids, self.ttl, self.replace)?;
        for (invite, destination) in invites.iter().zip(destinations) {
            let mut output = destination.open(SECRET_MODE, true)?;
            output.write(invite.to_toml().as_bytes())?;
            output.commit()?;
            if !destination.is_stream() {
                let path = destination.path().display();
                let ttl = duration::format(self.ttl);
                note(format_args!("wrote {path}, which lets {} register within {ttl}; keep it secret", invite.id));
            }
        }
        Ok(())
    }

    /// Returns one path for each id. It creates the directory of `--out-dir`.
    fn output_paths(&self) -> Result<Vec<PathBuf>> {
        let Some(directory) = &self.out_dir else {
            if self.ids.len() != 1 {
                return Err(Error::Usage("-o takes one invite; use --out-dir for several".into()));
            }
            return Ok(self.output.iter().cloned().collect());
        };
        if self.ids.len() > MAX_INVITES {
            return Err(Error::Usage(format!("at most {MAX_INVITES} ids can be invited at once")));
        }
        create_private_directory(directory).map_err(Error::io("create", directory))?;
        Ok(self.ids.iter().map(|id| directory.join(format!("{id}.invite"))).collect())
    }
}

/// Whether a file holds an invite and nothing else. A mail with an invite in it must not be replaced.
fn is_invite(path: &Path) -> bool {
    let Ok(text) = files::read_text(path) else { return false };
    text.parse::<toml::Table>().is_ok() && swoosh_registry::Invite::from_bytes(text.as_bytes()).is_ok()
}

fn parse_ttl(text: &str) -> Result<Duration, &'static str> {
    match duration::parse(text, |warning| note(format_args!("warning: {warning}"))) {
        Ok(ttl) if (Duration::from_secs(1)..=MAX_INVITE_TTL).contains(&ttl) => Ok(ttl),
        _ => Err("give a time from a second to a year, such as 30m, 24h or 7d"),
    }
}
