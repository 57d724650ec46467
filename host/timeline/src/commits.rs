//! Finds the commits that a call made, and those that it made out of the session's own work.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use chrono::{DateTime, Utc};
use hookhost_base::Failure;
use hookhost_repo::objects::Summary;
use hookhost_repo::references::{self, STASH, ids_in};
use hookhost_repo::{Git, ask_in, objects};

use crate::history::Observed;
use crate::part::{Part, part_of};
use crate::store::Worktree;
use crate::tree::Entry;
use crate::trees::{Change, Trees};

/// A call that brings in more commits than this has fetched them, or rewritten old ones.
const MOST_COMMITS: usize = 32;
/// Each costs a question to git, and a fetch can bring hundreds of tags.
const MOST_REFERENCES: usize = 8;

/// How many of a call's commits a report gives.
const MOST_REPORTED: usize = 200;

/// What a session is known to have made, as of the end of one call.
pub struct Own<'a> {
    pub file: &'a dyn Fn(&Path) -> bool,
    pub commit: &'a dyn Fn(&str) -> bool,
}

/// A commit counts if it changes only the session's files, and replaces none of the user's commits.
pub fn made_by(changes: &[Observed], trees: &Trees, own: &Own) -> Vec<String> {
    let is_moved = |seen: &&Observed| {
        let is_reference = matches!(seen.change.new, Some(Entry::Reference { .. }));
        is_reference
            && !seen.is_shared
            && matches!(part_of(&seen.change.path).0, Part::Reference(_))
    };
    let made = changes.iter().filter(is_moved).take(MOST_REFERENCES).filter_map(|seen| {
        let (Part::Reference(name), root) = part_of(&seen.change.path) else { return None };
        let [old, new] = [&seen.change.old, &seen.change.new]
            .map(|side| ids_in(side.as_ref()?.text().filter(|_| is_here(side))?).next());
        let earlier = trees.references(seen.before, root);
        let earlier: Vec<&str> = earlier.iter().flat_map(|text| ids_in(text)).collect();
        let new = new.filter(|new| !earlier.contains(new))?;
        ask_in(root, |git| match name == STASH {
            true => own_stash(git, new, own),
            false => own_commits(git, old, new, &earlier, own),
        })
        .ok()
    });
    made.flatten().collect()
}

pub struct Commit {
    pub id: String,
    pub subject: String,
    /// No reference reaches it any more.
    pub is_dropped: bool,
    pub is_shared: bool,
}

/// Whether it is a change of HEAD, a branch, a tag or a remote branch.
pub fn is_a_reference(change: &Change) -> bool {
    let is_one = match part_of(&change.path).0 {
        Part::Reference(name) => name != STASH && is_here(&change.new),
        part => matches!(part, Part::RemoteBranch(_)),
    };
    is_one && matches!(change.new, Some(Entry::Reference { .. }))
}

/// The commits that a call made, whoever's work is in them, and none that it fetched or only
/// checked out. What git can no longer show is left out.
pub fn made_during(
    references: &[Observed],
    start: DateTime<Utc>,
    has_pushed: bool,
    worktree: &Worktree,
) -> Vec<Commit> {
    let trees = worktree.trees();
    let made_in = |root: &Path| {
        let (mut tips, mut known) = (Vec::new(), Vec::new());
        let moved = || references.iter().filter(|seen| part_of(&seen.change.path).1 == root);
        for seen in moved() {
            let ids = seen.change.new.iter().filter_map(Entry::text).flat_map(ids_in);
            match part_of(&seen.change.path).0 {
                Part::Reference(_) => tips.extend(ids),
                _ if has_pushed => {}
                _ => known.extend(ids),
            }
        }
        let first = moved().min_by_key(|seen| seen.at).filter(|_| !tips.is_empty())?;
        // A new worktree had no references of its own, and shares those of the call's checkout.
        let earlier = [root, &worktree.root].map(|it| trees.references(first.before, it)).concat();
        known.extend(earlier.iter().flat_map(|text| ids_in(text)));
        // A removed worktree's commits are still in the main checkout.
        let folder = if root.exists() { root } else { &worktree.timeline.main_checkout };
        let asked = ask_in(folder, |git| {
            let mut commits = objects::summaries(git, &tips, &known, MOST_REPORTED)?;
            // A commit can be given any date.
            let logged = LazyCell::new(|| {
                HashSet::<String>::from_iter(references::committed_here(git).unwrap_or_default())
            });
            commits.retain(|it| it.time >= start.timestamp() || logged.contains(&it.id));
            let dropped =
                objects::unreachable(git, &Vec::from_iter(commits.iter().map(|it| &*it.id)))?;
            let is_shared = moved().any(|seen| seen.is_shared);
            let commit = |Summary { id, subject, .. }| Commit {
                is_dropped: dropped.contains(&id),
                is_shared,
                id,
                subject,
            };
            Ok(Vec::from_iter(commits.into_iter().map(commit)))
        });
        asked.ok()
    };
    let roots: BTreeSet<&Path> = references.iter().map(|it| part_of(&it.change.path).1).collect();
    let mut seen = HashSet::new();
    roots
        .into_iter()
        .filter_map(made_in)
        .flatten()
        .filter(|it| seen.insert(it.id.clone()))
        .collect()
}

/// A branch that another worktree has checked out moves with that worktree's calls.
fn is_here(reference: &Option<Entry>) -> bool {
    !matches!(reference, Some(Entry::Reference { is_elsewhere: true, .. }))
}

fn own_stash(git: Git, stash: &str, own: &Own) -> Result<Vec<String>, Failure> {
    let is_own = references::stashed_files(git, stash)?.iter().all(|(file, _)| (own.file)(file));
    Ok(Vec::from_iter(is_own.then(|| stash.into())))
}

fn own_commits(
    git: Git,
    old: Option<&str>,
    new: &str,
    earlier: &[&str],
    own: &Own,
) -> Result<Vec<String>, Failure> {
    let added = objects::new_commits(git, new, earlier, MOST_COMMITS + 1)?;
    let is_own = !added.is_empty()
        && added.len() <= MOST_COMMITS
        && added.iter().flat_map(|commit| &commit.files).all(|file| (own.file)(file));
    // An amend and a rebase carry over the work of the commits that they replace.
    let replaced = match old.filter(|old| is_own && added.iter().all(|it| it.parent != *old)) {
        Some(old) => objects::new_commits(git, old, &[new], MOST_COMMITS + 1)?,
        None => Vec::new(),
    };
    let is_own = is_own && replaced.iter().all(|commit| (own.commit)(&commit.id));
    Ok(added.into_iter().filter(|_| is_own).map(|commit| commit.id).collect())
}
