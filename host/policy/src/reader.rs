//! Typed reads from parsed TOML. Each read records its problem, so one pass finds every problem.

use std::sync::Arc;
use std::time::Duration;

use hookhost_base::limits::LONGEST_TIMEOUT;
use hookhost_base::{Diagnostic, Source, Span, text};
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::origin::Place;

pub type Item<'a> = Spanned<DeValue<'a>>;

pub struct Reader {
    pub source: Arc<Source>,
    /// Whether the file was reached through `extends`.
    pub is_inherited: bool,
    pub problems: Vec<Diagnostic>,
}

impl Reader {
    pub fn inherited_from(&self) -> Option<Arc<Source>> {
        self.is_inherited.then(|| Arc::clone(&self.source))
    }

    pub fn place(&self, span: Span) -> Place {
        Place { base: self.inherited_from(), span }
    }

    pub fn error(&mut self, id: &'static str, span: Span, message: String, fix: impl Into<String>) {
        self.problems.push(self.source.error(id, span, message).fix(fix));
    }

    pub fn warn(&mut self, id: &'static str, span: Span, message: String, fix: impl Into<String>) {
        self.problems.push(self.source.warning(id, span, message).fix(fix));
    }

    fn expected<T>(&mut self, item: &Item, what: &str, found: Option<T>) -> Option<T> {
        if found.is_none() {
            let message = format!("expected {what}, found {}", item.get_ref().type_str());
            self.error("wrong-type", item.span(), message, format!("make it {what}"));
        }
        found
    }

    pub fn table<'t, 'a>(&mut self, item: &'t Item<'a>) -> Option<&'t DeTable<'a>> {
        self.expected(item, "a table", item.get_ref().as_table())
    }

    pub fn only_keys<'k>(
        &mut self,
        table: &DeTable,
        known: impl IntoIterator<Item = &'k str> + Clone,
    ) {
        let is_known = |key: &str| known.clone().into_iter().any(|name| name == key);
        for key in table.keys().filter(|key| !is_known(key.get_ref())) {
            let fix = text::suggest(key.get_ref(), known.clone());
            self.error("unknown-key", key.span(), format!("unknown key `{}`", key.get_ref()), fix);
        }
    }

    pub fn string<'t>(&mut self, item: &'t Item) -> Option<&'t str> {
        self.expected(item, "a string in quotes", item.get_ref().as_str())
    }

    pub fn flag(&mut self, item: &Item) -> Option<bool> {
        self.expected(item, "true or false", item.get_ref().as_bool())
    }

    /// One string or a list of them.
    pub fn strings<'t>(&mut self, item: Option<&'t Item>) -> Vec<(&'t str, Span)> {
        let Some(item) = item else { return Vec::new() };
        let items = item.get_ref().as_array().map_or(std::slice::from_ref(item), |list| list);
        items.iter().filter_map(|item| Some((self.string(item)?, item.span()))).collect()
    }

    pub fn one_of<'c>(
        &mut self,
        word: &str,
        span: Span,
        what: &str,
        choices: &[&'c str],
    ) -> Option<&'c str> {
        let chosen = choices.iter().copied().find(|choice| *choice == word);
        if chosen.is_none() {
            let fix = text::suggest(word, choices.iter().copied());
            self.error("unknown-name", span, format!("unknown {what} `{word}`"), fix);
        }
        chosen
    }

    pub fn choice<'c>(&mut self, item: &Item, what: &str, choices: &[&'c str]) -> Option<&'c str> {
        let word = self.string(item)?;
        self.one_of(word, item.span(), what, choices)
    }

    pub fn duration(&mut self, item: &Item) -> Option<Duration> {
        let parsed = item.get_ref().as_str().and_then(|text| humantime::parse_duration(text).ok());
        let duration =
            parsed.filter(|duration| !duration.is_zero() && *duration <= LONGEST_TIMEOUT);
        if duration.is_none() {
            let message = "this is not a duration between 1ms and 24h".into();
            let fix = "write a positive number with a unit: \"500ms\", \"5s\"";
            self.error("bad-duration", item.span(), message, fix);
        }
        duration
    }

    pub fn size(&mut self, item: &Item) -> Option<u64> {
        let with_unit = item.get_ref().as_str().filter(|text| text.ends_with(char::is_alphabetic));
        let size = with_unit.and_then(|text| text.parse::<bytesize::ByteSize>().ok());
        if size.is_none() {
            let fix = "give it a unit: \"512KiB\", \"64MiB\"";
            self.error("bad-size", item.span(), "this is not a size".into(), fix);
        }
        size.map(|size| size.as_u64())
    }
}

/// Converts a value to JSON, and records the span of each part.
pub fn to_json(item: &Item, path: &mut Vec<String>, spans: &mut Vec<(Vec<String>, Span)>) -> Value {
    spans.push((path.clone(), item.span()));
    let mut nested = |step: String, item: &Item| {
        path.push(step);
        let value = to_json(item, path, spans);
        path.pop();
        value
    };
    match item.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).ok().into()
        }
        DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Array(items) => {
            items.iter().enumerate().map(|(index, item)| nested(index.to_string(), item)).collect()
        }
        DeValue::Table(table) => {
            let keyed = table.iter().map(|(key, item)| (key.get_ref().to_string(), item));
            keyed.map(|(key, item)| (key.clone(), nested(key, item))).collect()
        }
    }
}
