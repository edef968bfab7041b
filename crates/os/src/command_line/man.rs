//! The `man` command.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Command, ValueHint};
use clap_mangen::roff::{Roff, roman};

use crate::staged::{PUBLIC_MODE, StagedFile};

/// Write the man pages of this program and of each of its commands
#[derive(clap::Args)]
pub struct Man {
    /// The directory for the pages, which is made if it is missing
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out_dir: PathBuf,
}

impl Man {
    /// Returns the examples that end the command's help.
    pub fn examples(program: &str) -> String {
        format!("Examples:\n  {program} man --out-dir ~/.local/share/man/man1")
    }

    /// Writes the pages of `program`, in place of any older ones.
    pub fn write(&self, program: Command) -> io::Result<()> {
        let source = program.render_version().trim_end().to_owned();
        let mut program = program.disable_help_subcommand(true);
        // This gives each subcommand its full name, such as `swoosh-derive`.
        program.build();
        fs::create_dir_all(&self.out_dir)?;
        self.write_tree(&program, &source)
    }

    /// Writes the page of `command`, and those of all the commands below it.
    fn write_tree(&self, command: &Command, source: &str) -> io::Result<()> {
        let page = clap_mangen::Man::new(command.clone().after_help(None));
        // An empty date needs its quotes, or the fields after it move up by one.
        let page = page.date(r#""""#).source(source).manual("swoosh manual");
        // Without hyphenation, which would split the names of options.
        let mut text = b".nr HY 0\n".to_vec();
        page.render(&mut text)?;
        closing_sections(command).to_writer(&mut text)?;

        let file = StagedFile::new(&self.out_dir.join(page.get_filename()), PUBLIC_MODE, true)?;
        file.file().write_all(&text)?;
        file.commit()?;
        for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
            self.write_tree(inner, source)?;
        }
        Ok(())
    }
}

/// Turns each `Heading:` at the end of the help into a section. Left to the generator, they would all come under
/// "EXTRA", with lines that could be joined and broken anywhere.
fn closing_sections(command: &Command) -> Roff {
    let mut roff = Roff::new();
    let after_help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    for line in after_help.lines() {
        match (line.strip_prefix("  "), line.strip_suffix(':')) {
            (None, Some(heading)) => roff.control("SH", [heading.to_uppercase().as_str()]).control("nf", []),
            (indented, _) => roff.text([roman(indented.unwrap_or(line))]),
        };
    }
    roff
}
