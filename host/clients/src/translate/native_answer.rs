//! An answer, cut down to what one client takes on one event.

use hookhost_common::tools::Tool;
use hookhost_event::catalog::PRE_TOOL_USE;
use hookhost_event::{Answer, Kind, Payload};
use serde_json::Value;

use super::draft::{rename, text_in};
use crate::vocabulary::Vocabulary;

#[derive(Default)]
pub struct NativeAnswer {
    pub deny: Option<String>,
    pub ask: Option<String>,
    pub allows: bool,
    pub context: Option<String>,
    pub message: Option<String>,
    pub halt: Option<String>,
    /// The tool's whole input, with the client's own keys.
    pub input: Option<Value>,
    pub output: Option<String>,
}

impl NativeAnswer {
    pub fn of(
        merged: &Answer,
        payload: &Payload,
        vocabulary: &Vocabulary,
        can_prompt: bool,
    ) -> Self {
        let carries = |kind| vocabulary.carries(&payload.event, kind, Some(payload));
        let words = |kind, text: &Option<String>| {
            text.clone().filter(|text| carries(kind) && !text.trim().is_empty())
        };
        let mut answer = Self {
            context: words(Kind::Context, &merged.context),
            message: words(Kind::Message, &merged.message),
            halt: merged.halt.clone().filter(|_| carries(Kind::Halt)),
            input: merged
                .input
                .clone()
                .filter(|_| carries(Kind::Rewrite))
                .map(|input| native_input(input, payload, vocabulary)),
            output: merged
                .output
                .as_ref()
                .filter(|_| carries(Kind::Replace))
                .map(|output| or_else(text_in(output), "(no output)")),
            ..Self::default()
        };
        let Some((kind, reason)) = merged.verdict.clone().filter(|(kind, _)| carries(*kind)) else {
            return answer;
        };
        let reason = or_else(reason, "A hook decided so.");
        match kind {
            // After a call, Claude Code adds the reason to the output. A block would replace it.
            Kind::Deny if payload.is_call_end() => {
                answer.context =
                    Some(answer.context.into_iter().chain([reason]).collect::<Vec<_>>().join("\n"));
            }
            Kind::Ask if can_prompt => answer.ask = Some(reason),
            // On any other event, the client is already prompting the user.
            Kind::Ask if payload.event != PRE_TOOL_USE => {}
            Kind::Deny | Kind::Ask => (answer.deny, answer.input) = (Some(reason), None),
            _ => answer.allows = true,
        }
        answer
    }
}

/// Several clients drop an answer whose text is empty.
fn or_else(text: String, stand_in: &str) -> String {
    if text.trim().is_empty() { stand_in.into() } else { text }
}

fn native_input(mut input: Value, payload: &Payload, vocabulary: &Vocabulary) -> Value {
    let tool = vocabulary.tools.iter().find(|tool| payload.tool_name() == Some(tool.1));
    if let Some((Tool(.., keys), fields)) = tool.zip(input.as_object_mut()) {
        rename(fields, keys.iter().map(|&(native, common)| (common, native)));
    }
    input
}

/// Removes null fields, and returns null if none is left. Clients are strict about nulls and `{}`.
pub fn object(mut fields: Value) -> Value {
    if let Some(object) = fields.as_object_mut() {
        object.retain(|_, value| !value.is_null());
    }
    if fields.as_object().is_some_and(|object| object.is_empty()) { Value::Null } else { fields }
}
