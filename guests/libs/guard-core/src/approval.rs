//! The scope of a user's approval of a finding, which never exceeds what the prompt showed.

use hookhost_sdk::EffectKind;
use hookhost_sdk::approvals::{LiftedBy, Subject};
use hookhost_shell::is_known;
use serde_json::json;

use crate::{Finding, Override, Verdict};

#[derive(Clone)]
pub enum Extent {
    /// Just this call, word for word.
    Call,
    /// The finding's path.
    Path,
    /// Any path in the repository at this path.
    Repository(String),
    /// Any other target, described for the user.
    Named(String),
}

#[derive(Clone)]
pub struct Approval {
    pub extent: Extent,
    pub lifted_by: LiftedBy,
    /// An approval ends when this changes.
    pub state: String,
}

impl Approval {
    pub fn of(extent: Extent) -> Self {
        Self { extent, lifted_by: LiftedBy::Prompt, state: String::new() }
    }
}

impl Finding {
    /// The target that an approval would cover. `None` means only the exact call.
    pub(crate) fn approved_target(&self) -> Option<String> {
        let target = match &self.approval.extent {
            Extent::Call => return None,
            Extent::Path => self.path.clone(),
            Extent::Repository(root) => format!("the repository {root}"),
            Extent::Named(words) => words.clone(),
        };
        Some(target).filter(|target| is_known(target))
    }

    /// The narrowest `allow` entry that would suppress this finding.
    pub(crate) fn exception(&self) -> Option<Override> {
        let rule = self.rule.id.to_owned();
        match &self.command {
            Some(command) => {
                is_known(command).then(|| Override::For { rule, commands: vec![command.clone()] })
            }
            None => is_known(&self.path).then(|| Override::At {
                rule,
                paths: vec![glob::Pattern::escape(&self.path)],
                show_only: self.only_shows,
            }),
        }
    }

    pub(crate) fn subject(&self, verdict: Verdict, exception: Option<Override>) -> Subject {
        Subject {
            kind: if verdict == Verdict::Deny { EffectKind::Deny } else { EffectKind::Ask },
            rule: self.rule.id.into(),
            target: self.approved_target(),
            state: self.approval.state.clone(),
            lifted_by: self.approval.lifted_by,
            exception: exception.map(|entry| json!({"allow": [entry]}).to_string()),
        }
    }
}
