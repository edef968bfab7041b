//! The binary form: tag 55799 around a flat map from text to text, bytes and numbers.
//!
//! The reader never descends into a value and keeps few fields, so its stack is constant and its memory is bounded by
//! the input. It is stricter than a derived `Deserialize`, which would take an array or a string for bytes.

use std::fmt;
use std::str::FromStr;

use ciborium::tag::Required;
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde::ser::{Serialize, Serializer};
use zeroize::Zeroizing;

use crate::malformed::Malformed;
use crate::text::excerpt;

/// RFC 8949's mark of self-described CBOR.
const TAG: u64 = 55799;
/// The tag at each width that CBOR allows.
const TAG_HEADS: [&[u8]; 3] = [&[0xd9, 0xd9, 0xf7], &[0xda, 0, 0, 0xd9, 0xf7], &[0xdb, 0, 0, 0, 0, 0, 0, 0xd9, 0xf7]];
/// The length of the longest head of an item: a byte for its kind, and a number of 64 bits.
const MAX_HEAD_LEN: usize = 9;
/// The most fields that are read, which is more than any format has.
const MAX_FIELDS: usize = 32;

/// Whether `bytes` start with a map or with the tag, at any width. No valid UTF-8 or byte-order mark starts so.
pub fn is_binary(bytes: &[u8]) -> bool {
    matches!(bytes, [0xa0..=0xbf, ..] | [0xd9] | [0xd9, 0xd9, ..] | [0xda | 0xdb, 0, ..])
}

/// A value to write.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// A text string.
    Text(&'a str),
    /// A byte string.
    Bytes(&'a [u8]),
    /// An unsigned integer.
    Number(u64),
}

/// Writes the fields in order, with definite and shortest lengths.
pub(super) fn write(fields: &[(&str, Item<'_>)]) -> Vec<u8> {
    struct Map<'a>(&'a [(&'a str, Item<'a>)]);

    impl Serialize for Map<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(self.0.iter().copied())
        }
    }

    // Room for everything, because growing would leave a copy of a seed behind.
    let mut capacity = TAG_HEADS[0].len() + MAX_HEAD_LEN;
    for (name, item) in fields {
        let payload_len = match item {
            Item::Text(text) => text.len(),
            Item::Bytes(bytes) => bytes.len(),
            Item::Number(_) => 0,
        };
        capacity += 2 * MAX_HEAD_LEN + name.len() + payload_len;
    }
    let mut out = Vec::with_capacity(capacity);
    ciborium::into_writer(&Required::<_, TAG>(Map(fields)), &mut out).expect("writing to memory cannot fail");
    out
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::Number(number) => serializer.serialize_u64(number),
        }
    }
}

/// The fields of a file, to be taken one by one.
///
/// A fault in the encoding is held back until it matters. So a file of a newer version is named as such, even if a later
/// field has a shape that this reader does not know.
#[derive(Default)]
pub struct Fields {
    entries: Vec<(String, Value)>,
    fault: Option<Malformed>,
}

enum Value {
    Text(String),
    Bytes(Zeroizing<Vec<u8>>),
    Number(u64),
    /// Any other kind of item. Its contents are not read, so nothing after it can be.
    Other,
}

impl Fields {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut rest = TAG_HEADS.iter().find_map(|head| bytes.strip_prefix(*head)).unwrap_or(bytes);
        match rest {
            [0xa0..=0xbf, ..] => {}
            [] | [0xd9] | [0xd9, 0xd9] => return Err(Malformed::CutShort),
            // That includes any other tag, which ciborium would skip.
            _ => return Err(Malformed::NotAKey),
        }
        let mut scratch = Zeroizing::new([0; 4096]);
        // The library's own messages may quote the file.
        let mut fields: Self = ciborium::de::from_reader_with_buffer(&mut rest, &mut *scratch).map_err(|error| {
            if matches!(error, ciborium::de::Error::Io(_)) { Malformed::CutShort } else { Malformed::Cbor }
        })?;
        if !rest.is_empty() {
            fields.fault.get_or_insert(Malformed::TrailingBytes);
        }
        Ok(fields)
    }

    pub(super) fn is_well_formed(&self) -> bool {
        self.fault.is_none()
    }

    /// Takes a required text.
    pub fn text(&mut self, name: &'static str) -> Result<String, Malformed> {
        match self.require(name)? {
            Value::Text(text) => Ok(text),
            _ => Err(Malformed::InvalidField(name.into())),
        }
    }

    /// Takes a required text and parses it. People may type a name in several ways, but a file has one spelling.
    pub fn name<T: FromStr + ToString>(&mut self, field: &'static str) -> Result<T, Malformed> {
        let text = self.text(field)?;
        match text.parse::<T>() {
            Ok(name) if name.to_string() == text => Ok(name),
            _ => Err(Malformed::InvalidField(field.into())),
        }
    }

    /// Takes a required number.
    pub fn number(&mut self, name: &'static str) -> Result<u64, Malformed> {
        match self.require(name)? {
            Value::Number(number) => Ok(number),
            _ => Err(Malformed::InvalidField(name.into())),
        }
    }

    /// Takes required bytes of any length.
    pub fn bytes(&mut self, name: &'static str) -> Result<Zeroizing<Vec<u8>>, Malformed> {
        match self.require(name)? {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(Malformed::InvalidField(name.into())),
        }
    }

    /// Takes required bytes of a fixed length.
    pub fn array<const N: usize>(&mut self, name: &'static str) -> Result<[u8; N], Malformed> {
        self.bytes(name)?.as_slice().try_into().map_err(|_| Malformed::InvalidField(name.into()))
    }

    /// Takes bytes that may be absent, and need no wiping.
    pub fn public_bytes(&mut self, name: &'static str) -> Result<Option<Vec<u8>>, Malformed> {
        if !self.has(name) {
            return Ok(None);
        }
        let mut bytes = self.bytes(name)?;
        Ok(Some(std::mem::take(&mut *bytes)))
    }

    /// Whether the field is present and not yet taken.
    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|(present, _)| present == name)
    }

    /// Succeeds if the encoding was sound and every field has been taken.
    pub fn finish(self) -> Result<(), Malformed> {
        if let Some((name, _)) = self.entries.first() {
            return Err(Malformed::UnknownField(excerpt(name)));
        }
        match self.fault {
            Some(fault) => Err(fault),
            None => Ok(()),
        }
    }

    /// Takes a field. If it is missing, a fault in the encoding is the likelier cause, and is reported instead.
    fn require(&mut self, name: &'static str) -> Result<Value, Malformed> {
        match self.entries.iter().position(|(present, _)| present == name) {
            Some(position) => Ok(self.entries.remove(position).1),
            None => Err(self.fault.clone().unwrap_or(Malformed::MissingField(name))),
        }
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while self.fault.is_none()
            && let Some(key) = map.next_key()?
        {
            match key {
                Value::Text(name) if self.has(&name) => self.fault = Some(Malformed::RepeatedField(excerpt(&name))),
                Value::Text(name) if self.entries.len() < MAX_FIELDS => {
                    let value = map.next_value()?;
                    if matches!(value, Value::Other) {
                        self.fault = Some(Malformed::InvalidField(excerpt(&name)));
                    }
                    self.entries.push((name, value));
                }
                _ => self.fault = Some(Malformed::NotAKey),
            }
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

macro_rules! visit {
    ($($method:ident$(<$access:ident>)?($($argument:tt: $type:ty)?) => $value:expr;)*) => {$(
        visit!(@one $method $($access)? ($($argument: $type)?) $value);
    )*};
    (@one $method:ident ($($argument:tt: $type:ty)?) $value:expr) => {
        fn $method<E: de::Error>(self $(, $argument: $type)?) -> Result<Value, E> {
            Ok($value)
        }
    };
    (@one $method:ident $access:ident () $value:expr) => {
        fn $method<A: de::$access<'de>>(self, _: A) -> Result<Value, A::Error> {
            Ok($value)
        }
    };
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any item")
    }

    visit! {
        visit_str(text: &str) => Value::Text(text.into());
        visit_string(text: String) => Value::Text(text);
        visit_bytes(bytes: &[u8]) => Value::Bytes(bytes.to_vec().into());
        visit_byte_buf(bytes: Vec<u8>) => Value::Bytes(bytes.into());
        visit_u64(number: u64) => Value::Number(number);
        visit_i64(_: i64) => Value::Other;
        visit_u128(_: u128) => Value::Other;
        visit_i128(_: i128) => Value::Other;
        visit_f64(_: f64) => Value::Other;
        visit_bool(_: bool) => Value::Other;
        visit_none() => Value::Other;
        visit_seq<SeqAccess>() => Value::Other;
        visit_map<MapAccess>() => Value::Other;
        visit_enum<EnumAccess>() => Value::Other;
    }
}
