//! `swoosh-pkid invite`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use swoosh_core::Id;
use swoosh_os::duration;

use crate::api::{MAX_INVITE_TTL, MAX_INVITES};
use crate::destination::Destination;
use crate::error::{Error, Result, note};
use crate::home::{self, Home};

/// Make invites, each of which lets one id register once. The daemon must be running
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").required(true), after_help = "\
Examples:
  swoosh-pkid invite --dir registry alice -o alice.invite
  swoosh-pkid invite --dir registry bob carol --ttl 7d --out-dir invites
  swoosh-pkid invite --dir registry alice --replace -o -    For Alice, who lost her key")]
pub(super) struct Invite {
    #[command(flatten)]
    home: Home,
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
        let admin = self.home.admin()?;
        let destinations = self
            .paths()?
            .into_iter()
            .map(|path| Destination::check(path, "an invite", is_invite))
            .collect::<Result<Vec<_>>>()?;
        for (invite, destination) in admin.invite(&self.ids, self.ttl, self.replace)?.iter().zip(destinations) {
            destination.write_text(&invite.to_toml())?;
            if let Destination::File(path) = destination {
                let path = path.display();
                let ttl = duration::format(self.ttl);
                note(format_args!("wrote {path}, which lets {} register within {ttl}; keep it secret", invite.id));
            }
        }
        Ok(())
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        match (&self.out_dir, self.ids.len()) {
            (None, 1) => Ok(self.output.iter().cloned().collect()),
            (None, _) => Err(Error::Usage("-o takes one invite; use --out-dir for several".into())),
            (Some(directory), ..=MAX_INVITES) => {
                home::make_directory(directory)?;
                Ok(self.ids.iter().map(|id| directory.join(format!("{id}.invite"))).collect())
            }
            (Some(_), _) => Err(Error::Usage(format!("at most {MAX_INVITES} ids can be invited at once"))),
        }
    }
}

/// Whether a file holds an invite and nothing else. A mail with one in it is not to be replaced.
fn is_invite(path: &Path) -> bool {
    let Ok(text) = home::read(path) else { return false };
    text.parse::<toml::Table>().is_ok() && swoosh_registry::Invite::from_bytes(text.as_bytes()).is_ok()
}

fn parse_ttl(text: &str) -> Result<Duration, &'static str> {
    let ttl = duration::parse(text, |warning| note(format_args!("warning: {warning}"))).ok();
    ttl.filter(|ttl| (Duration::from_secs(1)..=MAX_INVITE_TTL).contains(ttl))
        .ok_or("give a time from a second to a year, such as 30m, 24h or 7d")
}
