//! The failures of `swoosh-envelope`, the library of encrypted files.

use std::path::Path;

use swoosh_envelope::Error as EnvelopeError;
use swoosh_os::input_name;

use super::Error;
use super::key::{BARE_BASE64_HINT, CONVERTED_HINT, OUT_OF_PLACE_HINT, WEB_PAGE_HINT};

impl Error {
    /// Translates a failure of the input named `path`, which is being encrypted or decrypted.
    pub(crate) fn envelope(path: &Path, cause: EnvelopeError) -> Self {
        let refusal = Self::refused(format!("{}: {cause}", input_name(path)));
        match cause {
            EnvelopeError::Read(cause) => Self::read(path, cause),
            EnvelopeError::Key(cause) => Self::key(&input_name(path), cause),
            EnvelopeError::Empty => {
                refusal.with_hint("check the file's name, and that the command which made it succeeded")
            }
            EnvelopeError::NotEncrypted => {
                refusal.with_hint("check the file's name; `swoosh encrypt` makes the files that `decrypt` reads")
            }
            EnvelopeError::UnknownVersion(_) => refusal.with_hint("upgrade swoosh"),
            EnvelopeError::CutShort | EnvelopeError::Armor => refusal.with_hint("get a fresh, whole copy of the file"),
            EnvelopeError::OutOfPlace { .. } => refusal.with_hint(OUT_OF_PLACE_HINT),
            EnvelopeError::BareBase64 { .. } => refusal.with_hint(BARE_BASE64_HINT),
            EnvelopeError::ConvertedAsText => refusal.with_hint(CONVERTED_HINT),
            EnvelopeError::WebPage => refusal.with_hint(WEB_PAGE_HINT),
            EnvelopeError::Extended | EnvelopeError::TextAfterEnd { .. } => {
                refusal.with_hint("decrypt one block at a time, with nothing after its END line")
            }
            EnvelopeError::OtherRecipient(_) => {
                refusal.with_hint("only that key decrypts it; if it was yours before a rotation, add it with --key")
            }
            EnvelopeError::OtherRecipients(_) => {
                refusal.with_hint("`swoosh inspect` lists them; if one was yours before a rotation, add it with --key")
            }
            EnvelopeError::Header(_) | EnvelopeError::ForgedHeader => {
                refusal.with_hint("get a fresh copy of the file; if that fails too, do not trust whoever made it")
            }
            EnvelopeError::Forged(_) => refusal.with_hint(
                "discard any output, and get a fresh, whole copy of the file; only --armor survives being handled as \
                 text",
            ),
            _ => refusal,
        }
    }
}
