//! What each client's module provides.

use serde_json::Value;

use crate::json::{Fields, Json};

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub client: &'static str,
    pub recognises: fn(&Fields) -> bool,
    /// Returns an id for the line that redaction does not change.
    pub line_id: for<'a> fn(&Fields<'a>) -> Json<'a>,
    /// Translates a line. An item that the client writes twice gives one record, or two equal ones.
    pub records: fn(&Value) -> Vec<Value>,
    pub origin: fn(&Value) -> Option<Origin>,
}

/// The session or subagent that a transcript belongs to.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub id: String,
    pub subagent: Option<Subagent>,
}

/// The details of a subagent that one line gives.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Subagent {
    pub parent: Option<String>,
    pub kind: Option<String>,
    pub description: Option<String>,
    pub outcome: Option<String>,
}
