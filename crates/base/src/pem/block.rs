//! Reading the blocks of a text, one after the other.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use super::search::Search;
use super::text::{CHUNK_LEN, DECODED_LEN, Text};
use super::{Fault, MAX_TEXT_AROUND, Stray};

/// The most characters that a label may have, which is more than any in use.
const MAX_LABEL_LEN: usize = 64;

/// Finds blocks in a text. After [`next_block`](Self::next_block), reading gives that block's content.
pub struct Reader<R> {
    text: Text<R>,
    decode: Decoder,
    search: Search,
    label: String,
    blocks_found: usize,
    starts_with_block: bool,
    state: State,
    /// Whether the line so far is all white space and margin.
    is_in_margin: bool,
    /// The first `=`, after which no digit may come.
    padding: Option<Stray>,
    /// Digits that are not yet decoded. Neither buffer ever grows.
    digits: Zeroizing<Vec<u8>>,
    content: Zeroizing<Vec<u8>>,
    /// How much of `content` has been handed out.
    content_taken: usize,
}

/// Decodes the first argument into the start of the second, which has room for it, and returns the length. Both decoders
/// refuse missing padding and bits that are left over.
type Decoder = fn(&[u8], &mut [u8]) -> Option<usize>;

fn decode_in_constant_time(digits: &[u8], bytes: &mut [u8]) -> Option<usize> {
    Base64::decode(digits, bytes).ok().map(<[u8]>::len)
}

fn decode_quickly(digits: &[u8], bytes: &mut [u8]) -> Option<usize> {
    STANDARD.decode_slice(digits, bytes).ok()
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    OutsideBlock,
    InsideBlock,
}

impl<R: Read> Reader<R> {
    /// Makes a reader of `input`. It reads nothing yet.
    pub fn new(input: R) -> Self {
        Self {
            text: Text::new(input),
            decode: decode_in_constant_time,
            search: Search::new(),
            label: String::new(),
            blocks_found: 0,
            starts_with_block: false,
            state: State::OutsideBlock,
            is_in_margin: false,
            padding: None,
            digits: Zeroizing::new(Vec::with_capacity(CHUNK_LEN + DECODED_LEN)),
            content: Zeroizing::new(Vec::with_capacity(CHUNK_LEN + DECODED_LEN)),
            content_taken: 0,
        }
    }

    /// Makes a reader for content that is **not secret**: it is decoded by looking up a table, which is faster. Blocks that
    /// are passed over are not decoded at all.
    pub fn for_public_content(input: R) -> Self {
        Self { decode: decode_quickly, ..Self::new(input) }
    }

    /// Moves to the start of the next block, past any rest of this one, and returns its label.
    ///
    /// A text with no block at all is an error that says what the text is. Otherwise its end is `None`.
    pub fn next_block(&mut self) -> Result<Option<&str>, Fault> {
        let Some(last_of_begin) = self.search.find_begin(&mut self.text)? else {
            return match self.blocks_found {
                0 => Err(self.search.diagnose(self.text.is_valid)),
                _ if self.search.len > MAX_TEXT_AROUND => Err(Fault::TooMuchAfter),
                _ => Ok(None),
            };
        };
        let starts_text = |first: Stray| {
            first.line == last_of_begin.line && first.column + "-----BEGIN".len() as u64 == last_of_begin.column
        };
        self.starts_with_block = self.blocks_found == 0 && self.search.first.is_some_and(starts_text);
        self.blocks_found += 1;
        self.read_label()?;
        self.state = State::InsideBlock;
        self.is_in_margin = false;
        self.padding = None;
        self.digits.clear();
        Ok(Some(&self.label))
    }

    /// Whether nothing but white space stands before the current block.
    pub fn starts_with_block(&self) -> bool {
        self.starts_with_block
    }

    /// The first visible character after the last END line, as far as [`next_block`](Self::next_block) has looked.
    pub fn first_after_block(&self) -> Option<Stray> {
        self.search.first
    }

    /// Decodes the next part of the block's content. It is empty only once the END line has been checked.
    pub fn next_part(&mut self) -> Result<&[u8], Fault> {
        self.content.clear();
        self.content_taken = 0;
        while self.state == State::InsideBlock && self.digits.len() < CHUNK_LEN {
            self.read_digits()?;
        }
        // Digits come in fours, and only the last four may be padded.
        let is_last = self.state == State::OutsideBlock;
        let len = if is_last { self.digits.len() } else { (self.digits.len() - 4) / 4 * 4 };
        self.content.resize(len, 0);
        let decoded_len = (self.decode)(&self.digits[..len], &mut self.content);
        self.digits.drain(..len);
        self.content.truncate(decoded_len.unwrap_or(0));
        decoded_len.ok_or(Fault::Base64)?;
        Ok(&self.content)
    }

    /// Reads up to the first of the dashes after the label. A line that was wrapped inside it still gives single blanks.
    fn read_label(&mut self) -> Result<(), Fault> {
        self.label.clear();
        for _ in 0..MAX_TEXT_AROUND {
            let placed = self.text.next()?.ok_or(Fault::CutShort)?;
            match placed.character {
                '-' => return Ok(()),
                blank if blank.is_whitespace() && (self.label.is_empty() || self.label.ends_with(' ')) => {}
                blank if blank.is_whitespace() => self.label.push(' '),
                // A label that lost its dashes runs into the content, which must not be quoted.
                _ if self.label.len() >= MAX_LABEL_LEN => break,
                letter if letter.is_ascii_alphanumeric() => self.label.push(letter),
                _ => return Err(Fault::OutOfPlace(placed)),
            }
        }
        Err(Fault::Label)
    }

    /// Reads a run of digits, or else one other character.
    fn read_digits(&mut self) -> Result<(), Fault> {
        let digits = self.text.digits()?;
        if !digits.is_empty() {
            self.digits.extend_from_slice(digits);
            self.is_in_margin = false;
            return self.padding.map_or(Ok(()), |padding| Err(Fault::OutOfPlace(padding)));
        }
        let placed = self.text.next()?.ok_or(Fault::CutShort)?;
        match placed.character {
            '\n' | '\r' => self.is_in_margin = true,
            blank if blank.is_whitespace() => {}
            mark if self.is_in_margin && mark != '=' && self.search.margin.contains(&mark) => {}
            '=' if self.padding.is_some() && self.digits.ends_with(b"==") => return Err(Fault::OutOfPlace(placed)),
            '=' => {
                self.padding.get_or_insert(placed);
                self.digits.push(b'=');
            }
            // The rest of the BEGIN line's dashes.
            '-' if self.digits.is_empty() && !self.is_in_margin => {}
            '-' => self.read_end_line(placed)?,
            _ => return Err(Fault::OutOfPlace(placed)),
        }
        Ok(())
    }

    /// Reads the END line, whose first dash has been taken.
    fn read_end_line(&mut self, first_dash: Stray) -> Result<(), Fault> {
        const REST_OF_END: &str = "----END ";
        let expected = format!("{REST_OF_END}{}-----", self.label);
        let mut follows_blank = false;
        for (index, expected) in expected.chars().enumerate() {
            let mut placed = self.text.next()?.ok_or(Fault::CutShort)?;
            let mut is_after_gap = false;
            // White space may be longer than one blank. Where none belongs, the text may simply end after it.
            while placed.character.is_whitespace() && (follows_blank || expected != ' ') {
                is_after_gap = !follows_blank;
                placed = self.text.next()?.ok_or(Fault::CutShort)?;
            }
            follows_blank = expected == ' ';
            let matches = if follows_blank { placed.character.is_whitespace() } else { placed.character == expected };
            if matches && !is_after_gap {
                continue;
            }
            return Err(match placed.character {
                odd if !odd.is_ascii_alphanumeric() && !matches && odd != '-' => Fault::OutOfPlace(placed),
                _ if index < REST_OF_END.len() => Fault::OutOfPlace(first_dash),
                _ => Fault::Label,
            });
        }
        self.state = State::OutsideBlock;
        self.search = Search::new();
        Ok(())
    }
}

/// An error holds the [`Fault`], unless it is the input's own.
impl<R: Read> Read for Reader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.content_taken == self.content.len() {
            match self.next_part() {
                Ok(_) => {}
                Err(Fault::Io(cause)) => return Err(cause),
                Err(fault) => return Err(io::Error::other(fault)),
            }
        }
        let len = (&self.content[self.content_taken..]).read(out)?;
        self.content_taken += len;
        Ok(len)
    }
}

#[test]
fn both_decoders_accept_the_same_digits() {
    let symbols = b"AQg/=";
    for len in [0, 1, 2, 3, 4, 5, 8] {
        for number in (0..symbols.len().pow(len)).step_by(if len == 8 { 97 } else { 1 }) {
            let digits: Vec<_> =
                (0..len).map(|place| symbols[number / symbols.len().pow(place) % symbols.len()]).collect();
            let [careful, quick] = [decode_in_constant_time, decode_quickly].map(|decode| {
                let mut bytes = vec![0; digits.len()];
                decode(&digits, &mut bytes).map(|len| bytes[..len].to_vec())
            });
            assert_eq!(careful, quick, "{}", digits.escape_ascii());
        }
    }
}
