//! Clears or confirms a finding, based on the work that its step would lose.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_common::words::counted;
use hookhost_guard_core::{Evidence, Finding, Rule, Workspace, disk};
use hookhost_loss::{Dropped, Importance, Kind, Loss, Losses, UnsavedFile};
use hookhost_sdk::repo;
use hookhost_sdk::snapshots::{self, Fit};

use crate::advice;

/// A line may destroy this many of the user's files without a prompt, if a checkpoint has them.
const FEW: usize = 5;
/// How many files a reason names.
const MOST_NAMED: usize = 3;
const TOO_LARGE: &str = ", which is more than a checkpoint holds";

pub struct LossPolicy<'a> {
    workspace: &'a Workspace,
    /// Counted over the whole line. Otherwise `rm a; rm b; ...` would never be a bulk deletion.
    is_bulk: bool,
}

impl<'a> LossPolicy<'a> {
    pub fn new(losses: &Losses, workspace: &'a Workspace) -> Self {
        let files: BTreeSet<&str> =
            losses.all().flat_map(users_work).map(|work| work.path.as_str()).collect();
        Self { workspace, is_bulk: files.len() > FEW }
    }

    /// `by_text` is the rule that the command's text breaks, if any. `otherwise` is the rule to
    /// report when the text is harmless but the loss is not.
    pub fn judge(
        &self,
        loss: &Loss,
        by_text: Option<&'static Rule>,
        otherwise: &'static Rule,
        finding: impl Fn(&'static Rule) -> Finding,
    ) -> Option<Finding> {
        let guarded: Vec<&UnsavedFile> =
            loss.files.iter().filter(|work| work.importance != Importance::Expendable).collect();
        if by_text.is_none() && guarded.is_empty() && loss.references.is_empty() {
            return None;
        }
        let users: Vec<&UnsavedFile> = users_work(loss).collect();
        let paths: Vec<String> = guarded.iter().map(|work| work.path.to_string()).collect();
        let relies = !guarded.is_empty() || !loss.references.is_empty();
        let fit = if relies { snapshots::would_fit(&paths) } else { Fit::Fits };
        let dropped: Vec<&Dropped> =
            loss.references.iter().filter(|it| !it.is_expendable || fit == Fit::NotKept).collect();
        let loses = |rule: &'static Rule, files: &[&UnsavedFile], note: &str| Finding {
            evidence: Evidence::Loses(self.in_words(files, &dropped) + note),
            harm: (files.is_empty() && dropped.iter().any(|it| !it.name.starts_with("stash@")))
                .then_some("drop commits that no other branch has"),
            instead: Some(advice::for_loss(loss, files, &dropped, &self.workspace.cwd)),
            ..finding(rule)
        };
        let rule = by_text.unwrap_or(otherwise);
        // The model sees `.env` masked, so it can change the file only by an edit.
        let is_precious =
            |work: &&UnsavedFile| work.is_precious() && !(loss.is_an_edit && work.is_dotenv());
        let is_much = match self.is_sure(loss, by_text.is_some()) {
            true => {
                let is_wide = loss.is_sweep || self.is_bulk;
                !dropped.is_empty()
                    || (!users.is_empty() && (is_wide || users.iter().any(is_precious)))
            }
            false if by_text.is_some() => return by_text.map(finding),
            // A repository in any state has no copy of an ignored file.
            false => {
                loss.is_a_write
                    && users.iter().any(|it| it.kind == Kind::Ignored && is_precious(it))
            }
        };
        match fit {
            _ if is_much => Some(loses(rule, &users, "")),
            Fit::Fits => {
                if !paths.is_empty() {
                    snapshots::rely_on(&paths);
                }
                by_text.map(|rule| Finding { evidence: Evidence::Cleared, ..finding(rule) })
            }
            Fit::TooLarge if !users.is_empty() => Some(loses(rule, &users, TOO_LARGE)),
            // Moving a large file aside is no reason to ask.
            Fit::TooLarge | Fit::NotKept => by_text.map(|rule| loses(rule, &guarded, "")),
        }
    }

    /// A rule gives one reason for the whole line, so that reason must name what all of its steps lose.
    pub fn sum_up(&self, judged: &mut [(Finding, Option<&Loss>)]) {
        let mut by_rule = BTreeMap::<&str, Vec<(&mut Finding, &Loss)>>::new();
        for (finding, loss) in judged {
            if let (Evidence::Loses(_), Some(loss)) = (&finding.evidence, loss) {
                by_rule.entry(finding.rule.id).or_default().push((finding, loss));
            }
        }
        for steps in by_rule.into_values().filter(|steps| steps.len() > 1) {
            let (findings, losses): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
            let files = losses.iter().flat_map(|loss| users_work(loss)).map(|it| (&it.path, it));
            let files = Vec::from_iter(BTreeMap::from_iter(files).into_values());
            let references = losses.iter().flat_map(|loss| &loss.references);
            let dropped = Vec::from_iter(references.filter(|it| !it.is_expendable));
            if files.is_empty() && dropped.is_empty() {
                continue;
            }
            let whole = Loss {
                is_a_write: losses.iter().all(|loss| loss.is_a_write),
                drops_own_copy: losses.iter().any(|loss| loss.drops_own_copy),
                is_from_a_list: losses.iter().any(|loss| loss.is_from_a_list),
                is_sweep: losses.iter().any(|loss| loss.is_sweep),
                checkouts: losses.iter().flat_map(|loss| loss.checkouts.clone()).collect(),
                ..Loss::default()
            };
            let is_too_large = |it: &&mut Finding| matches!(&it.evidence, Evidence::Loses(text) if text.ends_with(TOO_LARGE));
            let note = if findings.iter().any(is_too_large) { TOO_LARGE } else { "" };
            let words = self.in_words(&files, &dropped) + note;
            let advice = advice::for_loss(&whole, &files, &dropped, &self.workspace.cwd);
            for finding in findings {
                finding.evidence = Evidence::Loses(words.clone());
                finding.instead = Some(advice.clone());
            }
        }
    }

    /// Whether what git has said may stand in for the command's words.
    fn is_sure(&self, loss: &Loss, would_clear_a_rule: bool) -> bool {
        let project = &self.workspace.project;
        !loss.is_unsure
            && loss.checkouts.iter().chain([project]).all(disk::has_a_commit)
            && (!would_clear_a_rule || repo::version(project).is_ok())
    }

    /// Describes a loss: `2 changed files: src/a.py, src/b.py; 1 commit only on topic`.
    fn in_words(&self, files: &[&UnsavedFile], dropped: &[&Dropped]) -> String {
        let mut by_kind = BTreeMap::<Kind, Vec<&UnsavedFile>>::new();
        for work in files {
            by_kind.entry(work.kind).or_default().push(work);
        }
        let of_files = by_kind.into_iter().map(|(kind, mut files)| {
            files.sort_by_cached_key(|work| !work.is_precious());
            let name = |work: &&UnsavedFile| {
                work.path.beneath(&self.workspace.project).unwrap_or(&work.path).to_owned()
            };
            let names: Vec<String> = files.iter().take(MOST_NAMED).map(name).collect();
            let more = if files.len() > MOST_NAMED { ", ..." } else { "" };
            format!("{}: {}{more}", counted(files.len(), noun(kind)), names.join(", "))
        });
        let of_references =
            dropped.iter().take(MOST_NAMED).map(|Dropped { name, commits, .. }| {
                match name.splitn(3, '/').last().unwrap_or(name) {
                    stash if stash.starts_with("stash@") => format!("the work in {stash}"),
                    short => format!("{} only on {short}", counted(*commits, "commit")),
                }
            });
        let more = (dropped.len() > MOST_NAMED).then(|| "...".into());
        of_files.chain(of_references).chain(more).collect::<Vec<_>>().join("; ")
    }
}

fn users_work(loss: &Loss) -> impl Iterator<Item = &UnsavedFile> {
    loss.files.iter().filter(|work| work.importance == Importance::Users)
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Changed => "changed file",
        Kind::Hidden => "unchecked file",
        Kind::Untracked => "untracked file",
        Kind::Ignored => "ignored file",
        Kind::Unversioned => "unversioned file",
        Kind::Archive => "archive file",
        Kind::History => "git folder",
        Kind::Unlisted => "very large folder",
    }
}
