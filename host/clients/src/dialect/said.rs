//! An answer, cut down to what one client takes on one event.

use hookhost_event::catalog::{CALL_ENDS, PRE_TOOL_USE};
use hookhost_event::{Answer, Kind, Payload};
use serde_json::Value;

use super::Dialect;
use super::common::{Tool, rename, text_in};
use crate::Client;

#[derive(Default)]
pub struct Said {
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

impl Said {
    pub fn of(answer: &Answer, payload: &Payload, dialect: &'static Dialect) -> Self {
        let carries = |kind| dialect.carries(&payload.event, kind, Some(payload));
        let words = |kind, text: &Option<String>| {
            text.clone().filter(|text| carries(kind) && !text.trim().is_empty())
        };
        let mut said = Self {
            context: words(Kind::Context, &answer.context),
            message: words(Kind::Message, &answer.message),
            halt: answer.halt.clone().filter(|_| carries(Kind::Halt)),
            input: answer
                .input
                .clone()
                .filter(|_| carries(Kind::Rewrite))
                .map(|input| native_input(input, payload, dialect)),
            output: answer
                .output
                .as_ref()
                .filter(|_| carries(Kind::Replace))
                .map(|output| or_else(text_in(output), "(no output)")),
            ..Self::default()
        };
        let Some((kind, reason)) = answer.verdict.clone().filter(|(kind, _)| carries(*kind)) else {
            return said;
        };
        let reason = or_else(reason, "A hook decided so.");
        match kind {
            // After a call, Claude Code shows the model the reason beside the output. A block would replace that.
            Kind::Deny if CALL_ENDS.contains(&payload.event.as_str()) => {
                said.context =
                    Some(said.context.into_iter().chain([reason]).collect::<Vec<_>>().join("\n"));
            }
            Kind::Ask if dialect.can_prompt => said.ask = Some(reason),
            // On any other event, the user is being asked already.
            Kind::Ask if payload.event != PRE_TOOL_USE => {}
            Kind::Deny | Kind::Ask => (said.deny, said.input) = (Some(reason), None),
            _ => said.allows = true,
        }
        said
    }
}

/// Several clients drop an answer whose text is empty.
fn or_else(text: String, stand_in: &str) -> String {
    if text.trim().is_empty() { stand_in.into() } else { text }
}

fn native_input(mut input: Value, payload: &Payload, dialect: &Dialect) -> Value {
    let tool = dialect.tools.iter().find(|tool| payload.tool_name() == Some(tool.1));
    if let Some((Tool(.., keys), fields)) = tool.zip(input.as_object_mut()) {
        rename(fields, keys.iter().map(|&(native, common)| (common, native)));
    }
    input
}

/// Leaves out each null, and is null itself if nothing is left. Clients are strict about both.
pub fn object(mut fields: Value) -> Value {
    if let Some(object) = fields.as_object_mut() {
        object.retain(|_, value| !value.is_null());
    }
    if fields.as_object().is_some_and(|object| object.is_empty()) { Value::Null } else { fields }
}
