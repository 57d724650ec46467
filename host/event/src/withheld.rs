//! An output with a reason in place of its text. The client uses the original unless the
//! replacement has the same shape.

use serde_json::{Value, json};

use crate::Payload;

/// The fields that hold what the model reads.
const MAIN_TEXTS: [&str; 4] = ["stdout", "content", "text", "result"];
/// The client checks or decodes these fields of its own tools, and none holds a tool's text.
const KEPT: [&str; 9] =
    ["type", "status", "mode", "filePath", "agentId", "media_type", "mimeType", "base64", "data"];

/// The output of the call that has ended, with only `cause` for the model to read.
pub fn withheld(payload: &Payload, cause: &str) -> Value {
    let reason = format!("[hookhost] The call ran, but its output is withheld: {cause}.");
    // A server can put a secret in any field or key, and the client takes any shape from it.
    let own_shape = (!payload.is_mcp_call()).then(|| payload.field(payload.output_key())).flatten();
    let mut output = own_shape.unwrap_or_else(|| match payload.tool_name() {
        Some("Bash") => json!({"stdout": "", "stderr": "", "interrupted": false}),
        _ => "".into(),
    });
    replace_texts(&mut output, &reason, &reason);
    output
}

fn replace_texts(value: &mut Value, replacement: &str, reason: &str) {
    match value {
        Value::String(text) => *text = replacement.into(),
        Value::Array(items) => {
            items.iter_mut().for_each(|it| replace_texts(it, replacement, reason))
        }
        Value::Object(fields) => {
            let is_media = fields.contains_key("media_type") || fields.contains_key("mimeType");
            for (key, field) in fields {
                let is_kept = field.is_string()
                    && KEPT.contains(&key.as_str())
                    && (key != "data" || is_media);
                if !is_kept {
                    replace_texts(
                        field,
                        if MAIN_TEXTS.contains(&key.as_str()) { reason } else { "" },
                        reason,
                    );
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn withheld_from(tool: &str, output: Value) -> Value {
        let call =
            json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_response": output});
        let text = withheld(&Payload::of(&call), "why").to_string();
        let reason = "[hookhost] The call ran, but its output is withheld: why.";
        serde_json::from_str(&text.replace(reason, "why")).unwrap()
    }

    #[test]
    fn every_text_goes_and_the_shape_stays() {
        for (output, expected) in [
            (json!("raw"), json!("why")),
            (
                json!({"stdout": "raw", "stderr": "raw", "interrupted": false}),
                json!({"stdout": "why", "stderr": "", "interrupted": false}),
            ),
            (
                json!({"type": "text", "file": {"filePath": "/a", "content": "raw"}}),
                json!({"type": "text", "file": {"filePath": "/a", "content": "why"}}),
            ),
            (
                json!([{"type": "text", "text": "raw"}, {"data": "raw"}]),
                json!([{"type": "text", "text": "why"}, {"data": ""}]),
            ),
        ] {
            assert_eq!(withheld_from("Read", output), expected);
        }
    }

    #[test]
    fn nothing_stays_of_a_servers_output() {
        let output = json!({"status": "raw", "raw": {"pin": 4831}});
        assert_eq!(withheld_from("mcp__vault__get", output), json!("why"));
    }
}
