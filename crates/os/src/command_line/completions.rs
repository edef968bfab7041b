//! The `completions` command.

use clap::Command;
use clap_complete::Shell;

/// Print the script that lets a shell complete this program's commands and options
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will load it
    shell: Shell,
}

impl Completions {
    /// Returns the examples that end the command's help.
    pub fn examples(program: &str) -> String {
        format!(
            "Examples:
  {program} completions bash > ~/.local/share/bash-completion/completions/{program}
  {program} completions zsh > ~/.zfunc/_{program}
  {program} completions fish > ~/.config/fish/completions/{program}.fish"
        )
    }

    /// Returns the script for `program`. The caller writes it, because the generator panics when a write fails.
    pub fn script(&self, mut program: Command) -> Vec<u8> {
        let name = program.get_name().to_owned();
        // For bash the generator mangles a hyphen in the name in two different ways, and then completes no option.
        let alias = if self.shell == Shell::Bash { name.replace('-', "_") } else { name.clone() };
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, &alias, &mut script);
        String::from_utf8_lossy(&script).replace(&format!(" {alias}\n"), &format!(" {name}\n")).into_bytes()
    }
}
