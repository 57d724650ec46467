//! Finds the work that git holds a second time, so that discarding it loses nothing.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::{files, repo};
use hookhost_shell::Path;

use super::query::{Known, holds, lines};
use crate::work::{Importance, Kind, UnsavedFile};

/// More files, or larger ones, are not compared.
const MOST_FILES: usize = 200;
const LARGEST_FILE: u64 = 16 << 20;
const MOST_STASHES: usize = 3;
/// git writes these once it has written the files of a merge that stops.
const STOP_MARKS: [&str; 5] =
    ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_MSG"];

/// The blob that each file would become. `names` are relative to `root`.
fn blobs_on_disk<'a>(root: &Path, names: &[&'a str]) -> Known<BTreeMap<&'a str, String>> {
    let is_small = |name: &&str| {
        files::stat(&root.child(name))
            .is_ok_and(|it| it.kind == files::FileKind::File && it.size <= LARGEST_FILE)
    };
    let names: Vec<&str> = names.iter().copied().take(MOST_FILES).filter(is_small).collect();
    let blobs = lines(root, &[&["hash-object", "--"], &names[..]].concat())?;
    Some(names.into_iter().zip(blobs).collect())
}

/// The path, and the words before its tab, of each record that a command prints about `names`.
fn records(root: &Path, command: &[&str], names: &[&str]) -> Vec<(String, Vec<String>)> {
    let literal: Vec<String> = names.iter().map(|name| format!(":(literal){name}")).collect();
    let words = [command, &["--"], &Vec::from_iter(literal.iter().map(String::as_str))].concat();
    let split = |record: &String| {
        let (fields, path) = record.split_once('\t')?;
        Some((path.to_owned(), fields.split(' ').map(Into::into).collect()))
    };
    lines(root, &words).unwrap_or_default().iter().filter_map(split).collect()
}

/// Lowers the importance of the files that a commit or a stash has as they are, and of those that
/// are as a merge has left them. `revision` is where git takes their new content from.
pub fn discount(
    root: &Path,
    all: &mut [UnsavedFile],
    revision: Option<&str>,
    trusts_stashes: bool,
) {
    let name_of = |work: &UnsavedFile| work.path.beneath(root).map(String::from);
    let is_asked =
        |work: &&UnsavedFile| work.importance == Importance::Users || work.kind == Kind::Hidden;
    let names: Vec<String> = all.iter().filter(is_asked).filter_map(name_of).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let Some(on_disk) = (!names.is_empty()).then(|| blobs_on_disk(root, &names)).flatten() else {
        return;
    };
    let names: Vec<&str> = on_disk.keys().copied().collect();
    // Each record is `TAG MODE BLOB STAGE`.
    let index = records(root, &["ls-files", "-z", "-v", "--stage"], &names);
    let blobs_in = |trees: Vec<String>| -> BTreeSet<(String, String)> {
        let listed = trees.iter().flat_map(|tree| records(root, &["ls-tree", "-z", tree], &names));
        listed.filter_map(|(path, mut fields)| Some((path, fields.pop()?))).collect()
    };
    let committed = blobs_in(["HEAD"].into_iter().chain(revision).map(Into::into).collect());
    let stashes = repo::references(root).unwrap_or_default().into_iter();
    let stashes =
        stashes.filter(|it| trusts_stashes && it.name.starts_with("stash@")).take(MOST_STASHES);
    let stashed =
        blobs_in(stashes.flat_map(|it| [format!("{}^3", it.commit), it.commit]).collect());
    let stopped_ms = stopped_ms(root);
    // A file that has only been renamed has the blob of one that is gone. Finding those takes a look
    // at the whole checkout, so it is done only for a new name.
    let has_new_name = names.iter().any(|name| committed.iter().all(|(path, _)| path != name));
    let deletions = ["diff-index", "--raw", "--no-renames", "--diff-filter=D", "HEAD", "--"];
    let gone = has_new_name.then(|| lines(root, &deletions)).flatten().unwrap_or_default();
    let renamed: BTreeSet<&str> = gone.iter().filter_map(|it| it.split(' ').nth(2)).collect();

    for work in all {
        let Some((name, blob)) =
            name_of(work).and_then(|name| Some((name.clone(), on_disk.get(&*name)?)))
        else {
            continue;
        };
        let entry = index
            .iter()
            .find(|(path, fields)| *path == name && fields.len() == 4)
            .map(|(_, it)| it);
        let is_in =
            |blobs: &BTreeSet<_>, blob: &String| blobs.contains(&(name.clone(), blob.clone()));
        let is_held = |blob: &String| {
            is_in(&committed, blob) || is_in(&stashed, blob) || renamed.contains(&**blob)
        };
        // The index may hold a third version, which goes too.
        let keeps_staged =
            revision.is_none() || entry.is_none_or(|it| it[3] != "0" || is_held(&it[2]));
        let is_merged = entry.is_some_and(|it| it[3] != "0" || it[2] == *blob)
            && stopped_ms
                .is_some_and(|then| files::stat(&work.path).is_ok_and(|it| it.modified_ms <= then));
        // git leaves a `skip-worktree` file alone while its entry stays the same.
        let is_skipped = entry.is_some_and(|it| it[0].eq_ignore_ascii_case("s"))
            && committed.iter().filter(|(path, _)| *path == name).count() <= 1;
        if is_skipped || is_merged || (keeps_staged && is_in(&committed, blob)) {
            work.importance = Importance::Expendable;
        } else if keeps_staged && is_held(blob) {
            work.importance = Importance::Replaceable;
        }
    }
}

/// When the merge or the like that is under way stopped.
fn stopped_ms(root: &Path) -> Option<u64> {
    repo::checkout_of(root).ok()?.filter(|checkout| checkout.is_busy)?;
    let folder = Path::literal(lines(root, &["rev-parse", "--absolute-git-dir"])?.pop()?);
    STOP_MARKS
        .iter()
        .filter_map(|name| Some(files::stat(&folder.child(name)).ok()?.modified_ms))
        .min()
}

/// Whether every file that a stash changes is in the checkout as the stash has it.
pub fn is_applied(root: &Path, stash: &str) -> Known<bool> {
    const DIFF: [&str; 7] =
        ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-commit-id", "--root"];
    let tracked = lines(root, &[&DIFF[..], &[&format!("{stash}^"), stash]].concat())?;
    // The third parent has the untracked files, if there are any.
    let untracked =
        lines(root, &[&DIFF[..], &[&format!("{stash}^3")]].concat()).unwrap_or_default();
    let changes =
        tracked.chunks_exact(2).chain(untracked.chunks_exact(2)).filter(|it| !it[0].ends_with('D'));
    let wanted: BTreeMap<&str, String> = changes
        .map(|it| (it[1].as_str(), it[0].split(' ').nth(3).unwrap_or_default().into()))
        .collect();
    Some(blobs_on_disk(root, &Vec::from_iter(wanted.keys().copied()))? == wanted)
}

/// Whether `other` has the work of `tip` in commits of its own, as after a squash or a rebase.
pub fn is_carried_over(folder: &Path, tip: &str, other: &str) -> Known<bool> {
    let base = lines(folder, &["merge-base", other, tip])?.pop()?;
    let differing = |from: &str| {
        lines(folder, &["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, tip])
    };
    let (changed, apart) = (differing(&base)?, BTreeSet::from_iter(differing(other)?));
    let both = format!("{other}...{tip}");
    let has_each_patch = || {
        lines(folder, &["rev-list", "--cherry-pick", "--right-only", &both]).map(|it| it.is_empty())
    };
    Some(
        !changed.is_empty()
            && (!changed.iter().any(|file| apart.contains(file)) || has_each_patch()?),
    )
}

pub fn is_merged(folder: &Path, tip: &str, other: &str) -> bool {
    holds(folder, &["merge-base", "--is-ancestor", tip, other])
        .is_some_and(|is_ancestor| is_ancestor || is_carried_over(folder, tip, other) == Some(true))
}
