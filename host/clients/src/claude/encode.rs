//! Encodes an answer in the form that Claude Code accepts for each event.

use hookhost_event::answer::{COMMON_EXTRA, PLAIN_TEXT, SPECIFIC, takes_extra};
use hookhost_event::catalog::{Decision, POST_TOOL_USE, STOP, SUBAGENT_STOP, USER_PROMPT_SUBMIT};
use hookhost_event::{Answer, Event, Kind};
use serde_json::{Map, Value, json};

use crate::protocol::Reply;

pub fn reply(answer: &Answer, event: &str, to_older_caller: bool) -> Reply {
    match &answer.verdict {
        Some((Kind::Deny, reason)) if Event::named(event).decision == Decision::ExitStatus => {
            Reply { stdout: None, stderr: Some(reason.clone()), status: 2 }
        }
        _ => Reply { stdout: stdout_for(answer, event, to_older_caller), stderr: None, status: 0 },
    }
}

/// The answer's stdout, if any.
fn stdout_for(answer: &Answer, event_name: &str, to_older_caller: bool) -> Option<String> {
    let event = Event::named(event_name);
    let mut specific = answer.extra.clone();
    specific.retain(|key, value| takes_extra(event, key, value));
    let plain_text = specific.shift_remove(PLAIN_TEXT);
    let mut top: Map<String, Value> =
        COMMON_EXTRA.iter().filter_map(|(key, _)| specific.shift_remove_entry(*key)).collect();

    add_verdict(answer, event, &mut top, &mut specific);
    let text = |text: &Option<String>| text.clone().filter(|t| !t.is_empty()).map(Value::from);
    set(&mut specific, "additionalContext", text(&answer.context));
    set(&mut specific, "updatedToolOutput", answer.output.clone());
    set(&mut top, "systemMessage", text(&answer.message));
    set(&mut top, "continue", answer.halt.as_ref().map(|_| false.into()));
    set(&mut top, "stopReason", text(&answer.halt));
    if !specific.is_empty() {
        specific.shift_insert(0, "hookEventName".into(), event_name.into());
        top.insert(SPECIFIC.into(), specific.into());
    }

    if !top.is_empty() {
        return Some(Value::Object(top).to_string());
    }
    let parses_the_answer = [POST_TOOL_USE, USER_PROMPT_SUBMIT, STOP, SUBAGENT_STOP];
    if to_older_caller && parses_the_answer.contains(&event_name) {
        return Some(json!({"continue": true, "suppressOutput": true}).to_string());
    }
    // Drop text that looks like JSON: the client would parse it as an unchecked answer.
    plain_text?.as_str().filter(|text| !text.trim_start().starts_with('{')).map(Into::into)
}

fn add_verdict(
    answer: &Answer,
    event: &Event,
    top: &mut Map<String, Value>,
    specific: &mut Map<String, Value>,
) {
    let kind = answer.verdict.as_ref().map(|(kind, _)| *kind);
    let reason = answer.verdict.as_ref().map(|(_, reason)| reason.as_str());
    let reason = Value::from(reason.filter(|r| !r.is_empty()).unwrap_or("A hook decided so."));
    let input = answer.input.clone().filter(|_| kind != Some(Kind::Deny));
    match event.decision {
        Decision::Block if kind == Some(Kind::Deny) => {
            top.insert("decision".into(), "block".into());
            top.insert("reason".into(), reason);
        }
        Decision::Block | Decision::ExitStatus => {}
        Decision::Permission => {
            // A hook's `defer` loses to a deny or an ask, and beats an allow.
            let deferred = specific.contains_key("permissionDecision");
            if let Some(kind) = kind.filter(|&kind| kind != Kind::Allow || !deferred) {
                specific.insert("permissionDecision".into(), kind.name().into());
                specific.insert("permissionDecisionReason".into(), reason);
            }
            set(specific, "updatedInput", input);
        }
        Decision::Behavior => {
            let mut extra = std::mem::take(specific);
            let mut decision = Map::new();
            set(&mut decision, "behavior", kind.map(|kind| kind.name().into()));
            match kind {
                Some(Kind::Deny) => {
                    decision.insert("message".into(), reason);
                    set(&mut decision, "interrupt", extra.remove("interrupt"));
                }
                Some(Kind::Allow) => {
                    set(&mut decision, "updatedInput", input);
                    set(&mut decision, "updatedPermissions", extra.remove("updatedPermissions"));
                }
                // No decision is needed, since the client is already prompting the user.
                _ => return,
            }
            specific.insert("decision".into(), decision.into());
        }
    }
}

fn set(object: &mut Map<String, Value>, key: &str, value: Option<Value>) {
    object.extend(value.map(|value| (key.to_owned(), value)));
}
