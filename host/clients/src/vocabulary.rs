//! A client's own names for events and tools.

use std::collections::BTreeMap;
use std::time::Duration;

use hookhost_common::tools::Tool;
use hookhost_event::{Kind, Payload};

use crate::registration::{Needs, longest_timeouts};

/// The field that splits a call on several files into Claude Code's calls, one for each file.
pub const CALLS: &str = "file_calls";
/// Claude Code has no tool that deletes, so a deletion is a `Write` with this field.
pub const DELETES: &str = "deletes";
/// The field that says why a known tool's input could not be read.
pub const INPUT_ERROR: &str = "tool_input_error";

/// Claude Code's event name, the client's name for the event, and the effects that it can carry.
pub struct EventRow(pub &'static str, pub &'static str, pub &'static [Kind]);

pub struct Vocabulary {
    pub client: &'static str,
    /// Of two rows with the same native name, the first gives that name's usual meaning.
    pub events: &'static [EventRow],
    pub tools: &'static [Tool],
    pub replaces_only_mcp_output: bool,
}

impl Vocabulary {
    pub fn common_name<'a>(&self, native: &'a str) -> &'a str {
        self.events.iter().find(|row| row.1 == native).map_or(native, |row| row.0)
    }

    pub fn row(&self, event: &str) -> Option<&EventRow> {
        self.events.iter().find(|row| row.0 == event)
    }

    /// Whether the client's answer can carry an effect. For some effects that depends on the
    /// payload. Without a payload, tells whether any answer to this event can carry the effect.
    pub fn carries(&self, event: &str, kind: Kind, payload: Option<&Payload>) -> bool {
        let fits = |payload: &Payload| match kind {
            // One new input cannot stand for several files.
            Kind::Rewrite => !payload.has(CALLS),
            Kind::Replace => !self.replaces_only_mcp_output || payload.is_mcp_call(),
            _ => true,
        };
        self.row(event).is_some_and(|row| row.2.contains(&kind)) && payload.is_none_or(fits)
    }

    pub fn native_timeouts(&self, needs: &Needs) -> BTreeMap<&'static str, Duration> {
        longest_timeouts(
            needs.iter().filter_map(|(event, need)| Some((self.row(event)?.1, need.timeout))),
        )
    }

    pub fn common_timeouts(
        &self,
        native: impl Iterator<Item = (String, Duration)>,
    ) -> BTreeMap<String, Duration> {
        let native: BTreeMap<String, Duration> = native.collect();
        self.events.iter().filter_map(|row| Some((row.0.into(), *native.get(row.1)?))).collect()
    }
}
