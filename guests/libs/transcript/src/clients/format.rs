//! What each client's module provides.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{Fields, Json};
use crate::usage::Usage;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub client: &'static str,
    pub recognises: fn(&Fields) -> bool,
    /// Returns an id for the line that redaction does not change.
    pub line_id: for<'a> fn(&Fields<'a>) -> Json<'a>,
    /// Translates a line. An item that the client writes twice gives one record, or two equal ones.
    pub records: fn(&Value, &mut Context) -> Vec<Value>,
    pub origin: fn(&Value) -> Option<Origin>,
}

/// What earlier lines have said that the translation of a later one depends on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Context {
    /// The model of the turn, for counts that name none.
    pub model: Option<String>,
    /// Each request has a count of its own, so the running totals add nothing.
    pub counts_requests: bool,
    /// The last running totals, by model.
    pub totals: BTreeMap<String, Usage>,
    /// For a fork, its own id.
    pub fork: Option<String>,
    /// While a fork is copying its origin's lines, the time of the last one in milliseconds.
    pub copying_at: Option<i64>,
    /// The hashes of the messages that have come only once, and whether each came as an event.
    pub unpaired: VecDeque<(u64, bool)>,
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
