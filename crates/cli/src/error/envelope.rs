//! What to do about an encrypted file that is refused.

use swoosh_envelope::Error;

pub(super) fn hint(cause: &Error) -> Option<&'static str> {
    Some(match cause {
        Error::Empty => "check the file's name, and that the command which made it succeeded",
        Error::NotEncrypted => "check the file's name; `swoosh encrypt` makes the files that `decrypt` reads",
        Error::UnknownVersion(_) => "upgrade swoosh",
        Error::CutShort | Error::Armor => "get a fresh, whole copy of the file",
        Error::OutOfPlace(_) => super::text::OUT_OF_PLACE,
        Error::BareBase64 { .. } => super::text::BARE_BASE64,
        Error::ConvertedAsText => super::text::CONVERTED,
        Error::WebPage => super::text::WEB_PAGE,
        Error::Extended | Error::TextAfterEnd { .. } => "decrypt one block at a time, with nothing after its END line",
        Error::OtherRecipient(_) => "only that key decrypts it; if it was yours before a rotation, add it with --key",
        Error::Forged(_) => {
            "discard any output, and get a fresh, whole copy of the file; only --armor survives being handled as text"
        }
        _ => return None,
    })
}
