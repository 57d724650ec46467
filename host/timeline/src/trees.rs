//! Looks paths up in stored trees, and compares two of them.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hookhost_base::{lock, path_text};
use hookhost_repo::index::Staged;
use hookhost_repo::references::SYMBOLIC;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::objects::Objects;
use crate::part::{self, GIT, INDEX, Part, REFS, STAGED, part_of};
use crate::tree::{self, Entry, Stamp, Tree, Why, is_same, name_of};

/// All that was looked at, at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub checkout: Option<Id>,
    /// A listing of the named paths that the checkout's tree does not cover.
    pub outside: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    #[serde(with = "path_text")]
    pub path: PathBuf,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Change {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.old.iter().chain(&self.new)
    }

    /// Whether it is a change of the work, and not of what git or a build keeps for itself.
    pub fn is_work(&self) -> bool {
        let (is_folder, is_skipped) = (
            self.entries().all(Entry::is_folder),
            self.entries()
                .all(|entry| entry.why_missing().is_some_and(|why| !why.is_a_shortfall())),
        );
        match part_of(&self.path).0 {
            // `git gc` writes this file, and makes its folder for it.
            Part::GitFile(file) if Path::new("info/refs").starts_with(file) => false,
            Part::File | Part::Repository | Part::GitFile(_) => !is_skipped,
            // A branch moves with the commits of the worktree that has it checked out.
            Part::Reference(_)
                if matches!(self.new, Some(Entry::Reference { is_elsewhere: true, .. })) =>
            {
                self.old.is_none()
            }
            Part::Staged(_) | Part::Reference(_) => !is_folder,
            Part::RemoteBranch(_) | Part::Bookkeeping => false,
        }
    }

    /// The identity of a tool's folder, if the change is that one came or went.
    pub fn generated(&self) -> Option<Stamp> {
        match (&self.old, &self.new) {
            (Some(Entry::Skipped { why: Why::Generated, stamp }), None)
            | (None, Some(Entry::Skipped { why: Why::Generated, stamp })) => Some(*stamp),
            _ => None,
        }
    }
}

/// The tools' folders that these changes move, each from where to where. There is no copy of such
/// a folder, and it can be moved back all the same.
pub fn moves<'c>(changes: impl Iterator<Item = &'c Change>) -> Vec<[&'c Path; 2]> {
    let (gone, new): (Vec<&Change>, Vec<&Change>) = changes
        .filter(|change| change.generated().is_some())
        .partition(|change| change.new.is_none());
    let new: HashMap<_, _> = new.into_iter().map(|it| (it.generated(), &*it.path)).collect();
    gone.into_iter().filter_map(|it| Some([&*it.path, *new.get(&it.generated())?])).collect()
}

/// A test for the changes that an undo takes back.
pub fn is_work_among(all: Vec<&Change>) -> impl Fn(&Change) -> bool + use<> {
    let moved: HashSet<PathBuf> =
        moves(all.into_iter()).into_iter().flatten().map(Into::into).collect();
    move |change| change.is_work() || moved.contains(&change.path)
}

/// The trees of one checkout. Each tree is read once.
pub struct Trees<'a> {
    pub objects: &'a Objects,
    pub root: &'a Path,
    known: Mutex<HashMap<Id, Arc<Tree>>>,
    staged: Mutex<HashMap<Id, Option<HashSet<String>>>>,
}

impl<'a> Trees<'a> {
    pub fn new(objects: &'a Objects, root: &'a Path) -> Self {
        Self { objects, root, known: Mutex::default(), staged: Mutex::default() }
    }

    pub fn read(&self, id: Id) -> io::Result<Arc<Tree>> {
        if let Some(tree) = lock(&self.known).get(&id) {
            return Ok(Arc::clone(tree));
        }
        let tree: Arc<Tree> = Arc::new(self.objects.value(id)?);
        lock(&self.known).insert(id, Arc::clone(&tree));
        Ok(tree)
    }

    /// None for a path in a skipped folder too.
    pub fn get(&self, moment: Moment, path: &Path) -> Option<Entry> {
        self.trace(moment, path, &mut |_| {})
    }

    /// [`Self::get`], which also reports each tree on the way.
    pub fn trace(&self, moment: Moment, path: &Path, passed: &mut dyn FnMut(Id)) -> Option<Entry> {
        moment.outside.into_iter().for_each(&mut *passed);
        let listing = moment.outside.and_then(|id| self.read(id).ok()).unwrap_or_default();
        let listed = path.ancestors().filter(|_| !listing.is_empty()).find_map(|start| {
            let name = name_of(start.strip_prefix(self.root).unwrap_or(start));
            Some((start, tree::find(&listing, &name)?.clone()))
        });
        let whole = || Some((self.root, Entry::folder(moment.checkout?, Stamp::NONE)));
        let (start, entry) = listed.or_else(whole)?;
        self.descend(entry, path.strip_prefix(start).ok()?, passed)
    }

    pub fn descend(
        &self,
        mut entry: Entry,
        path: &Path,
        passed: &mut dyn FnMut(Id),
    ) -> Option<Entry> {
        for step in path {
            let id = entry.tree()?;
            passed(id);
            entry = tree::find(&*self.read(id).ok()?, step.as_encoded_bytes())?.clone();
        }
        Some(entry)
    }

    /// What differs between two trees of the checkout, or two listings, parents first.
    pub fn compare(&self, old: Option<Id>, new: Option<Id>) -> io::Result<Vec<Change>> {
        self.compare_at(self.root, old, new)
    }

    pub fn compare_at(
        &self,
        folder: &Path,
        old: Option<Id>,
        new: Option<Id>,
    ) -> io::Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.add_changes(folder, old, new, &mut changes).map(|()| changes)
    }

    fn add_changes(
        &self,
        folder: &Path,
        old: Option<Id>,
        new: Option<Id>,
        changes: &mut Vec<Change>,
    ) -> io::Result<()> {
        if old == new {
            return Ok(());
        }
        let read = |id: Option<Id>| id.map_or_else(|| Ok(Tree::new()), |id| self.objects.value(id));
        let (mut old, mut new) =
            (read(old)?.into_iter().peekable(), read(new)?.into_iter().peekable());
        while let Some(name) =
            old.peek().into_iter().chain(new.peek()).map(|(name, _)| name).min().cloned()
        {
            let [old, new] = [&mut old, &mut new]
                .map(|side| side.next_if(|(other, _)| *other == name).map(|(_, entry)| entry));
            if old == new {
                continue;
            }
            let change = Change { path: tree::join(folder, &name), old, new };
            let [old, new] =
                [&change.old, &change.new].map(|side| side.as_ref().and_then(Entry::tree));
            let is_unknown = change.entries().any(|entry| matches!(entry, Entry::Skipped { .. }));
            let (path, is_unchanged) =
                (change.path.clone(), is_same(change.old.as_ref(), change.new.as_ref()));
            changes.extend((!is_unchanged).then_some(change));
            if !(is_unknown && is_unchanged) {
                self.add_changes(&path, old, new, changes)?;
            }
        }
        Ok(())
    }

    /// What `new` lacks a copy of against the user's expectation, unless `old` lacked one too.
    pub fn shortfalls(&self, old: Option<Id>, new: Option<Id>) -> io::Result<Vec<(PathBuf, Why)>> {
        let (mut found, mut pending) = (Vec::new(), vec![(self.root.to_owned(), old, new)]);
        while let Some((folder, old, new)) = pending.pop() {
            let Some(new) = new.filter(|_| old != new) else { continue };
            let known: Tree = old.and_then(|id| self.objects.value(id).ok()).unwrap_or_default();
            for (name, entry) in self.objects.value::<Tree>(new)? {
                let earlier = tree::find(&known, &name);
                let is_news = |why: &Why| {
                    why.is_a_shortfall() && earlier.is_none_or(|it| it.why_missing().is_none())
                };
                if let Some(why) = entry.why_missing().filter(is_news) {
                    found.push((tree::join(&folder, &name), why));
                } else if entry.tree().is_some() && !(name == INDEX && folder.ends_with(GIT)) {
                    pending.push((
                        tree::join(&folder, &name),
                        earlier.and_then(Entry::tree),
                        entry.tree(),
                    ));
                }
            }
        }
        found.sort_by(|(first, _), (second, _)| first.cmp(second));
        Ok(found)
    }

    /// The root of the innermost checkout that had a file at `path`.
    pub fn checkout_of<'p>(&self, moment: Moment, path: &'p Path) -> Option<&'p Path> {
        let is_root = |folder: &&Path| {
            self.get(moment, &folder.join(GIT)).is_some_and(|it| it.tree().is_some())
        };
        path.ancestors().skip(1).find(is_root)
    }

    pub fn reference(&self, moment: Moment, root: &Path, name: &str) -> Option<String> {
        self.get(moment, &part::reference_path(root, name))?.text().map(Into::into)
    }

    /// The commit that was checked out.
    pub fn head_commit(&self, moment: Moment, root: &Path) -> Option<String> {
        let head = self.reference(moment, root, "HEAD")?;
        match head.strip_prefix(SYMBOLIC) {
            Some(branch) => self.reference(moment, root, branch),
            None => Some(head),
        }
    }

    /// Whether HEAD was on the branch that `reference` stands for.
    pub fn is_on_branch(&self, moment: Moment, checkout: &Path, reference: &Path) -> bool {
        let root = part_of(reference).1;
        self.reference(moment, checkout, "HEAD").is_some_and(|head| {
            part::reference_path(root, head.trim_start_matches(SYMBOLIC)) == reference
        })
    }

    /// Whether a branch was checked out in another worktree.
    pub fn is_elsewhere(&self, moment: Moment, root: &Path, branch: &str) -> bool {
        let entry = self.get(moment, &part::reference_path(root, &format!("refs/heads/{branch}")));
        matches!(entry, Some(Entry::Reference { is_elsewhere: true, .. }))
    }

    /// The versions that the index had of a file.
    pub fn staged(&self, moment: Moment, root: &Path, file: &Path) -> Vec<Staged> {
        match self.get(moment, &part::index_path(root, file)) {
            Some(Entry::Staged(versions)) => versions,
            _ => Vec::new(),
        }
    }

    /// Whether a blob of the index was also in HEAD.
    pub fn is_committed(&self, moment: Moment, root: &Path, blob: &str) -> bool {
        let Some(list) = self.get(moment, &root.join(GIT).join(STAGED)).and_then(|it| it.content())
        else {
            return false;
        };
        let mut known = lock(&self.staged);
        let blobs = known.entry(list).or_insert_with(|| self.objects.value(list).ok());
        blobs.as_ref().is_some_and(|blobs| !blobs.contains(blob))
    }

    /// Whether a file's content was that of the index and of HEAD.
    pub fn is_clean(&self, moment: Moment, file: &Path, entry: &Entry) -> bool {
        entry.blob().zip(self.checkout_of(moment, file)).is_some_and(|(id, root)| {
            matches!(&self.staged(moment, root, file)[..], [only] if only.id == id.0)
                && self.is_committed(moment, root, &id.to_string())
        })
    }

    /// The values of all references.
    pub fn references(&self, moment: Moment, root: &Path) -> Vec<String> {
        let folder = root.join(GIT).join(REFS);
        let all =
            self.compare_at(&folder, None, self.get(moment, &folder).and_then(|it| it.tree()));
        all.into_iter().flatten().filter_map(|it| Some(it.new?.text()?.to_owned())).collect()
    }
}
