//! The commits that git announced in a transcript. These outlast the timeline, which also knows of
//! those that were made quietly.

use hookhost_transcript::Step;
use serde::{Deserialize, Serialize};

/// The subcommands that print `[main 1a2b3c4] Subject`.
const MAKERS: [&str; 3] = ["commit", "cherry-pick", "revert"];
const MOST_COMMITS: usize = 1_000;
const MOST_CALLS: usize = 8;
const SUBJECT_CHARS: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Commits {
    /// Each commit's short id and subject, oldest first.
    pub made: Vec<(String, String)>,
    /// The calls that may commit, and have no result yet.
    calls: Vec<String>,
}

impl Commits {
    pub fn add(&mut self, step: &Step) {
        match step {
            Step::ToolCall { id, name, input } if name == "Bash" && may_commit(input.0) => {
                self.calls.insert(0, id.to_string());
                self.calls.truncate(MOST_CALLS);
            }
            Step::ToolResult { id, .. } if self.calls.iter().any(|call| call == id) => {
                self.calls.retain(|call| call != id);
                let room = MOST_COMMITS.saturating_sub(self.made.len());
                self.made.extend(step.text().lines().filter_map(announced_in).take(room));
            }
            _ => {}
        }
    }
}

fn may_commit(command: &str) -> bool {
    command.contains("git") && MAKERS.iter().any(|word| command.contains(word))
}

fn announced_in(line: &str) -> Option<(String, String)> {
    let (place, subject) =
        line.trim_start_matches("Output: ").strip_prefix('[')?.split_once("] ")?;
    let (_, id) = place.rsplit_once(' ')?;
    let is_an_id = (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_an_id.then(|| (id.into(), subject.chars().take(SUBJECT_CHARS).collect()))
}
