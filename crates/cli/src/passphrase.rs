//! Passphrases. They come from the controlling terminal or from a file, and never from an argument.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::{Args, ValueHint};
use swoosh_base::text;
use swoosh_core::{SealedKey, SecretKey};
use swoosh_os::Terminal;
use zeroize::Zeroizing;

use crate::error::{Error, Result, warn};
use crate::input::{self, LockedKey};

pub(crate) const FILE_OPTION: &str = "--passphrase-file";
pub(crate) const NEW_FILE_OPTION: &str = "--new-passphrase-file";

/// So much that a first line which it cuts off is too long in any encoding.
const MAX_READ: usize = 4 * SealedKey::MAX_PASSPHRASE_LEN;

pub(crate) type Passphrase = Zeroizing<String>;

/// The option of every command that reads a secret key.
#[derive(Args)]
pub(crate) struct Unlock {
    /// Take the key's passphrase from the first line of this file, not from the terminal
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    passphrase_file: Option<PathBuf>,

    /// The file may be a pipe, and may serve several keys.
    #[arg(skip)]
    first_line: OnceLock<Passphrase>,
}

impl Unlock {
    /// The passphrase file, which is one of the command's inputs.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.passphrase_file.as_deref()
    }

    /// Opens `key`, which was read from `path`. Only a sealed key costs a question.
    pub(crate) fn open(&self, path: &Path, key: LockedKey) -> Result<SecretKey> {
        open_with(path, key, || match self.first_line.get() {
            Some(known) => Ok(known.clone()),
            None => {
                let passphrase = Source::new(FILE_OPTION, self.path()).existing(path)?;
                Ok(if self.path().is_some() { self.first_line.get_or_init(|| passphrase).clone() } else { passphrase })
            }
        })
    }

    pub(crate) fn load(&self, path: &Path) -> Result<SecretKey> {
        self.open(path, input::locked_key(path)?)
    }
}

/// Where a passphrase comes from: the file that `option` names, or else the terminal.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    option: &'static str,
    file: Option<&'a Path>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(option: &'static str, file: Option<&'a Path>) -> Self {
        Self { option, file }
    }

    pub(crate) fn load(self, path: &Path) -> Result<SecretKey> {
        open_with(path, input::locked_key(path)?, || self.existing(path))
    }

    /// A passphrase to seal the key called `name` with. A slip of a finger would lose the key, so it is typed twice.
    pub(crate) fn fresh(self, name: &str) -> Result<Passphrase> {
        if let Some(file) = self.file {
            let content = self.read(file)?;
            let passphrase = first_line(&content, file)?;
            // The first line of a key or a certificate is the same for everyone.
            if !content[passphrase.len()..].trim().is_empty() {
                warn(&format!(
                    "{} has several lines, and only the first line is the passphrase; if others can guess that line, \
                     change it with `swoosh passwd`",
                    input::name(file)
                ));
            }
            return Ok(passphrase);
        }
        let terminal = self.terminal(name)?;
        let passphrase = ask(&terminal, &format!("New passphrase for {name}: "))?;
        if passphrase != ask(&terminal, "The same again: ")? {
            return Err(Fault::Mismatch.into());
        }
        Ok(passphrase)
    }

    fn existing(self, key: &Path) -> Result<Passphrase> {
        let name = input::name(key);
        match self.file {
            Some(file) => first_line(&self.read(file)?, file),
            None => ask(&self.terminal(&name)?, &format!("Passphrase for {name}: ")),
        }
    }

    fn terminal(self, name: &str) -> Result<Terminal> {
        Terminal::lock().map_err(|_| Fault::NoTerminal { name: name.to_owned(), option: self.option }.into())
    }

    fn read(self, file: &Path) -> Result<Zeroizing<String>> {
        match input::read(file, MAX_READ) {
            Ok(bytes) => Ok(text::decode(&bytes)),
            Err(cause) if file.exists() => Err(Error::read(file, cause)),
            // The name may be the passphrase itself, however short it is.
            Err(cause) => Err(Error::Read { name: format!("the file that {} names", self.option), cause }),
        }
    }
}

fn ask(terminal: &Terminal, prompt: &str) -> Result<Passphrase> {
    let typed = terminal.ask_secret(prompt).map_err(|cause| Error::Read { name: "the terminal".into(), cause })?;
    checked(&typed, "what was typed".into())
}

fn first_line(content: &str, file: &Path) -> Result<Passphrase> {
    let line = content.split(['\r', '\n']).next().unwrap_or_default();
    checked(line, format!("the first line of {}", input::name(file)))
}

/// Why there is no passphrase to try. Each is wrong usage.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("a passphrase is never taken from the command line, which other users can see")]
    InArguments,
    #[error("{name} needs a passphrase, and there is no terminal to ask on")]
    NoTerminal { name: String, option: &'static str },
    #[error("{origin} is empty, and so no passphrase")]
    Empty { origin: String },
    #[error("{origin} is longer than a passphrase's {} bytes", SealedKey::MAX_PASSPHRASE_LEN)]
    TooLong { origin: String },
    #[error("{origin} is not text in UTF-8, or in UTF-16 with a byte-order mark")]
    NotText { origin: String },
    #[error("the two passphrases differ; nothing was written")]
    Mismatch,
}

impl Fault {
    pub(crate) fn hint(&self) -> Option<String> {
        match self {
            Self::InArguments => {
                Some(format!("`swoosh keygen ID --passphrase` asks on the terminal; scripts give {FILE_OPTION} FILE"))
            }
            Self::NoTerminal { option, .. } => Some(format!("give {option} FILE")),
            _ => None,
        }
    }
}

/// Runs before the parser, whose message would quote the word, or which would take it for an id.
pub(crate) fn refuse_in_arguments(words: impl Iterator<Item = OsString>) -> Result<()> {
    const OPTIONS: [&str; 2] = ["--passphrase", "--new-passphrase"];
    let words: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).take_while(|word| word != "--").collect();
    let is_option = |word: &str| word.starts_with("--") || word == "-h" || word.starts_with("-o");
    let joined = words.iter().filter_map(|word| word.split_once('=')).any(|(option, _)| OPTIONS.contains(&option));
    let apart = words.windows(2).any(|pair| OPTIONS.contains(&pair[0].as_str()) && !is_option(&pair[1]));
    if joined || apart { Err(Fault::InArguments.into()) } else { Ok(()) }
}

fn open_with(path: &Path, key: LockedKey, passphrase: impl FnOnce() -> Result<Passphrase>) -> Result<SecretKey> {
    match key {
        LockedKey::Plain(key) => Ok(key),
        LockedKey::Sealed(key) => key.open(&passphrase()?).map_err(|cause| Error::about(input::name(path), cause)),
    }
}

fn checked(line: &str, origin: String) -> Result<Passphrase> {
    match line.len() {
        0 => Err(Fault::Empty { origin }.into()),
        length if length > SealedKey::MAX_PASSPHRASE_LEN => Err(Fault::TooLong { origin }.into()),
        // Decoding turns all bytes that are not text into one character, which would weaken the passphrase unseen.
        _ if line.contains([char::REPLACEMENT_CHARACTER, '\0']) => Err(Fault::NotText { origin }.into()),
        _ => Ok(Zeroizing::new(line.to_owned())),
    }
}
