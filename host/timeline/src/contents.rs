//! Gets at the content of a checkpoint's files, wherever it is: in the store, in git, or in a
//! saved pack.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use hookhost_base::Deadline;
use hookhost_base::limits::MIB;
use hookhost_repo::{GitFolders, objects, run_in};

use crate::choice::Choice;
use crate::id::Id;
use crate::part::{GIT, PACKS, part_of};
use crate::store::Worktree;
use crate::tree::Entry;
use crate::trees::{Moment, Trees};

/// Larger files are neither shown nor merged.
const LARGEST_TEXT: u64 = 4 * MIB;

pub struct Contents<'a> {
    trees: Trees<'a>,
    /// The moments whose packs may have what git lacks.
    sources: Vec<Moment>,
}

impl<'a> Contents<'a> {
    pub fn of(worktree: &'a Worktree, choice: &Choice) -> Self {
        let moments = choice.changes.iter().flat_map(|seen| [seen.before, seen.after]);
        Self::at(worktree, moments.chain(choice.back_to).collect())
    }

    pub(crate) fn at(worktree: &'a Worktree, mut sources: Vec<Moment>) -> Self {
        let mut seen = HashSet::new();
        sources.retain(|moment| seen.insert((moment.checkout, moment.outside)));
        Self { trees: worktree.trees(), sources }
    }

    /// None for a file that is large, or no text.
    pub fn text(&self, path: &Path, entry: &Entry) -> io::Result<Option<String>> {
        let Entry::File { id, size: ..=LARGEST_TEXT, .. } = entry else { return Ok(None) };
        self.fetch([(path, *id)])?;
        let text = String::from_utf8(self.trees.objects.read(*id)?).ok();
        Ok(text.filter(|text| !text.contains('\0')))
    }

    /// Fetches these files at one go, so that [`Self::text`] need not ask git for each.
    pub(crate) fn prefetch<'p>(&self, files: impl Iterator<Item = (&'p Path, &'p Entry)>) {
        let small = files.filter_map(|(path, entry)| match entry {
            Entry::File { id, size: ..=LARGEST_TEXT, .. } => Some((path, *id)),
            _ => None,
        });
        // What could not be fetched fails when it is read.
        let _ = self.fetch(small);
    }

    /// Copies what the store lacks of these files from git. Returns what neither has.
    pub(crate) fn fetch<'p>(
        &self,
        files: impl IntoIterator<Item = (&'p Path, Id)>,
    ) -> io::Result<HashSet<Id>> {
        let (mut by_root, mut missing) = (BTreeMap::<&Path, BTreeSet<Id>>::new(), HashSet::new());
        for (path, id) in files.into_iter().filter(|(_, id)| !self.trees.objects.is_sound(*id)) {
            missing.insert(id);
            // A file may have been moved out of the checkout whose repository has it.
            let roots = part_of(path).1.ancestors().chain([self.trees.root]);
            for root in roots.filter(|folder| folder.join(GIT).exists()) {
                by_root.entry(root).or_default().insert(id);
            }
        }
        for unpacks in [false, true] {
            for (root, ids) in by_root.iter().rev() {
                let ids: Vec<Id> = ids.iter().copied().filter(|id| missing.contains(id)).collect();
                if !ids.is_empty() && GitFolders::of(root).exist() {
                    if unpacks {
                        self.unpack(root);
                    }
                    self.copy_from(root, &ids)?.iter().for_each(|id| _ = missing.remove(id));
                }
            }
        }
        Ok(missing)
    }

    /// Gives the saved packs to git. What git still lacks afterwards is the caller's to report.
    pub(crate) fn unpack(&self, root: &Path) {
        let folder = root.join(GIT).join(PACKS);
        let lists =
            self.sources.iter().filter_map(|moment| self.trees.get(*moment, &folder)?.tree());
        let lists = lists.filter_map(|list| self.trees.read(list).ok());
        let packs: BTreeSet<Id> = lists
            .flat_map(|list| Vec::from_iter(list.iter().filter_map(|(_, it)| it.content())))
            .collect();
        for pack in packs.into_iter().filter_map(|id| self.trees.objects.read(id).ok()) {
            let _ = run_in(root, &Deadline::default(), |git| objects::add_pack(git, &pack));
        }
    }

    /// An entry as one of the moments had it.
    pub(crate) fn earlier(&self, path: &Path) -> Option<Entry> {
        self.sources.iter().find_map(|moment| {
            self.trees.get(*moment, path).filter(|it| it.why_missing().is_none())
        })
    }

    fn copy_from(&self, root: &Path, ids: &[Id]) -> io::Result<Vec<Id>> {
        let (mut file, names) =
            (self.trees.objects.scratch_file()?, Vec::from_iter(ids.iter().map(Id::to_string)));
        let output = file.try_clone()?;
        // What git printed before it failed is still good.
        let _ = run_in(root, &Deadline::default(), |git| objects::copy_blobs(git, &names, output));
        file.rewind()?;
        let (mut blobs, mut copied, mut header) = (BufReader::new(file), Vec::new(), String::new());
        while blobs.read_line(&mut header)? > 0 {
            if let Some(size) =
                header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok())
            {
                copied.push(self.trees.objects.put_stream(&mut blobs, size)?);
            }
            header.clear();
        }
        Ok(copied)
    }
}
