//! Paths as WIT and JSON strings. A path that is not UTF-8 makes the round trip too.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serializer};

use crate::platform;

/// A non-UTF-8 byte is encoded as this private-use code point plus the byte's value.
const FIRST_ESCAPE: u32 = 0x10_ff00;

fn escaped_byte(character: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(character).checked_sub(FIRST_ESCAPE)?).ok()?;
    (!byte.is_ascii()).then_some(byte)
}

pub fn encode(path: impl AsRef<Path>) -> String {
    let escape = |&byte: &u8| char::from_u32(FIRST_ESCAPE + u32::from(byte));
    let mut text = String::new();
    for chunk in path.as_ref().as_os_str().as_encoded_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub fn decode(text: &str) -> PathBuf {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    platform::path_from_bytes(&bytes).to_owned()
}

pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&encode(path))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    Ok(decode(&String::deserialize(deserializer)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_makes_the_round_trip() {
        for name in [&b"caf\xe9.txt"[..], "é\u{10ffe9}\u{10ff2f}".as_bytes(), b"\xf4\x8f", b"plain"]
        {
            let path = platform::path_from_bytes(name);
            assert_eq!(decode(&encode(path)), path);
        }
        assert_eq!(encode("notes/é.md"), "notes/é.md");
    }
}
