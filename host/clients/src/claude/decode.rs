//! Reads what Claude Code writes to a hook's stdin. Its shape is the common one, so only payloads
//! from older callers need translating.

use hookhost_event::payload::{Fields, replace_lone_surrogates};
use hookhost_event::{Event, Payload, catalog};

use super::older_shapes;
use crate::{Unreadable, not_an_object, require_within_limit};

pub fn read(mut bytes: Vec<u8>, given_event: Option<&str>) -> Result<Payload, Unreadable> {
    let payload = require_within_limit(&bytes).and_then(|()| {
        replace_lone_surrogates(&mut bytes);
        parse(&String::from_utf8_lossy(&bytes), given_event)
    });
    payload.map_err(|cause| {
        let event =
            guess_field(&bytes, "hook_event_name").filter(|name| Event::known(name).is_some());
        let event = event.or(given_event);
        let can_prompt =
            can_prompt(event.unwrap_or_default(), guess_field(&bytes, "permission_mode"));
        Unreadable { event: event.map(Into::into), cause, can_prompt }
    })
}

pub fn parse(json: &str, given_event: Option<&str>) -> Result<Payload, String> {
    let json = json.trim_start_matches('\u{feff}').trim();
    let fields: Fields = serde_json::from_str(json).map_err(not_an_object)?;

    let sent: Option<String> =
        fields.get("hook_event_name").and_then(|name| serde_json::from_str(name.get()).ok());
    match (sent, given_event) {
        (Some(event), _) if !older_shapes::applies_to(&fields) => {
            Ok(Payload::new(event, json, &fields))
        }
        (None, None) => {
            Err("the payload has no `hook_event_name`, and no --event was given".into())
        }
        (sent, _) => {
            let event = sent.as_deref().or(given_event).unwrap_or_default();
            let mut payload = parse(&older_shapes::modernise(json, event)?, None)?;
            payload.is_older_shape = sent.is_none();
            Ok(payload)
        }
    }
}

/// In `bypassPermissions` the client drops an ask, and runs the call, whenever the call touches a
/// file that it deems sensitive. Which files those are is its own business, and a mode that is new
/// to us may be no better. It never prompts for a skill's inline command.
pub fn can_prompt(event: &str, mode: Option<&str>) -> bool {
    const PROMPTING_MODES: [&str; 5] = ["default", "acceptEdits", "auto", "dontAsk", "plan"];
    match event {
        catalog::PRE_SKILL_SHELL_COMMAND => false,
        catalog::PRE_TOOL_USE => mode.is_none_or(|mode| PROMPTING_MODES.contains(&mode)),
        _ => true,
    }
}

/// Finds a string field in a payload that cannot be parsed.
pub fn guess_field<'a>(bytes: &'a [u8], key: &str) -> Option<&'a str> {
    let key = format!("\"{key}\"");
    let after_key = &bytes[memchr::memmem::find(bytes, key.as_bytes())? + key.len()..];
    str::from_utf8(after_key.split(|&byte| byte == b'"').nth(1)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let sent = br#"{"hook_event_name":"X","a":"\ud83d \ud83d\ude00 \\ud83d \ude00"}"#;
        let payload = read(sent.to_vec(), None).unwrap();
        assert_eq!(payload.field::<String>("a").unwrap(), "\u{fffd} 😀 \\ud83d \u{fffd}");
    }

    #[test]
    fn a_cut_off_payload_still_names_its_event() {
        let sent = br#"{"hook_event_name": "PreToolUse", "tool_input": {"comm"#;
        assert_eq!(read(sent.to_vec(), None).unwrap_err().event.unwrap(), "PreToolUse");
    }
}
