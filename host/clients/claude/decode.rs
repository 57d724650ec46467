//! Reads what Claude Code writes to a hook's stdin. Its shape is the common one, so only payloads
//! from older callers need translating.

use std::io::Read;

use bytesize::ByteSize;

use super::older_shapes;
use crate::clients::Unreadable;
use crate::event::catalog::{self, Event};
use crate::event::payload::{Fields, Payload, replace_lone_surrogates};
use crate::limits::PAYLOAD_BYTES;

pub fn read(input: impl Read, given_event: Option<&str>) -> Result<Payload, Unreadable> {
    let mut bytes = Vec::with_capacity(4096);
    let cause = match input.take(PAYLOAD_BYTES + 1).read_to_end(&mut bytes) {
        Err(error) => format!("the payload cannot be read: {error}"),
        Ok(length) if length as u64 > PAYLOAD_BYTES => {
            format!("the payload is larger than the limit of {}", ByteSize(PAYLOAD_BYTES))
        }
        Ok(_) => {
            replace_lone_surrogates(&mut bytes);
            match parse(&String::from_utf8_lossy(&bytes), given_event) {
                Ok(payload) => return Ok(payload),
                Err(cause) => cause,
            }
        }
    };
    let event = guess_field(&bytes, "hook_event_name").filter(|name| Event::known(name).is_some());
    let event = event.or(given_event);
    let can_prompt = can_prompt(event.unwrap_or_default(), guess_field(&bytes, "permission_mode"));
    Err(Unreadable { event: event.map(Into::into), cause, can_prompt })
}

pub fn parse(json: &str, given_event: Option<&str>) -> Result<Payload, String> {
    let json = json.trim_start_matches('\u{feff}').trim();
    // serde's own message can quote the input, which may hold a secret.
    let fields: Fields = serde_json::from_str(json).map_err(|error| {
        format!(
            "the payload is not a JSON object (line {}, column {})",
            error.line(),
            error.column()
        )
    })?;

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
        let payload = read(&sent[..], None).unwrap();
        assert_eq!(payload.field::<String>("a").unwrap(), "\u{fffd} 😀 \\ud83d \u{fffd}");
    }

    #[test]
    fn a_cut_off_payload_still_names_its_event() {
        let sent = br#"{"hook_event_name": "PreToolUse", "tool_input": {"comm"#;
        assert_eq!(read(&sent[..], None).unwrap_err().event.unwrap(), "PreToolUse");
    }
}
