//! Clears or confirms a finding, based on the work that its step would lose.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_guard_core::{Finding, Rule, Standing, Surroundings};
use hookhost_loss::{Dropped, Kind, Loss, Losses, Manner, Work, Worth, is_settled};
use hookhost_sdk::snapshots::{self, Fit};
use hookhost_shell::paths::beneath;

/// A line may destroy this many of the user's files without a prompt, if they are snapshotted.
const FEW: usize = 5;
/// How many files a reason names.
const MOST_NAMED: usize = 3;

pub struct Stakes<'a> {
    project: &'a str,
    /// Counted over the whole line. Otherwise `rm a; rm b; ...` would never be a bulk deletion.
    is_bulk: bool,
}

impl<'a> Stakes<'a> {
    pub fn new(losses: &Losses, surroundings: &'a Surroundings) -> Self {
        let files: BTreeSet<&str> =
            losses.all().flat_map(users_work).map(|work| work.path.as_str()).collect();
        Self { project: &surroundings.project, is_bulk: files.len() > FEW }
    }

    /// `by_words` is the rule that the command's text breaks, if any. `otherwise` is the rule to
    /// report when the text is harmless but the loss is not.
    pub fn judge(
        &self,
        loss: &Loss,
        by_words: Option<&'static Rule>,
        otherwise: &'static Rule,
        finding: impl Fn(&'static Rule) -> Finding,
    ) -> Option<Finding> {
        let with = |rule, standing| Finding { standing, ..finding(rule) };
        let dropped: Vec<&Dropped> =
            loss.references.iter().filter(|dropped| dropped.commits > 0).collect();
        let guarded = loss.files.iter().filter(|work| work.worth != Worth::Expendable);
        let guarded: Vec<String> = guarded.map(|work| work.path.clone()).collect();
        if by_words.is_none() && guarded.is_empty() && dropped.is_empty() {
            return None;
        }
        let checkouts = loss.checkouts.iter().map(String::as_str).chain([self.project]);
        let users: Vec<&Work> = users_work(loss).collect();
        if loss.manner == Manner::Endangers {
            return by_words.map(&finding);
        }
        if loss.is_unsure || !checkouts.into_iter().all(is_settled) {
            // A repository in any state has no copy of an ignored file.
            let overwrites_precious = loss.is_a_write
                && users.iter().any(|work| work.kind == Kind::Ignored && work.is_precious());
            let standing = || Standing::Loses(self.in_words(&users, &[]));
            return by_words
                .map(&finding)
                .or_else(|| overwrites_precious.then(|| with(otherwise, standing())));
        }
        let is_much = !users.is_empty()
            && (loss.is_sweep || self.is_bulk || users.iter().any(|work| work.is_precious()));
        if is_much || !dropped.is_empty() {
            return Some(with(
                by_words.unwrap_or(otherwise),
                Standing::Loses(self.in_words(&users, &dropped)),
            ));
        }
        let in_words = || {
            self.in_words(
                &Vec::from_iter(loss.files.iter().filter(|work| work.worth != Worth::Expendable)),
                &[],
            )
        };
        match if guarded.is_empty() { Fit::Fits } else { snapshots::would_fit(&guarded) } {
            Fit::Fits => {
                if !guarded.is_empty() {
                    snapshots::rely_on(&guarded);
                }
                by_words.map(|rule| with(rule, Standing::Cleared))
            }
            // Moving a large file aside is no reason to ask.
            Fit::TooLarge if users.is_empty() => {
                by_words.map(|rule| with(rule, Standing::Loses(in_words())))
            }
            Fit::TooLarge => {
                let words = format!("{}, which is more than a snapshot holds", in_words());
                Some(with(by_words.unwrap_or(otherwise), Standing::Loses(words)))
            }
            Fit::NotKept => by_words.map(|rule| with(rule, Standing::Loses(in_words()))),
        }
    }

    /// Describes a loss: `2 changed files: src/a.py, src/b.py; 1 commit only on topic`.
    fn in_words(&self, files: &[&Work], dropped: &[&Dropped]) -> String {
        let mut by_kind = BTreeMap::<Kind, Vec<&Work>>::new();
        for work in files {
            by_kind.entry(work.kind).or_default().push(work);
        }
        let of_files = by_kind.into_iter().map(|(kind, mut files)| {
            files.sort_by_cached_key(|work| !work.is_precious());
            let name =
                |work: &&Work| beneath(&work.path, self.project).unwrap_or(&work.path).to_owned();
            let names: Vec<String> = files.iter().take(MOST_NAMED).map(name).collect();
            let more = if files.len() > MOST_NAMED { ", ..." } else { "" };
            format!("{}: {}{more}", counted(files.len(), noun(kind)), names.join(", "))
        });
        let of_references = dropped.iter().map(|Dropped { names, commits, .. }| {
            let short: Vec<&str> = names
                .iter()
                .take(MOST_NAMED)
                .map(|name| name.splitn(3, '/').last().unwrap_or(name))
                .collect();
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

fn users_work(loss: &Loss) -> impl Iterator<Item = &Work> {
    loss.files.iter().filter(|work| work.worth == Worth::Users)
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
