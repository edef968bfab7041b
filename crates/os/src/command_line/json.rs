//! What `--json` prints.

use std::fmt::Write;

use serde::Serialize;

/// Encodes `value` as one line of JSON that is as safe on a terminal as a message is.
///
/// JSON itself asks only for the C0 controls to be escaped. This also escapes DEL, the C1 controls, the bidirectional
/// controls and every other character that is not printable. A parser reads the same value either way.
pub fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    let mut line = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        // Outside strings there is only printable ASCII.
        if matches!(character, ' '..='~') || character.escape_debug().len() == 1 {
            line.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            write!(line, "\\u{unit:04x}").expect("a string takes any text");
        }
    }
    line.push('\n');
    Ok(line)
}
