//! Failures, their exit statuses, and everything that goes to standard error.

mod envelope;
mod kem;
mod kinds;
mod registry;
mod session;
mod text;

use std::io;
use std::path::Path;

use swoosh_core::{Fingerprint, Id, KeySpec, Malformed, Refusal, Sides, Suite};
use swoosh_kem::Scheme;
pub(crate) use swoosh_os::ExitStatus as Status;
use swoosh_os::print_line;
use swoosh_registry::Error as RegistryError;

use crate::{input, output, passphrase};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a command failed. Names are kept as the user gave them, and escaped when a line is printed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0}")]
    Arguments(clap::Error),
    /// A combination that the parser cannot rule out by itself.
    #[error("{0}")]
    Options(&'static str),
    #[error("what looks like a secret was given where the name of a file belongs")]
    PastedSecret,
    #[error(transparent)]
    Passphrase(#[from] passphrase::Fault),
    #[error("{subject} can serve as one input only")]
    SameInput { subject: String },
    #[error("{name} is also an input, and will not be written to")]
    OutputIsInput { name: String },
    #[error("{name} would get two outputs: the public key's name beside it leads to the same file")]
    OutputsCollide { name: String },
    #[error("{name} would get both the secret and the file for the peer")]
    SecretSharesOutput { name: String },
    #[error("{name}: another peer has the id {id} too, so neither gets a file")]
    SharedId { name: String, id: Id },
    #[error("{name} will not be replaced: it {why}")]
    NotReplaceable { name: String, why: &'static str },
    #[error("{name} already exists")]
    Exists { name: String },
    #[error("{name} already exists and holds a key")]
    HoldsKey { name: String },
    #[error("{name} is named like a public key, but would hold the secret one")]
    SecretNamedPublic { name: String },
    #[error("binary output will not be written to a terminal")]
    BinaryToTerminal { text_option: &'static str },
    #[error("no registry is named, and none has been saved")]
    NoRegistry,
    #[error("no key is named")]
    NoKey,
    #[error("{name} holds the old key, not a new one")]
    SameKey { name: String },
    #[error("a {suite} key always has both sides, so it cannot have --sides {sides}")]
    OneSidedRing { suite: Suite, sides: Sides },

    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error("cannot read {name}: this is a URL, where the name of a file belongs")]
    UrlForFile { name: String },
    #[error("cannot write to {name}: {cause}")]
    Write { name: String, cause: io::Error },
    #[error("HOME is not set, nor XDG_STATE_HOME to an absolute path, so the secrets of offers have no directory")]
    NoState,
    #[error("the reader closed the pipe")]
    ClosedPipe,

    #[error("{subject}: {cause}")]
    Core { subject: String, cause: swoosh_core::Error },
    #[error("{keys}: the two keys have different suites, {} and {}", own.suite(), peer.suite())]
    DifferentSuites { keys: String, own: KeySpec, peer: KeySpec },
    #[error("{name}: this is {found}, where {expected} belongs")]
    Misplaced { name: String, found: &'static str, expected: &'static str, hint: &'static str },
    #[error("{name}: this is not {expected}")]
    NotA { name: String, expected: &'static str, hint: &'static str },
    #[error("{name}: not a seed, which is exactly 64 hex digits")]
    BadSeed { name: String },
    #[error("{name}: the key's fingerprint is {found}, not {expected}")]
    WrongFingerprint { name: String, found: Fingerprint, expected: Fingerprint },
    #[error("{name} invites {invited}, but the key belongs to {owner}")]
    InviteForAnother { name: String, invited: Id, owner: Id },
    #[error("{}{cause}", prefix(subject))]
    Registry { subject: Option<String>, cause: RegistryError },
    #[error("{name}: {cause}")]
    Encrypted { name: String, cause: swoosh_envelope::Error },
    #[error("{name} claims to be from the key {claimed}, which is not the one in {peer}")]
    OtherSender { name: String, peer: String, id: Id, claimed: Fingerprint },
    #[error("the sender's key {fingerprint} is revoked, so the file may not be from {id}")]
    RevokedSender { id: Id, fingerprint: Fingerprint },
    #[error("{name}: {cause}")]
    Kem { name: String, cause: swoosh_kem::Error },
    #[error("{name} is of {found}, not of {expected}")]
    OtherScheme { name: String, found: Scheme, expected: Scheme },
    #[error("{}{cause}", prefix(subject))]
    Session { subject: Option<String>, cause: swoosh_kwaay::Error },
    #[error("{name} claims to be from the key {fingerprint} of {id}, which is not among the peers")]
    UnnamedSender { name: String, id: Id, fingerprint: Fingerprint },
    #[error("{name} is not signed by {id}, so it gives no key")]
    VoidHello { name: String, id: Id },
    /// Adds what has become of something that cannot be made again.
    #[error("{cause}; {outcome}")]
    Leaving { cause: Box<Error>, outcome: &'static str },
    /// Closes a run over many inputs, each of whose failures has been reported already.
    #[error("{failed} of {total} failed")]
    SomeFailed { failed: usize, total: usize, status: Status },
}

impl Error {
    pub(crate) fn about(subject: impl Into<String>, cause: swoosh_core::Error) -> Self {
        let subject = subject.into();
        let misplaced = match &cause {
            swoosh_core::Error::Malformed(fault) => kinds::misplaced(&subject, "a Swoosh key", fault),
            _ => None,
        };
        misplaced.unwrap_or(Self::Core { subject, cause })
    }

    /// A failure to combine the user's `own` key with a peer's. `keys` names the two, in that order.
    pub(crate) fn of_pair(keys: String, own: &KeySpec, peer: &KeySpec, cause: swoosh_core::Error) -> Self {
        match cause {
            swoosh_core::Error::Refused(Refusal::DifferentSuites) => {
                Self::DifferentSuites { keys, own: own.clone(), peer: peer.clone() }
            }
            _ => Self::about(keys, cause),
        }
    }

    pub(crate) fn registry(subject: impl Into<String>, cause: RegistryError) -> Self {
        Self::Registry { subject: Some(subject.into()), cause }
    }

    /// Names the peer where the cause does not.
    pub(crate) fn of_peer(id: &Id, cause: RegistryError) -> Self {
        use RegistryError::*;
        match cause {
            NoSuchId(_) | Revoked { .. } | Replaced { .. } | WrongFingerprint { .. } | NewerEntry { .. } => {
                cause.into()
            }
            _ => Self::registry(format!("the key of {id}"), cause),
        }
    }

    pub(crate) fn encrypted(path: &Path, cause: swoosh_envelope::Error) -> Self {
        match cause {
            swoosh_envelope::Error::Read(cause) => Self::read(path, cause),
            _ => Self::Encrypted { name: input::name(path), cause },
        }
    }

    pub(crate) fn read(path: &Path, cause: io::Error) -> Self {
        let name = input::name(path);
        let is_url = ["https://", "http://"].iter().any(|scheme| path.to_string_lossy().starts_with(scheme));
        match cause.kind() {
            io::ErrorKind::NotFound if is_url => Self::UrlForFile { name },
            _ => Self::Read { name, cause },
        }
    }

    /// For two inputs, with these names, that are one file.
    pub(crate) fn same_input(first: String, second: String) -> Self {
        let subject = if first == second { first } else { format!("{first} and {second} are one file, which") };
        Self::SameInput { subject }
    }

    pub(crate) fn write(path: &Path, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Write { name: output::name(path), cause },
        }
    }

    pub(crate) fn leaving(self, outcome: &'static str) -> Self {
        match self {
            Self::ClosedPipe => self,
            _ => Self::Leaving { cause: Box::new(self), outcome },
        }
    }

    pub(crate) fn status(&self) -> Status {
        match self {
            Self::Arguments(_)
            | Self::Options(_)
            | Self::SharedId { .. }
            | Self::NotReplaceable { .. }
            | Self::PastedSecret
            | Self::Passphrase(_)
            | Self::SameInput { .. }
            | Self::OutputIsInput { .. }
            | Self::OutputsCollide { .. }
            | Self::SecretSharesOutput { .. }
            | Self::Exists { .. }
            | Self::HoldsKey { .. }
            | Self::SecretNamedPublic { .. }
            | Self::NoRegistry
            | Self::NoKey
            | Self::SameKey { .. }
            | Self::OneSidedRing { .. }
            | Self::BinaryToTerminal { .. } => Status::Usage,
            Self::Read { .. } | Self::UrlForFile { .. } | Self::Write { .. } | Self::NoState => Status::System,
            Self::ClosedPipe => Status::ClosedPipe,
            Self::Core { cause: swoosh_core::Error::Usage(_), .. } => Status::Usage,
            Self::Core { cause: swoosh_core::Error::Randomness, .. } => Status::System,
            Self::Core { .. }
            | Self::DifferentSuites { .. }
            | Self::Misplaced { .. }
            | Self::NotA { .. }
            | Self::OtherScheme { .. }
            | Self::UnnamedSender { .. }
            | Self::VoidHello { .. }
            | Self::BadSeed { .. }
            | Self::WrongFingerprint { .. }
            | Self::InviteForAnother { .. } => Status::Refused,
            Self::Encrypted { .. } | Self::OtherSender { .. } => Status::Refused,
            Self::RevokedSender { .. } => Status::Revoked,
            Self::Registry { cause, .. } => registry::status(cause),
            Self::Kem { cause, .. } => kem::status(cause),
            Self::Session { cause, .. } => session::status(cause),
            Self::Leaving { cause, .. } => cause.status(),
            Self::SomeFailed { status, .. } => *status,
        }
    }

    /// Says on standard error what failed, and then what to do about it.
    pub(crate) fn report(&self) {
        match self {
            Self::ClosedPipe | Self::SomeFailed { total: 1, .. } => {}
            Self::Arguments(error) => error.to_string().lines().for_each(print_line),
            _ => self.explain(note),
        }
    }

    /// Reports a fault that does not stop the command.
    pub(crate) fn warn(&self) {
        self.explain(warn);
    }

    fn explain(&self, say: fn(&str)) {
        say(&self.to_string());
        if let Some(hint) = self.hint() {
            note(&format!("hint: {hint}"));
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::BinaryToTerminal { text_option } => {
                return Some(format!("use {text_option}, or name a file, as with -o FILE"));
            }
            Self::Leaving { cause, .. } => return cause.hint(),
            Self::Passphrase(fault) => return fault.hint(),
            Self::PastedSecret => "give a file name, or give - and send the secret to standard input",
            Self::SameInput { .. } => "give each input a file of its own",
            Self::OutputIsInput { .. } | Self::OutputsCollide { .. } => "choose another output",
            Self::Exists { .. } | Self::HoldsKey { .. } => "choose another output, or replace it with --force",
            Self::UrlForFile { .. } => "download the file first; a registry is named by its operator's registry.toml",
            Self::SecretNamedPublic { .. } => "-o names the secret key: -o x.key writes x.key and x.pub",
            Self::BadSeed { .. } => "`openssl rand -hex 32` makes one",
            Self::WrongFingerprint { .. } => "do not use this key until its owner has confirmed the fingerprint",
            Self::Core { cause: swoosh_core::Error::Malformed(fault), .. } => hint_for_malformed(fault),
            Self::Core { cause: swoosh_core::Error::Refused(refusal), .. } => hint_for_refusal(refusal),
            Self::NoRegistry => {
                "give --registry FILE, set SWOOSH_REGISTRY, or join one with `swoosh register --invite`"
            }
            Self::SameKey { .. } => "`swoosh keygen ID -o new.key` makes one",
            Self::OneSidedRing { .. } => {
                "leave --sides out, since a ring key plays either role, or give --suite swoosh-x25519"
            }
            Self::DifferentSuites { own, peer, .. } => return Some(hint_for_suites(own, peer)),
            Self::NoKey => "give --key KEY; SWOOSH_KEY_FILE stands in for it only with -o",
            Self::InviteForAnother { invited, .. } => {
                return Some(format!("nothing was sent; use an invite for your id, or a key of {invited}"));
            }
            Self::Encrypted { cause, .. } => envelope::hint(cause)?,
            Self::OtherSender { id, claimed, .. } => {
                return Some(format!(
                    "if that key is or was {id}'s, use --peer-id {id}, or get it with `swoosh fetch {id} --fingerprint \
                     {claimed} -o old.pub`"
                ));
            }
            Self::RevokedSender { .. } => "--allow-revoked decrypts it, if you know that it is older than any theft",
            Self::Registry { cause, .. } => return registry::hint(cause),
            Self::Misplaced { hint, .. } | Self::NotA { hint, .. } => hint,
            Self::SecretSharesOutput { .. } => "name another file with -o or with --secret-output",
            Self::NoState => "set XDG_STATE_HOME to a private directory that is not backed up",
            Self::Kem { cause, .. } => kem::hint(cause)?,
            Self::Session { cause, .. } => session::hint(cause)?,
            Self::UnnamedSender { .. } => "name that key with --peer FILE or --peer-id ID, or leave the hello out",
            Self::VoidHello { .. } => "the offer is spent; that sender must start again from a new one",
            _ => return None,
        };
        Some(hint.to_owned())
    }
}

impl From<RegistryError> for Error {
    fn from(cause: RegistryError) -> Self {
        Self::Registry { subject: None, cause }
    }
}

/// The failures of a run that goes on past them.
#[derive(Default)]
pub(crate) struct Failures(Vec<Status>);

impl Failures {
    pub(crate) fn report(&mut self, error: &Error) {
        error.report();
        self.0.push(error.status());
    }

    /// The outcome of the whole run, which made `total` attempts.
    pub(crate) fn close(self, total: usize) -> Result<()> {
        self.0.iter().max().map_or(Ok(()), |&status| Err(Error::SomeFailed { failed: self.0.len(), total, status }))
    }
}

fn prefix(subject: &Option<String>) -> String {
    subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default()
}

fn hint_for_malformed(fault: &Malformed) -> &'static str {
    match fault {
        Malformed::SecretKeyFound => "use the .pub file, which `swoosh pubkey` can make again, and share only that",
        Malformed::PublicKeyFound => "use your own .key file",
        Malformed::UnknownVersion(_) | Malformed::UnknownSuite(_) | Malformed::UnknownType(_) => {
            "if a newer release wrote the file, upgrade swoosh"
        }
        Malformed::Damaged => "restore the file from a backup",
        Malformed::WebPage => text::WEB_PAGE,
        Malformed::OutOfPlace { .. } => text::OUT_OF_PLACE,
        Malformed::BareBase64 { .. } => text::BARE_BASE64,
        Malformed::ConvertedAsText => text::CONVERTED,
        Malformed::TooLarge => "check the file's name",
        Malformed::NotAKey | Malformed::ForeignKey => {
            "check the file's name; `swoosh keygen` makes the keys that swoosh reads"
        }
        _ => "get a fresh, whole copy of the file",
    }
}

fn hint_for_refusal(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::SameId => "--key is your own secret key, and --peer or --peer-id names the other party's public key",
        Refusal::WrongPassphrase => {
            "blanks count, and of a file only the first line; a lost passphrase cannot be recovered"
        }
        Refusal::SameSide => "one party needs a key with the other side, or with --sides both",
        _ => "do not use this key; its owner can make the file again with `swoosh pubkey`",
    }
}

fn hint_for_suites(own: &KeySpec, peer: &KeySpec) -> String {
    let keygen = |id: &Id, suite: Suite| format!("`swoosh keygen {id} --suite {suite} -o new.key`");
    format!(
        "both need the same --suite: run {}, or ask {} to run {}",
        keygen(own.id(), peer.suite()),
        peer.id(),
        keygen(peer.id(), own.suite())
    )
}

/// Writes one line to standard error, under the program's name.
pub(crate) fn note(message: &str) {
    print_line(&format!("swoosh: {message}"));
}

pub(crate) fn warn(message: &str) {
    note(&format!("warning: {message}"));
}
