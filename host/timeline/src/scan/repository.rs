//! Saves a repository's index and references, and the objects in them that no remote has.
//!
//! Each change adds one pack to those of the earlier checkpoint. Git starts only when the status of
//! its own files says that something has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use hookhost_base::Deadline;
use hookhost_base::limits::CHECKPOINT_FILE_BYTES;
use hookhost_base::platform::Stat;
use hookhost_base::{Failure, FailureKind};
use hookhost_repo::index::{self, Index, Staged};
use hookhost_repo::references::{self, ids_in};
use hookhost_repo::{Git, GitFolders, ask_in, objects, run_in};
use walkdir::WalkDir;

use super::node::{Checkout, Scan};
use crate::id::Id;
use crate::part::{GIT, INDEX, PACKS, Part, REFS, STAGED, part_of};
use crate::store::paths_in;
use crate::tree::{self, Entry, Stamp, Tree, Why};

/// After this many packs, one new pack replaces them all.
const MOST_PACKS: usize = 256;

/// The entries of `.git` that are no files. `known` has those of the earlier checkpoint.
pub fn read(
    scan: &Scan,
    root: &Path,
    folders: GitFolders,
    known: &Tree,
) -> io::Result<(Tree, Checkout)> {
    let earlier = |name: &str| tree::find(known, name.as_bytes()).cloned();
    let current = |name, now| {
        earlier(name)
            .filter(|entry| matches!(entry, Entry::Folder { stamp, .. } if stamp.holds(now)))
    };
    let unreadable = Entry::Skipped { why: Why::Unreadable, stamp: Stamp::NONE };
    let mut checkout = Checkout::new(root, folders);
    if !(scan.limits.may_keep)(root) {
        return Ok((Tree::new(), checkout));
    }

    let stamp = stamp_of(scan, [checkout.folders.own.join("index")]);
    let index = match current(INDEX, stamp) {
        Some(entry) => entry,
        None => match checkout.index() {
            Some(index) => Entry::folder(put_index(scan, index)?, stamp),
            None => unreadable.clone(),
        },
    };
    checkout.staged = index.tree();

    let stamp = stamp_of(scan, reference_files(&checkout.folders));
    let refs = match current(REFS, stamp).ok_or_else(|| ask_in(root, references::all)) {
        Ok(entry) => entry,
        Err(Ok(values)) => Entry::folder(put_references(scan, values)?, stamp),
        Err(Err(_)) => unreadable,
    };

    let trees = |name, now: &Entry| [earlier(name).and_then(|entry| entry.tree()), now.tree()];
    let (refs_trees, index_trees) = (trees(REFS, &refs), trees(INDEX, &index));
    let (mut packs, mut staged) = (earlier(PACKS), earlier(STAGED));
    if refs.tree().is_some() && (refs_trees[0] != refs_trees[1] || index_trees[0] != index_trees[1])
    {
        let blobs = staged_blobs(scan, &checkout);
        packs = Some(add_pack(scan, root, packs, refs_trees, index_trees, &blobs)?);
        staged = Some(Entry::stored(scan.trees.objects.put_value(&blobs)?, 0));
    }
    let entries = [(INDEX, Some(index)), (REFS, Some(refs)), (PACKS, packs), (STAGED, staged)];
    let entries = entries.into_iter().filter_map(|(name, entry)| Some((name.into(), entry?)));
    Ok((entries.collect(), checkout))
}

/// The index's blobs that HEAD lacks. Before the first commit, that is all of them.
fn staged_blobs(scan: &Scan, checkout: &Checkout) -> BTreeSet<String> {
    let all =
        || checkout.index().into_iter().flat_map(Index::entries).map(|(_, it)| it.hex()).collect();
    let listed = run_in(&checkout.root, &Deadline::after(scan.limits.time), index::staged_blobs);
    listed.map_or_else(|_| all(), BTreeSet::from_iter)
}

fn stamp_of(scan: &Scan, paths: impl IntoIterator<Item = PathBuf>) -> Stamp {
    let stats: Vec<Stat> = paths.into_iter().filter_map(|path| Stat::of(&path).ok()).collect();
    Stamp::of_all(&stats, scan.now)
}

/// git writes a reference by a rename, so the folders show each change of one.
fn reference_files(GitFolders { own, shared }: &GitFolders) -> Vec<PathBuf> {
    let entries = WalkDir::new(shared.join("refs")).into_iter().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_dir()).map(|entry| entry.into_path());
    let others = ["packed-refs", "logs/refs/stash"].map(|name| shared.join(name));
    let worktrees = paths_in(&shared.join("worktrees")).chain([own.clone(), shared.clone()]);
    let heads = worktrees.flat_map(|folder| [folder.join("HEAD"), folder.join("reftable")]);
    folders.chain(others).chain(heads).collect()
}

fn put_index(scan: &Scan, index: &Index) -> io::Result<Id> {
    let mut versions = index.entries().peekable();
    let entries = std::iter::from_fn(|| {
        let (path, first) = versions.next()?;
        if let Some(folder) = path.strip_suffix(b"/") {
            return Some((folder, Entry::Skipped { why: Why::Foreign, stamp: Stamp::NONE }));
        }
        let others = std::iter::from_fn(|| Some(versions.next_if(|(other, _)| *other == path)?.1));
        Some((path, Entry::Staged([first].into_iter().chain(others).collect())))
    });
    tree::put_nested(scan.trees.objects, entries)
}

fn put_references(scan: &Scan, values: BTreeMap<String, references::Value>) -> io::Result<Id> {
    let entries = values.iter().map(|(name, value)| {
        let entry = Entry::Reference { text: value.text.clone(), is_elsewhere: value.is_elsewhere };
        (name.strip_prefix("refs/").unwrap_or(name).as_bytes(), entry)
    });
    tree::put_nested(scan.trees.objects, entries)
}

/// `refs` and `index` each have the earlier tree and the current one.
fn add_pack(
    scan: &Scan,
    root: &Path,
    earlier: Option<Entry>,
    mut refs: [Option<Id>; 2],
    mut index: [Option<Id>; 2],
    staged: &BTreeSet<String>,
) -> io::Result<Entry> {
    let (store, git) = (scan.trees.objects, root.join(GIT));
    let compare =
        |name, [old, new]: [Option<Id>; 2]| scan.trees.compare_at(&git.join(name), old, new);
    // What was left to a remote branch has no other copy once that branch is gone.
    let keeps_its_remotes = compare(REFS, refs).is_ok_and(|changes| {
        !changes
            .iter()
            .any(|it| it.new.is_none() && matches!(part_of(&it.path).0, Part::RemoteBranch(_)))
    });
    let packs = earlier.and_then(|entry| store.value::<Tree>(entry.tree()?).ok());
    let packs = packs.filter(|packs| keeps_its_remotes && packs.len() < MOST_PACKS);
    if packs.is_none() {
        (refs[0], index[0]) = (None, None);
    }
    let mut packs = packs.unwrap_or_default();

    let tips_of = |tree| -> io::Result<BTreeSet<String>> {
        let mut local = compare(REFS, [None, tree])?;
        local.retain(|change| matches!(part_of(&change.path).0, Part::Reference(_)));
        let texts = local.iter().filter_map(|change| change.new.as_ref()?.text());
        Ok(texts.flat_map(ids_in).map(Into::into).collect())
    };
    let (known, all) = (tips_of(refs[0]).unwrap_or_default(), tips_of(refs[1])?);
    let tips: Vec<&str> = all.difference(&known).map(String::as_str).collect();
    let known: Vec<&str> = known.iter().map(String::as_str).collect();
    let changed = match staged.is_empty() {
        true => Vec::new(),
        false => compare(INDEX, index).or_else(|_| compare(INDEX, [None, index[1]]))?,
    };
    let versions = changed.into_iter().filter_map(|change| match change.new {
        Some(Entry::Staged(versions)) => Some(versions),
        _ => None,
    });
    let is_blob = |version: &Staged| !version.is_submodule() && !version.is_intent_to_add;
    let blobs = versions.flatten().filter(is_blob).map(|version| version.hex());
    let blobs: Vec<String> = blobs.filter(|blob| staged.contains(blob)).collect();

    let mut file = store.scratch_file()?;
    let output = file.try_clone()?;
    let pack = |git: Git| objects::pack_unpushed(git, &tips, &known, &blobs, output);
    let unsaved = |why| Some(Entry::Unsaved { why, stamp: Stamp::NONE });
    let entry =
        match (run_in(root, &Deadline::after(scan.limits.time), pack), file.metadata()?.len()) {
            (Ok(false), _) => None,
            (Ok(true), size) if size > CHECKPOINT_FILE_BYTES => unsaved(Why::TooLarge),
            (Ok(true), size) => {
                file.rewind()?;
                Some(Entry::stored(store.put_stream(file, size)?, size))
            }
            (Err(Failure { kind: FailureKind::Timeout, .. }), _) => unsaved(Why::NoTime),
            (Err(_), _) => unsaved(Why::Unreadable),
        };
    packs.extend(entry.map(|entry| (format!("{:04}", packs.len()).into(), entry)));
    Ok(Entry::folder(store.put_value(&packs)?, Stamp::NONE))
}
