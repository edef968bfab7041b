//! Finding a registry file or an invite in text that has been through mail or chat, and is no longer TOML.
//!
//! No value in these files has a blank or a quoting mark that matters. So those are dropped wherever they stand, which
//! undoes indenting, quoting, and wrapped or joined lines at once. The file is then the run of fields that starts at its
//! version, and whatever is around that is passed over.

use std::fmt;

use base64ct::{Base64, Encoding};
use serde_json::{Map, Value};
use swoosh_base::text::Position;
use zeroize::Zeroizing;

const START: &str = "version=";

/// The fields after the version, each with the characters that it may have besides letters and digits.
const FIELDS: [(&str, &str); 5] =
    [("id", "._-@+"), ("token", ""), ("url", ":/.-_[]%~"), ("ca", "+/=-"), ("log_key", "+/=")];
/// The fields that every file has.
const REQUIRED: [&str; 3] = ["url", "ca", "log_key"];

/// What is wrong with a text, and where. It quotes no letter or digit, which might be the token's.
pub(crate) struct Fault {
    pub(crate) position: Position,
    pub(crate) cause: String,
}

/// The characters of a text that matter, and how far they have been read.
pub(crate) struct Pasted<'a> {
    original: &'a str,
    kept: Zeroizing<String>,
    offset: usize,
}

impl<'a> Pasted<'a> {
    pub(crate) fn new(original: &'a str) -> Self {
        // A buffer that grows leaves unwiped copies behind.
        let mut kept = Zeroizing::new(String::with_capacity(original.len()));
        kept.extend(original.chars().filter(|&character| matters(character)));
        Self { original, kept, offset: 0 }
    }

    /// The bytes for which the whole text stands, if it is base64.
    pub(crate) fn decode_base64(&self) -> Option<Zeroizing<Vec<u8>>> {
        Base64::decode_vec(&self.kept).ok().map(Zeroizing::new)
    }

    /// The fields of the file, or `None` if none starts in the text.
    pub(crate) fn fields(mut self) -> Option<Result<Value, Fault>> {
        // A greeting may have these letters too, in a link. The file's are followed by a number and a field's name.
        let ends = || self.kept.match_indices(START).map(|(at, _)| at + START.len());
        let starts_file = |&end: &usize| {
            let after_number = self.kept[end..].trim_start_matches(|digit: char| digit.is_ascii_digit());
            FIELDS.iter().any(|(name, _)| after_number.strip_prefix(name).is_some_and(|rest| rest.starts_with('=')))
        };
        self.offset = ends().find(starts_file).or_else(|| ends().next())?;
        Some(self.read_fields().map(Value::Object))
    }

    fn read_fields(&mut self) -> Result<Map<String, Value>, Fault> {
        let digits = self.take_while(|character| character.is_ascii_digit());
        let version: u64 = digits.parse().map_err(|_| self.out_of_place("in the version"))?;
        let mut fields = Map::from_iter([("version".to_owned(), version.into())]);
        while let Some((name, punctuation)) = self.take_name() {
            if fields.contains_key(name) {
                return Err(self.fault(format!("the {name} is given twice")));
            }
            fields.insert(name.into(), self.take_value(name, punctuation)?.into());
        }
        if let Some(missing) = REQUIRED.iter().find(|name| !fields.contains_key(**name)) {
            return Err(self.out_of_place(&format!("before the {missing}")));
        }
        // A reply may quote an earlier invite, and only its reader knows which is meant.
        if let Some(distance) = self.rest().find("log_key=") {
            self.offset += distance;
            return Err(self.fault("here is the log_key of a second file".into()));
        }
        Ok(fields)
    }

    fn take_name(&mut self) -> Option<(&'static str, &'static str)> {
        FIELDS.into_iter().find(|(name, _)| self.take(&format!("{name}=")))
    }

    fn take_value(&mut self, name: &str, punctuation: &str) -> Result<String, Fault> {
        let Some(quotes) = ["\"\"\"", "\""].into_iter().find(|quotes| self.take(quotes)) else {
            return Err(self.out_of_place(&format!("where the quotation mark of the {name} belongs")));
        };
        let start = self.offset;
        let value = self.take_while(|character| match name {
            "token" => character.is_ascii_hexdigit(),
            _ => character.is_ascii_alphanumeric() || punctuation.contains(character),
        });
        if !self.take(quotes) {
            let line = self.position(start - 1).line;
            return Err(self.out_of_place(&format!("in the {name}, which starts on line {line}")));
        }
        Ok(if name == "ca" { restore_pem_lines(&value) } else { value })
    }

    fn take(&mut self, expected: &str) -> bool {
        let is_next = self.rest().starts_with(expected);
        if is_next {
            self.offset += expected.len();
        }
        is_next
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> String {
        let length = self.rest().find(|character| !belongs(character)).unwrap_or(self.rest().len());
        let taken = self.rest()[..length].to_owned();
        self.offset += length;
        taken
    }

    fn rest(&self) -> &str {
        &self.kept[self.offset..]
    }

    /// The fault that the next character is, at this `place` in the file.
    fn out_of_place(&self, place: &str) -> Fault {
        self.fault(match self.rest().chars().next() {
            None => format!("it is cut short {place}"),
            Some(character) if character.is_ascii_alphanumeric() => format!("other text is out of place {place}"),
            Some(character) => format!("{character:?} is out of place {place}"),
        })
    }

    fn fault(&self, cause: String) -> Fault {
        Fault { position: self.position(self.offset), cause }
    }

    /// Where the character at `offset` of the kept ones stands in the original.
    fn position(&self, offset: usize) -> Position {
        let count = self.kept[..offset].chars().count();
        let found = self.original.char_indices().filter(|&(_, character)| matters(character)).nth(count);
        Position::of(self.original, found.map_or(self.original.trim_end().len(), |(offset, _)| offset))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, character {}: {}", self.position.line, self.position.character, self.cause)
    }
}

/// False for blanks, for the marks that quote a line, and for the invisible characters at which a line may break.
fn matters(character: char) -> bool {
    !character.is_whitespace() && !matches!(character, '>' | '|' | '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// Gives PEM certificates their blanks and their lines of 64 characters back. `joined` is ASCII.
fn restore_pem_lines(joined: &str) -> String {
    let mut pem = String::new();
    for part in joined.split("-----") {
        match part {
            "BEGINCERTIFICATE" => pem += "-----BEGIN CERTIFICATE-----\n",
            "ENDCERTIFICATE" => pem += "-----END CERTIFICATE-----\n",
            base64 => {
                for line in base64.as_bytes().chunks(64) {
                    pem += &String::from_utf8_lossy(line);
                    pem += "\n";
                }
            }
        }
    }
    pem
}
