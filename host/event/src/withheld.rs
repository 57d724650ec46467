//! An output with a reason in place of its text. The client uses the original unless the
//! replacement has the same shape.

use serde_json::Value;

/// The fields that hold what the model reads.
const MAIN_TEXTS: [&str; 4] = ["stdout", "content", "text", "result"];
/// The client checks these fields, or decodes them, and none holds a tool's text.
const KEPT: [&str; 9] =
    ["type", "status", "mode", "filePath", "agentId", "media_type", "mimeType", "base64", "data"];

pub fn withheld(mut output: Value, reason: &str) -> Value {
    replace_texts(&mut output, reason, reason);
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
    use serde_json::json;

    use super::*;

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
            assert_eq!(withheld(output, "why"), expected);
        }
    }
}
