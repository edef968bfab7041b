//! What to do about a key or an encrypted file that was changed on its way.

pub(super) const OUT_OF_PLACE: &str =
    "something escaped or changed the text; undo that (for JSON, with `jq -r`), or get the file as an attachment";
pub(super) const BARE_BASE64: &str =
    "decode it with `base64 -d`, as a Kubernetes secret needs, or put back its BEGIN and END lines";
pub(super) const CONVERTED: &str =
    "get it again, written with -o FILE and copied unchanged, or as text made with --armor";
pub(super) const WEB_PAGE: &str = "download the file itself, not the page that shows it";
