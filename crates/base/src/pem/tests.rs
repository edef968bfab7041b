use std::io::{self, Read};

use base64ct::{Base64, Encoding};

use super::text::{CHUNK_LEN, is_digit};
use super::*;

fn content(len: usize) -> Vec<u8> {
    (0..len as u32).map(|i| (i.wrapping_mul(2_654_435_761) >> 24) as u8).collect()
}

fn pem(content: &[u8]) -> String {
    let digits = Base64::encode_string(content);
    let lines: Vec<_> = digits.as_bytes().chunks(64).map(|line| str::from_utf8(line).unwrap()).collect();
    format!("-----BEGIN SWOOSH TEST-----\n{}\n-----END SWOOSH TEST-----\n", lines.join("\n"))
}

fn read(input: impl Read) -> Result<Vec<u8>, Fault> {
    let mut reader = Reader::new(input);
    assert_eq!(reader.next_block()?, Some("SWOOSH TEST"));
    let mut content = Vec::new();
    reader.read_to_end(&mut content).map_err(|cause| cause.downcast().unwrap_or_else(Fault::Io))?;
    Ok(content)
}

#[track_caller]
fn fault(text: impl AsRef<[u8]>) -> String {
    read(text.as_ref()).unwrap_err().to_string()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Gives one byte at a time, so that every character and marker meets the end of a chunk.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(1).read(out)
    }
}

#[test]
fn the_digits_are_those_of_base64() {
    for byte in 0..=u8::MAX {
        assert_eq!(is_digit(byte), byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    }
}

#[test]
fn every_length_round_a_chunk_is_read() {
    for len in (0..8).chain(CHUNK_LEN * 3 / 4 - 8..CHUNK_LEN * 3 / 4 + 56).chain([5 * CHUNK_LEN]) {
        let content = content(len);
        assert_eq!(read(pem(&content).as_bytes()).unwrap(), content, "{len}");
    }
}

#[test]
fn white_space_margins_and_encodings_change_nothing() {
    let content = content(200);
    let text = pem(&content);
    let with_margin = |margin: &str| text.lines().map(|line| format!("{margin}{line}\n")).collect::<String>();
    let forms = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " "),
        text.replace('\n', ""),
        text.replace(' ', "\u{a0}"),
        text.replace(' ', " \r\n "),
        format!("\u{feff}{}", text.trim_end()),
        format!("Привет - here it is:\n```\n{text}```\n-- \nA."),
        format!("key: |\n{}", with_margin("    ")),
        with_margin("> "),
        with_margin(">> > "),
        with_margin("# "),
        with_margin("│ "),
    ];
    for form in forms {
        for bytes in [form.as_bytes(), &utf16(form.trim_start_matches('\u{feff}'))] {
            assert_eq!(read(bytes).unwrap(), content, "{form}");
            assert_eq!(read(Trickle(bytes)).unwrap(), content, "{form}");
        }
    }
}

#[test]
fn any_other_character_is_named_with_its_place() {
    let text = pem(&content(200));
    let line_2 = text.lines().nth(1).unwrap();
    let in_line_2 = |inserted: &str| text.replace(line_2, &format!("{}{inserted}{}", &line_2[..9], &line_2[9..]));
    let cases = [
        (format!("{{\"key\": \"{}\"}}", text.replace('\n', "\\n")), "line 1, column 37: the character \\"),
        (format!("<p>\r\n{}", text.replace('\n', "<br>\r\n")), "line 2, column 28: the character <"),
        (in_line_2("&#43;"), "line 2, column 10: the character &"),
        (in_line_2("=\r\n"), "line 2, column 10: the character ="),
        (in_line_2("%2B"), "line 2, column 10: the character %"),
        (in_line_2("-"), "line 2, column 10: the character -"),
        (in_line_2("\u{200b}"), "line 2, column 10: the character U+200B"),
        (in_line_2("\u{1b}[0m"), "line 2, column 10: the character U+001B"),
        (format!("> {}", in_line_2(">")), "line 2, column 10: the character >"),
        (text.replace("-----", "—–"), "line 1, column 2: the character U+2013"),
        (text.replace("TEST-----", "TEST—–"), "line 1, column 23: the character U+2014"),
        (text.replace("-----END", "—–END"), "line 7, column 1: the character U+2014"),
    ];
    for (text, expected) in cases {
        assert_eq!(fault(&text), format!("{expected} is out of place"));
        assert_eq!(read(Trickle(&utf16(&text))).unwrap_err().to_string(), fault(&text));
    }
}

#[test]
fn a_text_without_a_block_is_diagnosed() {
    let text = pem(&content(200));
    let encoded_again = Base64::encode_string(text.as_bytes());
    let as_latin_1 = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
    let cases: [(Vec<u8>, Fault); _] = [
        (" \r\n".into(), Fault::Empty),
        ("hello".into(), Fault::NoBlock),
        ("0123456789abcdef".repeat(4).into(), Fault::NoBlock),
        ("<!DOCTYPE html>".into(), Fault::WebPage),
        (format!("ssh-ed25519 {encoded_again}").into(), Fault::ForeignKey),
        (format!("kind: Secret\ndata:\n  key: {encoded_again}").into(), Fault::BareBase64(3)),
        (text.lines().filter(|line| !line.starts_with('-')).collect::<String>().into(), Fault::BareBase64(1)),
        (text[20..].into(), Fault::CutShort),
        (utf16(&as_latin_1(b"\xd9\xd9\xf7\xa6dtypeqswoosh-public-key")), Fault::ConvertedBinary),
        (utf16(&as_latin_1(b"swoosh-file\0\x01\xfe\x80")), Fault::ConvertedBinary),
        // These two are whole, and only in the wrong place.
        (b"\xd9\xd9\xf7\xa6dtypeqswoosh-public-key".into(), Fault::NoBlock),
        (b"swoosh-file\0\x01\xfe\x80".into(), Fault::NoBlock),
    ];
    for (bytes, expected) in cases {
        assert_eq!(fault(&bytes), expected.to_string(), "{}", String::from_utf8_lossy(&bytes));
    }
    for endless in [0, b' ', b'-', b'A'] {
        assert!(matches!(read(io::repeat(endless)), Err(Fault::NoBlock)));
    }
}

#[test]
fn a_block_that_is_cut_or_incomplete_is_refused() {
    let text = pem(&content(50));
    for len in 1..text.len() - 1 {
        for ending in ["", "\r\n"] {
            assert_eq!(fault([&text[..len], ending].concat()), Fault::CutShort.to_string(), "{len}");
        }
    }
    assert_eq!(fault(text.replace("=\n", "\n")), Fault::Base64.to_string());
    assert_eq!(fault(text.replace("END SWOOSH", "END OTHER")), Fault::Label.to_string());
}

#[test]
fn splitting_keeps_each_block_with_its_margin_and_line() {
    let quoted: String = pem(&content(2)).lines().map(|line| format!("> {line}\r\n")).collect();
    let text = format!("Hello\n{}{quoted}{}", pem(&content(1)).trim_end(), pem(&content(3)));
    let pieces: Vec<_> = split(&utf16(&text)).collect();
    assert_eq!(pieces.iter().map(|piece| piece.line).collect::<Vec<_>>(), [2, 4, 7]);
    for (piece, len) in pieces.iter().zip(1..) {
        assert_eq!(piece.label.as_deref(), Some("SWOOSH TEST"));
        assert_eq!(read(piece.text.as_bytes()).unwrap(), content(len));
    }
}

#[test]
fn a_conversion_of_binary_bytes_is_noticed() {
    let whole = content(20_000);
    let with_crlf = whole.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    assert!(!crate::was_converted_as_text(&whole));
    assert!(crate::was_converted_as_text(&with_crlf));
    assert!(crate::was_converted_as_text(String::from_utf8_lossy(&whole).as_bytes()));
}
