//! Clears or confirms a finding, based on the work that its step would lose.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_guard_core::{Evidence, Finding, Rule, Workspace};
use hookhost_loss::{Dropped, Importance, Kind, Loss, Losses, UnsavedFile, is_settled};
use hookhost_sdk::snapshots::{self, Fit};
use hookhost_shell::Path;

/// A line may destroy this many of the user's files without a prompt, if a checkpoint has them.
const FEW: usize = 5;
/// How many files a reason names.
const MOST_NAMED: usize = 3;

pub struct LossPolicy<'a> {
    project: &'a Path,
    /// Counted over the whole line. Otherwise `rm a; rm b; ...` would never be a bulk deletion.
    is_bulk: bool,
}

impl<'a> LossPolicy<'a> {
    pub fn new(losses: &Losses, workspace: &'a Workspace) -> Self {
        let files: BTreeSet<&str> =
            losses.all().flat_map(users_work).map(|work| work.path.as_str()).collect();
        Self { project: &workspace.project, is_bulk: files.len() > FEW }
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
        let with = |rule, evidence| Finding { evidence, ..finding(rule) };
        let dropped: Vec<&Dropped> =
            loss.references.iter().filter(|dropped| dropped.commits > 0).collect();
        let guarded = loss.files.iter().filter(|work| work.importance != Importance::Expendable);
        let guarded: Vec<String> = guarded.map(|work| work.path.to_string()).collect();
        if by_text.is_none() && guarded.is_empty() && dropped.is_empty() {
            return None;
        }
        let checkouts = loss.checkouts.iter().chain([self.project]);
        let users: Vec<&UnsavedFile> = users_work(loss).collect();
        let fit = if guarded.is_empty() { Fit::Fits } else { snapshots::would_fit(&guarded) };
        let too_large = || {
            let words =
                format!("{}, which is more than a checkpoint holds", self.in_words(&users, &[]));
            with(by_text.unwrap_or(otherwise), Evidence::Loses(words))
        };
        let rely = || {
            if fit == Fit::Fits && !guarded.is_empty() {
                snapshots::rely_on(&guarded);
            }
        };
        // The model sees `.env` masked, so it can change the file only by an edit.
        let is_precious =
            |work: &&UnsavedFile| work.is_precious() && !(loss.is_an_edit && work.is_dotenv());
        if loss.is_unsure || !checkouts.into_iter().all(is_settled) {
            // A repository in any state has no copy of an ignored file.
            let overwrites_precious = loss.is_a_write
                && users.iter().any(|work| work.kind == Kind::Ignored && is_precious(work));
            let evidence = || Evidence::Loses(self.in_words(&users, &[]));
            let found = by_text
                .map(&finding)
                .or_else(|| overwrites_precious.then(|| with(otherwise, evidence())))
                .or_else(|| (fit == Fit::TooLarge && !users.is_empty()).then(too_large));
            if found.is_none() {
                rely();
            }
            return found;
        }
        let is_much =
            !users.is_empty() && (loss.is_sweep || self.is_bulk || users.iter().any(is_precious));
        if is_much || !dropped.is_empty() {
            return Some(with(
                by_text.unwrap_or(otherwise),
                Evidence::Loses(self.in_words(&users, &dropped)),
            ));
        }
        let in_words = || {
            self.in_words(
                &Vec::from_iter(
                    loss.files.iter().filter(|work| work.importance != Importance::Expendable),
                ),
                &[],
            )
        };
        match fit {
            Fit::Fits => {
                rely();
                by_text.map(|rule| with(rule, Evidence::Cleared))
            }
            // Moving a large file aside is no reason to ask.
            Fit::TooLarge if users.is_empty() => {
                by_text.map(|rule| with(rule, Evidence::Loses(in_words())))
            }
            Fit::TooLarge => Some(too_large()),
            Fit::NotKept => by_text.map(|rule| with(rule, Evidence::Loses(in_words()))),
        }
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
                work.path.beneath(self.project).unwrap_or(&work.path).to_owned()
            };
            let names: Vec<String> = files.iter().take(MOST_NAMED).map(name).collect();
            let more = if files.len() > MOST_NAMED { ", ..." } else { "" };
            format!("{}: {}{more}", counted(files.len(), noun(kind)), names.join(", "))
        });
        let of_references = dropped.iter().map(|Dropped { names, commits, .. }| {
            let first = names.iter().take(MOST_NAMED);
            let short: Vec<&str> =
                first.map(|name| name.splitn(3, '/').last().unwrap_or(name)).collect();
            match names.iter().all(|name| name.starts_with("stash@")) {
                true => format!("the work in {}", short.join(", ")),
                false => {
                    format!("{} only on {}", counted(*commits as usize, "commit"), short.join(", "))
                }
            }
        });
        of_files.chain(of_references).collect::<Vec<_>>().join("; ")
    }
}

fn users_work(loss: &Loss) -> impl Iterator<Item = &UnsavedFile> {
    loss.files.iter().filter(|work| work.importance == Importance::Users)
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Changed => "changed file",
        Kind::Untracked => "untracked file",
        Kind::Ignored => "ignored file",
        Kind::Unversioned => "unversioned file",
        Kind::Archive => "archive file",
        Kind::History => "git folder",
        Kind::Unlisted => "very large folder",
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
