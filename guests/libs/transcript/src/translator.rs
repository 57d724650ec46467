//! Turns any client's lines into records.

use serde::{Deserialize, Serialize};

use crate::clients::{Context, format_of};
use crate::json::Json;
use crate::record::Record;

/// Reads the lines of one transcript, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Translator(Context);

impl Translator {
    /// Translates any client's line into one or more records, and calls `work` with each. Returns
    /// false if the line is not a JSON object.
    pub fn each_in(&mut self, line: &str, mut work: impl FnMut(&Record)) -> bool {
        let Some(record) = Record::parse(line) else { return false };
        let Some(format) = format_of(record.fields()) else {
            work(&record);
            return true;
        };
        let mut translated = (format.records)(&Json(line).to_value(), &mut self.0);
        if translated.is_empty() {
            translated.push(serde_json::json!({"timestamp": record.text("timestamp")}));
        }
        for text in translated.iter().map(ToString::to_string) {
            if let Some(record) = Record::parse(&text) {
                work(&record.translated_from(format.client));
            }
        }
        true
    }

    /// Whether no line has left anything to remember, as none of Claude Code's does.
    pub fn is_fresh(&self) -> bool {
        *self == Self::default()
    }
}
