//! The `*** Begin Patch` format, which several clients edit files with.

use serde_json::{Value, json};

use super::common::DELETES;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Add,
    Update,
    Delete,
}

/// A move is an update of one file, and then the adding of another.
const HEADERS: [(&str, Action); 4] = [
    ("*** Add File:", Action::Add),
    ("*** Update File:", Action::Update),
    ("*** Delete File:", Action::Delete),
    ("*** Move to:", Action::Add),
];

pub struct Change<'a> {
    action: Action,
    path: &'a str,
    old_text: String,
    new_text: String,
}

/// The clients take a header that is indented, so any line that looks like one counts.
pub fn changes(patch: &str) -> Vec<Change<'_>> {
    let mut changes = Vec::<Change>::new();
    for line in patch.lines() {
        let header = HEADERS
            .iter()
            .find_map(|(start, action)| Some((*action, line.trim().strip_prefix(start)?.trim())));
        match (header, changes.last_mut(), line.split_at_checked(1)) {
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
            Action::Update => {
                json!({"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": self.old_text, "new_string": self.new_text}})
            }
            Action::Add => {
                json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": self.new_text}})
            }
            Action::Delete => {
                json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": ""}, DELETES: true})
            }
        }
    }
}
