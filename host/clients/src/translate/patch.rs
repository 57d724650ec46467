//! The `*** Begin Patch` format, which several clients edit files with.

use hookhost_common::tools::{PatchAction, patch_header};
use serde_json::{Value, json};

use crate::vocabulary::DELETES;

pub struct Change<'a> {
    action: PatchAction,
    path: &'a str,
    old_text: String,
    new_text: String,
}

pub fn changes(patch: &str) -> Vec<Change<'_>> {
    let mut changes = Vec::<Change>::new();
    for line in patch.lines() {
        match (patch_header(line), changes.last_mut(), line.split_at_checked(1)) {
            (Some((action, path)), ..) => changes.push(Change {
                action,
                path,
                old_text: String::new(),
                new_text: String::new(),
            }),
            (None, Some(change), Some((sign, text))) => {
                for (signs, side) in
                    [(["-", " "], &mut change.old_text), (["+", " "], &mut change.new_text)]
                {
                    if signs.contains(&sign) {
                        side.extend([text, "\n"]);
                    }
                }
            }
            _ => {}
        }
    }
    changes
}

impl Change<'_> {
    pub fn as_call(&self, absolute: impl Fn(&str) -> String) -> Value {
        let path = absolute(self.path);
        match self.action {
            PatchAction::Update => {
                json!({"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": self.old_text, "new_string": self.new_text}})
            }
            PatchAction::Add => {
                json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": self.new_text}})
            }
            PatchAction::Delete => {
                json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": ""}, DELETES: true})
            }
        }
    }
}
