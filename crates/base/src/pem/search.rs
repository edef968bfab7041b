//! Looking for a BEGIN line, and saying what a text without one is.

use std::io::Read;

use zeroize::Zeroizing;

use super::text::{Text, is_digit};
use super::{Fault, MAX_TEXT_AROUND, Stray};

pub(super) const BEGIN: &str = "-----BEGIN ";
/// The start of one of our BEGIN lines, whatever has become of its dashes.
const BEGIN_WITHOUT_DASHES: &str = "BEGIN SWOOSH ";
/// The characters that are kept of a text's start, to say what it is.
const OPENING_LEN: usize = 64;
/// The number of base64 digits in a row from which a line counts as base64, and not as a word.
const LONG_RUN: usize = 60;
/// The most different marks in a margin, which is more than any quoting puts before a line.
const MAX_MARGIN_MARKS: usize = 8;

/// What has been seen on the way to a block. A search goes on from block to block.
pub(super) struct Search {
    /// The bytes that it has passed over.
    pub(super) len: usize,
    /// The first character that is not white space.
    pub(super) first: Option<Stray>,
    /// The different punctuation marks so far on this line, dashes aside.
    pub(super) margin: Vec<char>,
    /// The last characters. A run of white space is one blank, and anything but ASCII is `?`.
    recent: Zeroizing<[u8; 16]>,
    /// The text from its first visible character on. It never grows.
    opening: Zeroizing<String>,
    opening_len: usize,
    run: Run,
    first_base64_line: Option<u64>,
    last_mark: Option<Stray>,
    /// What stands in the place of the dashes of a BEGIN line.
    instead_of_dashes: Option<Stray>,
    has_end_line: bool,
}

/// The base64 digits that came last, in a row.
#[derive(Default)]
struct Run {
    len: usize,
    is_more_than_hex: bool,
}

impl Search {
    pub(super) fn new() -> Self {
        Self {
            len: 0,
            first: None,
            margin: Vec::new(),
            recent: Zeroizing::new([0; _]),
            opening: Zeroizing::new(String::with_capacity(4 * OPENING_LEN)),
            opening_len: 0,
            run: Run::default(),
            first_base64_line: None,
            last_mark: None,
            instead_of_dashes: None,
            has_end_line: false,
        }
    }

    /// Moves past the next `-----BEGIN `, and returns its last character. `None` is the end of the text, or its limit.
    pub(super) fn find_begin(&mut self, text: &mut Text<impl Read>) -> Result<Option<Stray>, Fault> {
        while self.len <= MAX_TEXT_AROUND
            && let Some(placed) = text.next()?
        {
            self.note(placed);
            if self.recent.ends_with(BEGIN.as_bytes()) {
                self.recent.fill(0);
                return Ok(Some(placed));
            }
        }
        Ok(None)
    }

    /// Says what the text is, given that it has no block. `is_valid_text` is whether all its bytes could be decoded.
    pub(super) fn diagnose(&self, is_valid_text: bool) -> Fault {
        let opening = self.opening.trim_end();
        // A CBOR file starts with its field `type`, and the others with a name and a zero byte.
        let starts_as_binary = opening.contains("dtype") && opening.contains("swoosh-")
            || opening.starts_with("swoosh-") && opening.contains('\0');
        let is_wireguard_key = opening.len() == 44 && opening.ends_with('=');
        let foreign_starts = ["ssh-", "ecdsa-", "age1", "AGE-SECRET-KEY-", "# created:"];

        if self.len > MAX_TEXT_AROUND {
            Fault::NoBlock
        } else if opening.is_empty() {
            Fault::Empty
        } else if starts_as_binary {
            // Random bytes are not valid text, so bytes that are have been converted.
            if is_valid_text && !opening.is_ascii() { Fault::ConvertedBinary } else { Fault::NoBlock }
        } else if let Some(stray) = self.instead_of_dashes {
            Fault::OutOfPlace(stray)
        } else if self.has_end_line || BEGIN.starts_with(opening) {
            Fault::CutShort
        } else if opening.starts_with('<') {
            Fault::WebPage
        } else if is_wireguard_key || foreign_starts.iter().any(|start| opening.starts_with(start)) {
            Fault::ForeignKey
        } else {
            self.first_base64_line.filter(|_| is_valid_text).map_or(Fault::NoBlock, Fault::BareBase64)
        }
    }

    /// Updates all that the search keeps track of with the next character.
    fn note(&mut self, placed: Stray) {
        let character = placed.character;
        let byte = u8::try_from(character).ok().filter(u8::is_ascii).unwrap_or(b'?');
        self.len += character.len_utf8();

        if placed.column == 1 {
            self.margin.clear();
        }
        let is_mark = !character.is_whitespace() && !is_digit(byte);
        if is_mark {
            self.last_mark = Some(placed);
        }
        if is_mark && character != '-' && !self.margin.contains(&character) && self.margin.len() < MAX_MARGIN_MARKS {
            self.margin.push(character);
        }

        if !character.is_whitespace() {
            self.first.get_or_insert(placed);
        }
        if self.first.is_some() && self.opening_len < OPENING_LEN {
            self.opening.push(character);
            self.opening_len += 1;
        }

        self.note_run(byte, placed.line);
        self.remember(if character.is_whitespace() { b' ' } else { byte });
        if self.recent.ends_with(BEGIN_WITHOUT_DASHES.as_bytes()) && self.instead_of_dashes.is_none() {
            self.instead_of_dashes = self.last_mark.filter(|mark| mark.line == placed.line && mark.character != '-');
        }
        self.has_end_line |= self.recent.ends_with(b"-----END SWOOSH");
    }

    /// Extends or ends the current run of base64 digits.
    fn note_run(&mut self, byte: u8, line: u64) {
        if !is_digit(byte) {
            self.run = Run::default();
            return;
        }
        self.run.len += 1;
        self.run.is_more_than_hex |= !byte.is_ascii_hexdigit();
        if self.run.len >= LONG_RUN && self.run.is_more_than_hex {
            self.first_base64_line.get_or_insert(line);
        }
    }

    /// Appends `byte` to the recent characters, unless it is a second blank.
    fn remember(&mut self, byte: u8) {
        if byte != b' ' || !self.recent.ends_with(b" ") {
            self.recent.copy_within(1.., 0);
            self.recent[15] = byte;
        }
    }
}
