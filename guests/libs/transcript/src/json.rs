//! Lazily decoded JSON. A value of an unexpected type reads as absent, since record types keep
//! changing and one odd field must not lose a whole line.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

/// Strings nested deeper than this are not searched or shown.
const DEEPEST: usize = 32;

/// The raw text of one JSON value. It is empty for an absent value.
#[derive(Clone, Copy, Default)]
pub struct Json<'a>(pub &'a str);

/// The fields of an object, in order.
#[derive(Default)]
pub struct Fields<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Json<'a> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| *value).unwrap_or_default()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name == key)
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key).text()
    }
}

impl<'a> Json<'a> {
    pub fn object(self) -> Option<Fields<'a>> {
        // A line that was copied out of a JSON array keeps its comma.
        let text = self.0.trim_start_matches('\u{feff}').trim_ascii_end();
        let mut reader = Deserializer::from_str(text.strip_suffix(',').unwrap_or(text));
        reader.deserialize_map(ObjectVisitor).ok().filter(|_| reader.end().is_ok())
    }

    pub fn fields(self) -> Fields<'a> {
        if self.0.starts_with('{') { self.object().unwrap_or_default() } else { Fields::default() }
    }

    pub fn items(self) -> Vec<Self> {
        let items = self.0.starts_with('[').then(|| serde_json::from_str(self.0).ok()).flatten();
        let items: Vec<&RawValue> = items.unwrap_or_default();
        items.into_iter().map(|item| Json(item.get())).collect()
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if memchr::memchr(b'\\', inside.as_bytes()).is_none() {
            return Some(inside.into());
        }
        // Decoded as bytes, because serde rejects a lone surrogate in a string.
        Deserializer::from_str(self.0).deserialize_bytes(TextVisitor).ok().map(Cow::Owned)
    }

    /// Other tools write 12 as `12.0` or `"12"`.
    pub fn count(self) -> u64 {
        let digits = self.0.trim_matches('"');
        let rounded = || digits.parse::<f64>().ok().filter(|n| n.is_finite()).map(|n| n as u64);
        digits.parse().ok().or_else(rounded).unwrap_or_default()
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    /// Decodes the whole value. Null if the text is not JSON.
    pub fn to_value(self) -> Value {
        self.to_value_within(DEEPEST)
    }

    /// serde rejects a whole value over one lone surrogate, so such a value is decoded in pieces.
    fn to_value_within(self, depth: usize) -> Value {
        let inner = |value: Self| value.to_value_within(depth - 1);
        match (serde_json::from_str(self.0), self.text()) {
            (Ok(value), _) => value,
            (_, Some(text)) => text.into(),
            _ if depth == 0 => Value::Null,
            _ if self.0.starts_with('[') => self.items().into_iter().map(inner).collect(),
            _ => self.object().map_or(Value::Null, |fields| {
                fields.0.into_iter().map(|(key, value)| (key, inner(value))).collect()
            }),
        }
    }

    /// Every string within this value, at any depth.
    pub fn strings(self) -> Vec<Cow<'a, str>> {
        let (mut pending, mut strings) = (vec![(self, 0)], Vec::new());
        while let Some((value, depth)) = pending.pop() {
            strings.extend(value.text());
            if depth < DEEPEST {
                let fields = value.fields().0.into_iter().map(|(_, value)| value);
                pending.extend(fields.chain(value.items()).rev().map(|inner| (inner, depth + 1)));
            }
        }
        strings
    }
}

struct ObjectVisitor;

impl<'a> Visitor<'a> for ObjectVisitor {
    type Value = Fields<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Fields<'a>, Map::Error> {
        let mut fields = Vec::with_capacity(16);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            fields.push((Json(key.get()).text().unwrap_or_default(), Json(value.get())));
        }
        Ok(Fields(fields))
    }
}

struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
