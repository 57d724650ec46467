//! The parts of a call that can name a file with secrets in it.

use hookhost_sdk::{Event, Result, place};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::scan::bytes::{Class, at};

static IN_PATH: Class = Class::alphanumeric_and("_-./~@+");

#[derive(Default, Deserialize)]
pub struct Call<'a> {
    cwd: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl<'a> Call<'a> {
    pub fn of(event: &'a Event) -> Result<Self> {
        event.parse()
    }

    /// The JSON of the call's output or error, once it has ended.
    pub fn output(&self) -> Option<&'a str> {
        self.tool_response.or(self.error).map(RawValue::get)
    }

    /// The folders that a relative path may start from.
    pub(crate) fn folders(&self) -> Vec<String> {
        let mut folders = Vec::from_iter(self.cwd.clone().into_iter().chain([place("project")]));
        folders.dedup();
        folders
    }

    /// Each word of the input, and each whole string, since a path can have a space in it.
    pub(crate) fn words(&self) -> impl Iterator<Item = &'a str> {
        let input = self.tool_input.map_or("", RawValue::get);
        let lines = input.split("\\n");
        input.split('"').chain(lines.flat_map(|line| {
            line.split([' ', '"', '\'', '\\', ';', '|', '&', '<', '>', '(', ')', '=', ',', ':'])
        }))
    }

    /// What stands before a colon at the start of a line of the output, as a search prints a path.
    pub(crate) fn line_starts(&self) -> impl Iterator<Item = &'a str> {
        let output = self.output().unwrap_or_default();
        let bytes = output.as_bytes();
        let starts =
            memchr::memchr2_iter(b'\\', b'"', bytes).filter_map(|sign| match bytes[sign..] {
                [b'\\', b'n', ..] => Some(sign + 2),
                [b'"', ..] => Some(sign + 1),
                _ => None,
            });
        let words = starts.map(|start| start..IN_PATH.skip(bytes, start));
        words.filter(|word| at(bytes, word.end) == b':').map(|word| &output[word])
    }
}
