//! Reads an archive as a list of turns, with repeats dropped and each tool call given its result.

use std::collections::HashMap;

use hookhost_sdk::cli;
use hookhost_transcript::clients::CLAUDE;
use hookhost_transcript::{Json, Record, Step, Translator, archives, damage};
use serde::Serialize;

use super::edits::{self, Edit};
use super::output::minute_of;
use crate::meta::Meta;
use crate::reader::OMITTED;
use crate::seen::Seen;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Prompt,
    Reply,
    Thinking,
    Tool,
    Note,
}

#[derive(Serialize)]
pub struct Turn {
    pub kind: Kind,
    pub timestamp: Option<String>,
    /// `User`, a tool's name, `Claude`, or `Assistant` for other clients.
    pub speaker: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// The task id of the subagent that a tool call started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// The file changes that a tool call made or attempted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

pub fn speaker_of(step: &Step, record: &Record) -> String {
    match step {
        Step::Prompt(_) | Step::TypedSkill { .. } => "User",
        Step::Reply(_) if record.client() == CLAUDE => "Claude",
        Step::Reply(_) => "Assistant",
        Step::Thinking(_) => "Thinking",
        Step::ToolCall { name, .. } => name,
        Step::ToolResult { .. } => "Result",
        Step::Note(_) => "Note",
    }
    .into()
}

/// A damaged archive gives the turns that can still be read.
pub fn read(path: &str) -> Vec<Turn> {
    let (mut turns, mut seen) = (Vec::<Turn>::new(), Seen::default());
    let mut open_calls = HashMap::<String, usize>::new();
    let mut add = |turns: &mut Vec<Turn>, record: &Record| {
        let omission = record.text("note").filter(|_| record.is(OMITTED));
        let steps = if seen.is_new(record) { record.steps() } else { Vec::new() };
        for step in steps.iter().chain(&omission.map(Step::Note)) {
            match step {
                Step::ToolCall { id, .. } => drop(open_calls.insert(id.to_string(), turns.len())),
                Step::ToolResult { id, is_error, .. } if open_calls.contains_key(&**id) => {
                    let call = &mut turns[open_calls[&**id]];
                    (call.result, call.failed) = (Some(step.text().into()), *is_error);
                    call.subagent = record.answering_agent().map(Into::into);
                    let recorded = edits::recorded_in(record);
                    if !recorded.is_empty() {
                        call.edits = recorded;
                    }
                    open_calls.remove(&**id);
                    continue;
                }
                _ => {}
            }
            turns.push(turn(step, speaker_of(step, record), record.time()));
        }
    };
    let mut translator = Translator::default();
    let read = archives::read_lines(path, |line| {
        if !translator.each_in(line, |record| add(&mut turns, record)) && !line.trim().is_empty() {
            turns.push(turn(&Step::Note(line.trim().into()), "Note".into(), None));
        }
        Ok(())
    });
    damage::tolerate(path, read);
    turns
}

fn turn(step: &Step, speaker: String, timestamp: Option<String>) -> Turn {
    let (kind, text) = match step {
        Step::Prompt(_) | Step::TypedSkill { .. } => (Kind::Prompt, step.text().into()),
        Step::Reply(_) => (Kind::Reply, step.text().into()),
        Step::Thinking(_) => (Kind::Thinking, step.text().into()),
        Step::ToolCall { input, .. } => (Kind::Tool, in_words(*input)),
        Step::ToolResult { .. } | Step::Note(_) => (Kind::Note, step.text().into()),
    };
    let edits =
        if let Step::ToolCall { input, .. } = step { edits::asked_for(*input) } else { Vec::new() };
    Turn { kind, timestamp, speaker, text, result: None, failed: false, subagent: None, edits }
}

/// One `name: value` for each field of a tool's input.
fn in_words(input: Json) -> String {
    let fields = input.fields().0.into_iter();
    let lines =
        fields.map(|(name, value)| format!("{name}: {}", value.text().unwrap_or(value.0.into())));
    lines.collect::<Vec<_>>().join("\n")
}

#[derive(Serialize)]
pub struct Conversation {
    #[serde(flatten)]
    pub meta: Meta,
    pub turns: Vec<Turn>,
}

impl Conversation {
    pub fn read(meta: Meta) -> Self {
        Self { turns: read(&meta.archive_path), meta }
    }

    pub fn title(&self) -> &str {
        let title = self.meta.summary.as_ref().or(self.meta.task_description.as_ref());
        title.filter(|title| !title.is_empty()).map_or(self.meta.id(), String::as_str)
    }

    pub fn facts(&self) -> String {
        let meta = &self.meta;
        let who = match (&meta.agent_type, &meta.parent_session_id) {
            (Some(agent), Some(parent)) => {
                format!("Subagent {} ({agent}) of session {parent}", meta.id())
            }
            _ => format!("Session {}", meta.id()),
        };
        let (start, messages, calls) =
            (minute_of(&meta.started_at), meta.message_count, meta.tool_calls);
        format!("{who}, {start} UTC. Messages: {messages}. Tool calls: {calls}.")
    }
}

pub fn heading_of(turn: &Turn) -> String {
    let failed = if turn.failed { " (failed)" } else { "" };
    let subagent = turn.subagent.as_ref().map(|id| format!(" (subagent {id})")).unwrap_or_default();
    cli::one_line(&format!("{}{failed}{subagent}", turn.speaker), 200)
}
