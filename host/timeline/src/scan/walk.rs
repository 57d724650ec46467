//! Finds what has changed since an earlier tree, from the status of files alone. The earlier tree
//! is the only cache: a file whose stamp holds is not read, and such a folder is not listed.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::{fs, io};

use bstr::BString;
use hookhost_base::limits::{CHECKPOINT_ENTRIES, CHECKPOINT_FOLDER_ENTRIES};
use hookhost_base::platform::{FileKind, OpenFolder, Stat, path_from_bytes};
use hookhost_repo::GitFolders;
use hookhost_repo::identity::MARK_FILE;
use rayon::prelude::*;

use super::node::{Checkout, Node, Scan, Unread};
use super::{left_out, repository};
use crate::part::{GIT, LINK};
use crate::tree::{self, Entry, Stamp, Tree, Why, name_of};

/// The name under which an undo writes a file, before it renames the file.
pub const DRAFT: &str = ".hookhost-undo.tmp";
/// Each level takes room on a thread's stack.
const DEEPEST: usize = 100;
/// The entries of a git folder that hold the user's settings, or an operation that is under way.
#[rustfmt::skip]
const GIT_FILES: &[&str] = &[
    "config", "config.worktree", "hooks", "info", "shallow", MARK_FILE, "MERGE_HEAD", "MERGE_MODE",
    "MERGE_MSG", "MERGE_AUTOSTASH", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
    "rebase-apply", "rebase-merge", "sequencer",
];

/// Where in the walk a path is.
#[derive(Clone, Default)]
pub struct Place {
    checkout: Option<Arc<Checkout>>,
    /// It is 0 for a path that was asked for by name.
    depth: usize,
    /// A tool has marked the folder around it, which held the user's files before.
    is_beside_marker: bool,
}

impl Scan<'_> {
    /// None for a file with no content, such as a socket.
    pub(super) fn visit(
        &self,
        path: &Path,
        stat: Stat,
        earlier: Option<Entry>,
        place: &Place,
    ) -> io::Result<Option<Node>> {
        let stamp = self.stamp(&stat);
        let known = |entry| Ok(Some(Node::Known(entry)));
        match (stat.kind, earlier) {
            (FileKind::Special, _) => Ok(None),
            (FileKind::Symlink, _) => match fs::read_link(path) {
                Ok(target) => known(Entry::Symlink { target: name_of(target) }),
                Err(_) => Ok(None),
            },
            (FileKind::Folder, earlier) => self.visit_folder(path, stat, earlier, place).map(Some),
            (FileKind::File, Some(entry)) if self.is_current(&entry, stamp) => known(entry),
            (
                FileKind::File,
                Some(Entry::Unsaved { why: why @ (Why::NoTime | Why::NoRoom), stamp: then }),
            ) if then.matches(stamp)
                && !self.limits.catches_up
                && !self.limits.urgent.contains(path) =>
            {
                known(Entry::Unsaved { why, stamp: then })
            }
            (FileKind::File, earlier) => {
                let (path, checkout) = (path.to_owned(), place.checkout.clone());
                Ok(Some(Node::Unread(Box::new(Unread { path, stat, earlier, checkout }))))
            }
        }
    }

    fn is_current(&self, entry: &Entry, now: Stamp) -> bool {
        let Entry::File { stamp, size, is_copied, .. } = entry else { return false };
        if stamp.holds(now) && *is_copied {
            self.copied.fetch_add(*size, Ordering::Relaxed);
        }
        stamp.holds(now)
    }

    fn visit_folder(
        &self,
        path: &Path,
        stat: Stat,
        earlier: Option<Entry>,
        place: &Place,
    ) -> io::Result<Node> {
        let (stamp, name) = (self.stamp(&stat), name_of(path.file_name().unwrap_or_default()));
        let skipped = |why| Ok(Node::Known(Entry::Skipped { why, stamp }));
        let generated = || {
            Node::Known(Entry::Skipped { why: Why::Generated, stamp: Stamp::of_identity(&stat) })
        };
        let may_skip = || path != self.trees.root && !self.holds_tracked_files(path, place);
        let is_closed = self.closed.iter().any(|closed| path.starts_with(closed));
        if is_closed || (place.depth > 0 && left_out::is_foreign(&name)) {
            return Ok(Node::Known(Entry::Skipped { why: Why::Foreign, stamp: Stamp::NONE }));
        }
        let is_tools = place.is_beside_marker && earlier.as_ref().and_then(Entry::tree).is_none();
        if (is_tools || left_out::is_generated(&name)) && may_skip() {
            return Ok(generated());
        }
        if matches!(&earlier, Some(Entry::Skipped { why: Why::TooMany, stamp: then }) if then.holds(stamp))
        {
            return skipped(Why::TooMany);
        }
        let known: Option<Tree> = self.tree_of(earlier.as_ref());
        if known.is_none() && place.depth > 0 {
            if place.depth > DEEPEST || self.entries.load(Ordering::Relaxed) > CHECKPOINT_ENTRIES {
                return skipped(Why::TooMany);
            } else if self.deadline.has_passed() {
                return skipped(Why::NoTime);
            }
        }
        // A folder that has been locked keeps its entries as they were last seen.
        let unreadable = || match earlier.as_ref().and_then(Entry::tree) {
            Some(tree) => {
                Ok(Node::Known(Entry::Folder { tree, mode: stat.mode, stamp: Stamp::NONE }))
            }
            None => skipped(Why::Unreadable),
        };
        let is_listed = known.is_some()
            && matches!(&earlier, Some(Entry::Folder { stamp: then, .. }) if then.holds(stamp));
        let listed = match (is_listed, known.unwrap_or_default()) {
            (true, known) => {
                Ok(known.into_iter().map(|(name, entry)| (name, Some(entry))).collect())
            }
            (false, known) => list(path, &known),
        };
        let (Ok(mut listed), Ok(folder)) = (listed, OpenFolder::at(path)) else {
            return unreadable();
        };
        if listed.len() > CHECKPOINT_FOLDER_ENTRIES {
            return skipped(Why::TooMany);
        }
        let git = listed.iter().position(|(name, _)| name == GIT).map(|at| listed.remove(at).1);
        let marker = listed.iter().find(|(name, _)| left_out::is_marker(name));
        let marker = marker.filter(|_| git.is_none() && may_skip());
        // A call must not hide files that were there before it, by putting a marker beside them.
        let was_in_use = || self.is_in_call && listed.iter().any(|(_, earlier)| earlier.is_some());
        if marker.is_some_and(|(_, earlier)| earlier.is_none() && !was_in_use()) {
            return Ok(generated());
        }
        let is_beside_marker = marker.is_some();
        if git.is_some() && place.depth > 0 && GitFolders::of(path).is_linked_worktree() {
            return Ok(Node::Known(Entry::Skipped { why: Why::Foreign, stamp: Stamp::NONE }));
        }
        self.entries.fetch_add(listed.len(), Ordering::Relaxed);

        let mut inner =
            Place { checkout: place.checkout.clone(), depth: place.depth + 1, is_beside_marker };
        let (mut children, mut is_same) = (Vec::with_capacity(listed.len() + 1), is_listed);
        if let Some(earlier) = git {
            let (node, checkout) = self.visit_repository(path, earlier.as_ref())?;
            is_same &= is_unchanged(Some(&node), earlier.as_ref());
            children.push((GIT.into(), node));
            inner.checkout = checkout.map(Arc::new);
        }
        let mut others = Vec::new();
        for (name, earlier) in listed {
            match (folder.stat(path_from_bytes(&name).as_os_str()), earlier) {
                (Ok(stat), Some(entry)) if self.is_current(&entry, self.stamp(&stat)) => {
                    children.push((name, Node::Known(entry)));
                }
                (Ok(stat), earlier) => others.push((name, stat, earlier)),
                (Err(error), _) if error.kind() == io::ErrorKind::NotFound => is_same = false,
                (Err(_), _) => return unreadable(),
            }
        }
        drop(folder);
        let visit = |(name, stat, earlier): (BString, Stat, Option<Entry>)| {
            let node = self.visit(&tree::join(path, &name), stat, earlier.clone(), &inner)?;
            Ok((is_unchanged(node.as_ref(), earlier.as_ref()), name, node))
        };
        let visited: io::Result<Vec<_>> = others.into_par_iter().map(visit).collect();
        for (is_unchanged, name, node) in visited? {
            is_same &= is_unchanged;
            children.extend(node.map(|node| (name, node)));
        }
        Ok(match earlier.filter(|_| is_same) {
            Some(entry) => Node::Known(entry),
            None => Node::Folder { path: path.into(), mode: stat.mode, stamp, children },
        })
    }

    /// Visits only `wanted`, which are paths from the folder, and keeps the rest as it was.
    pub(super) fn visit_some(
        &self,
        path: &Path,
        earlier: Option<Entry>,
        wanted: &[&Path],
        depth: usize,
    ) -> io::Result<Option<Node>> {
        let stat = match Stat::of(path) {
            Ok(stat) => stat,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Ok(earlier.map(Node::Known));
            }
            Err(_) => return Ok(None),
        };
        let is_passed = stat.kind == FileKind::Folder && !wanted.contains(&Path::new(""));
        let known = self.tree_of(earlier.as_ref()).filter(|_| is_passed);
        let (Some(known), Some(Entry::Folder { mode, stamp, .. })) = (known, earlier.clone())
        else {
            return self.visit(path, stat, earlier, &Place { depth, ..Place::default() });
        };
        let mut by_name = std::collections::BTreeMap::<BString, Vec<&Path>>::new();
        for mut steps in wanted.iter().map(|path| path.iter()) {
            let name = name_of(steps.next().unwrap_or_default());
            by_name.entry(name).or_default().push(steps.as_path());
        }
        let mut children = Vec::new();
        for (name, wanted) in &by_name {
            let earlier = tree::find(&known, name).cloned();
            let node = match name == GIT {
                true if earlier.is_none() && !path.join(GIT).exists() => None,
                true => Some(self.visit_repository(path, earlier.as_ref())?.0),
                false => self.visit_some(&tree::join(path, name), earlier, wanted, depth + 1)?,
            };
            children.extend(node.map(|node| (name.clone(), node)));
        }
        let kept = known.into_iter().filter(|(name, _)| !by_name.contains_key(name));
        children.extend(kept.map(|(name, entry)| (name, Node::Known(entry))));
        Ok(Some(Node::Folder { path: path.into(), mode, stamp, children }))
    }

    /// The `.git` of the checkout at `root`.
    fn visit_repository(
        &self,
        root: &Path,
        earlier: Option<&Entry>,
    ) -> io::Result<(Node, Option<Checkout>)> {
        let folders = GitFolders::of(root);
        if !folders.exist() {
            return Ok((
                Node::Known(Entry::Unsaved { why: Why::Foreign, stamp: Stamp::NONE }),
                None,
            ));
        }
        let known = self.tree_of(earlier).unwrap_or_default();
        // The copy of a worktree points at the state of the original, which is not its own.
        let is_a_copy =
            folders.is_linked_worktree() && root != self.trees.root && !folders.is_record_of(root);
        let (entries, checkout) = match is_a_copy {
            true => (Tree::new(), Checkout::new(root, folders)),
            false => repository::read(self, root, folders, &known)?,
        };
        let mut children: Vec<(BString, Node)> =
            entries.into_iter().map(|(name, entry)| (name, Node::Known(entry))).collect();
        let link = Some((LINK, root.join(GIT))).filter(|(_, file)| file.is_file());
        let files = GIT_FILES.iter().map(|name| (*name, checkout.folders.own.join(name)));
        for (name, path) in files.filter(|_| !is_a_copy).chain(link) {
            let Ok(stat) = Stat::of(&path) else { continue };
            let earlier = tree::find(&known, name.as_bytes()).cloned();
            let node = self.visit(&path, stat, earlier, &Place::default())?;
            children.extend(node.map(|node| (name.into(), node)));
        }
        let is_same = children.len() == known.len()
            && children
                .iter()
                .all(|(name, node)| is_unchanged(Some(node), tree::find(&known, name)));
        let node = match earlier.filter(|_| is_same) {
            Some(entry) => Node::Known(entry.clone()),
            None => Node::Folder { path: root.join(GIT), mode: 0, stamp: Stamp::NONE, children },
        };
        Ok((node, Some(checkout)))
    }

    /// None for a damaged tree too, whose folder is then read afresh.
    fn tree_of(&self, entry: Option<&Entry>) -> Option<Tree> {
        self.trees.objects.value(entry?.tree()?).ok()
    }

    fn holds_tracked_files(&self, folder: &Path, place: &Place) -> bool {
        place.checkout.as_ref().is_some_and(|checkout| {
            let index = checkout.staged.map(|tree| Entry::folder(tree, Stamp::NONE));
            let within = index.zip(folder.strip_prefix(&checkout.root).ok());
            within.and_then(|(index, path)| self.trees.descend(index, path, &mut |_| {})).is_some()
        })
    }
}

fn is_unchanged(node: Option<&Node>, earlier: Option<&Entry>) -> bool {
    matches!(node, Some(Node::Known(entry)) if Some(entry) == earlier)
}

/// A folder's names, each with its earlier entry. It stops one name past the limit.
fn list(folder: &Path, known: &Tree) -> io::Result<Vec<(BString, Option<Entry>)>> {
    let mut listed = Vec::new();
    for entry in fs::read_dir(folder)?.take(CHECKPOINT_FOLDER_ENTRIES + 1) {
        let name = name_of(entry?.file_name());
        if name != DRAFT {
            let earlier = tree::find(known, &name).cloned();
            listed.push((name, earlier));
        }
    }
    Ok(listed)
}
