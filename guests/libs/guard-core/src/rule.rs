//! Rules, findings, and the message that reports a finding to the model.

use hookhost_sdk::Effect;
use hookhost_shell::{Origin, Path, Step, Value};

use crate::approval::{Approval, ApprovalScope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Deny,
    Ask,
}

#[derive(Debug)]
pub struct Rule {
    /// Users' config refers to the id, so it must never change.
    pub id: &'static str,
    pub verdict: Verdict,
    /// The harm, phrased to follow "This would".
    pub harm: &'static str,
    /// The safe way to the same goal.
    pub instead: &'static str,
}

/// A rule for an action that is certainly a disaster.
pub const fn deny(id: &'static str, harm: &'static str, instead: &'static str) -> Rule {
    Rule { id, verdict: Verdict::Deny, harm, instead }
}

/// A rule for an action that is sometimes intended.
pub const fn ask(id: &'static str, harm: &'static str, instead: &'static str) -> Rule {
    Rule { id, verdict: Verdict::Ask, harm, instead }
}

pub struct Finding {
    pub rule: &'static Rule,
    /// A path, a ref or a resource.
    pub target: Value,
    /// Matched against an override's `paths`. It is the target, or else the working directory.
    pub path: Path,
    pub step: Step,
    pub evidence: Evidence,
    /// Matched against an override's `commands`. Set for rules about a command.
    pub command: Option<Value>,
    /// Whether `command` defaults to the whole line.
    pub is_about_the_line: bool,
    /// Whether the access only shows the file's content.
    pub only_shows: bool,
    /// Takes the place of the rule's usual advice.
    pub instead: Option<&'static str>,
    pub approval: Approval,
}

/// The result of checking a finding against the real files and refs.
#[derive(Clone, PartialEq, Eq)]
pub enum Evidence {
    /// No check was possible, so the finding rests on the command's text.
    TextOnly,
    /// Nothing would be lost, or a checkpoint will hold it.
    Cleared,
    /// A description of the loss, such as "3 changed files: ...".
    Loses(String),
}

impl Finding {
    /// A finding about the whole line, until the caller gives it a narrower `command`.
    pub fn new(rule: &'static Rule, target: Value, path: Path) -> Self {
        Self { target, is_about_the_line: true, ..Self::on_path(rule, &path) }
    }

    pub fn on_path(rule: &'static Rule, path: &Path) -> Self {
        Self {
            rule,
            target: path.into(),
            path: path.clone(),
            step: Step::default(),
            evidence: Evidence::TextOnly,
            command: None,
            is_about_the_line: false,
            only_shows: false,
            instead: None,
            approval: Approval::of(ApprovalScope::Call),
        }
    }

    /// The strictest verdict allowed. Scripts are analysed less reliably than the line, so their
    /// findings only ask. Their unknown targets and conditional steps are left to the checkpoints.
    pub(crate) fn strictest(&self) -> Option<Verdict> {
        match self.step.origin {
            Origin::Line => Some(Verdict::Deny),
            Origin::Script => self.target.is_known().then_some(Verdict::Ask),
            Origin::ScriptBranch => None,
        }
    }

    pub(crate) fn effect(&self, verdict: Verdict) -> Effect {
        let Rule { id, harm, instead, .. } = self.rule;
        let subject =
            if self.step.origin == Origin::Line { "this" } else { "a script that this runs" };
        let mut reason =
            format!("{id}: {subject} would {harm} ({}).", quotable(&self.target.to_string()));
        if let Evidence::Loses(loss) = &self.evidence {
            let full_stop = if loss.ends_with("...") { "" } else { "." };
            reason += &format!(" At stake: {}{full_stop}", quotable(loss));
        }
        if self.step.follows_failed_cd {
            reason += " It runs there if the `cd` before it fails; join the two with `&&`.";
        }
        reason += &format!(" {}", self.instead.unwrap_or(instead));
        if let (Verdict::Ask, ApprovalScope::Repository(root)) = (verdict, &self.approval.scope) {
            reason += &format!(
                " Approving this covers the repository {} for the session.",
                quotable(&root.to_string())
            );
        }
        let effect = match verdict {
            Verdict::Deny => Effect::deny(reason),
            Verdict::Ask => Effect::ask(reason),
        };
        effect.by_rule(*id)
    }
}

/// Redacts possible secrets, since the client copies the reason into the transcript.
fn quotable(target: &str) -> String {
    let word = |word: &str| {
        let word = match (word.split_once("://"), word.split_once('=')) {
            (Some((scheme, rest)), _) => format!(
                "{scheme}://{}",
                rest.rsplit('@').next().unwrap_or(rest).split('?').next().unwrap_or_default()
            ),
            (None, Some((name, _))) => format!("{name}=…"),
            (None, None) => word.to_owned(),
        };
        let is_random =
            |run: &str| run.len() >= 16 && run.contains(char::is_numeric) || run.len() >= 32;
        let runs = word.split_inclusive(|c: char| !c.is_alphanumeric());
        runs.map(|run| {
            if is_random(run) {
                run.replace(run.trim_end_matches(|c: char| !c.is_alphanumeric()), "…")
            } else {
                run.into()
            }
        })
        .collect()
    };
    let short: String = target.chars().take(300).collect();
    short.split(' ').map(word).collect::<Vec<String>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::quotable;

    #[test]
    fn a_target_keeps_its_name_and_loses_what_may_be_secret() {
        let token = "a1B2".repeat(6);
        assert_eq!(quotable("/home/dev/Documents"), "/home/dev/Documents");
        assert_eq!(quotable("postgres://app:hunter2@db/shop?key=1"), "postgres://db/shop");
        assert_eq!(quotable(&format!("/srv/ghp_{token}/x")), "/srv/ghp_…/x");
    }
}
