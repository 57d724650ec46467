//! What some calls did to a file, apart from what others did to it between them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use similar::{ChangeTag, DiffOp, TextDiff};

use crate::contents::Contents;
use crate::history::Observed;
use crate::store::Worktree;
use crate::tree::{Entry, is_same};
use crate::trees::Change;

/// Files past this many are not compared.
const MOST_COMPARED: usize = 20_000;
/// After this long, a comparison settles for a diff that is not the shortest.
const COMPARING_TIME: Duration = Duration::from_secs(1);
const CONTEXT_LINES: usize = 3;

pub struct FileChange<'a> {
    /// From the file's first state to its last.
    pub change: Change,
    pub is_shared: bool,
    /// The file that had this content, and has gone.
    pub moved_from: Option<PathBuf>,
    /// A new stretch begins wherever someone else has changed the file.
    stretches: Vec<Change>,
    contents: Option<Rc<Contents<'a>>>,
}

/// Two versions of a text, and how they differ.
pub struct Comparison {
    pub old: String,
    pub new: String,
    hunks: Vec<Vec<DiffOp>>,
}

pub fn by_file(worktree: &Worktree, mut changes: Vec<Observed>) -> Vec<FileChange<'_>> {
    changes.sort_by_key(|seen| seen.at);
    let moments = changes.iter().flat_map(|seen| [seen.before, seen.after]).collect();
    let mut by_path = BTreeMap::<PathBuf, (Vec<Change>, bool)>::new();
    for Observed { change, is_shared, .. } in changes {
        let (stretches, is_any_shared) = by_path.entry(change.path.clone()).or_default();
        *is_any_shared |= is_shared;
        match stretches.last_mut().filter(|last| is_same(last.new.as_ref(), change.old.as_ref())) {
            Some(last) => last.new = change.new,
            None => stretches.push(change),
        }
    }
    let contents = Rc::new(Contents::at(worktree, moments));
    let mut files = Vec::new();
    for (path, (mut stretches, is_shared)) in by_path {
        stretches.retain(|it| !is_same(it.old.as_ref(), it.new.as_ref()));
        let Some((first, last)) = stretches.first().zip(stretches.last()) else { continue };
        let change = Change { path, old: first.old.clone(), new: last.new.clone() };
        let contents = (files.len() < MOST_COMPARED).then(|| Rc::clone(&contents));
        files.push(FileChange { change, is_shared, moved_from: None, stretches, contents });
    }
    join_moves(&mut files);
    let stretches = files.iter().take(MOST_COMPARED).flat_map(|file| &file.stretches);
    contents.prefetch(stretches.flat_map(|it| it.entries().map(|entry| (&*it.path, entry))));
    files
}

/// Makes one change of a deleted file and a new one with the same content.
fn join_moves(files: &mut Vec<FileChange>) {
    let content = |file: &FileChange, is_new: bool| match (&file.stretches[..], is_new) {
        ([Change { old: Some(Entry::File { id, size: 1.., .. }), new: None, .. }], false)
        | ([Change { old: None, new: Some(Entry::File { id, size: 1.., .. }), .. }], true) => {
            Some(*id)
        }
        _ => None,
    };
    let gone = files.iter().filter_map(|it| Some((content(it, false)?, it.change.path.clone())));
    let mut gone: HashMap<_, _> = gone.collect();
    for file in files.iter_mut() {
        file.moved_from = content(file, true).and_then(|id| gone.remove(&id));
        if file.moved_from.is_some() {
            file.stretches.clear();
        }
    }
    let sources: HashSet<PathBuf> = files.iter().filter_map(|it| it.moved_from.clone()).collect();
    files.retain(|file| !sources.contains(&file.change.path));
}

impl FileChange<'_> {
    /// One for each stretch. None if a version is large, no text, or not saved.
    pub fn compare(&self) -> Option<Vec<Comparison>> {
        let contents = self.contents.as_ref()?;
        let text = |path: &Path, side: &Option<Entry>| match side {
            None => Some(String::new()),
            Some(entry) => contents.text(path, entry).ok()?,
        };
        let compare = |Change { path, old, new }: &Change| {
            let (old, new) = (text(path, old)?, text(path, new)?);
            let [before, after] = [&old, &new].map(|text| Vec::from_iter(lines(text)));
            let diff = TextDiff::configure().timeout(COMPARING_TIME).diff_slices(&before, &after);
            let hunks = diff.grouped_ops(CONTEXT_LINES);
            Some(Comparison { old, new, hunks })
        };
        self.stretches.iter().map(compare).collect()
    }
}

impl Comparison {
    /// How many lines were added, and how many removed.
    pub fn counts(&self) -> (usize, usize) {
        let edits = || self.hunks.iter().flatten().filter(|op| !matches!(op, DiffOp::Equal { .. }));
        (edits().map(|op| op.new_range().len()).sum(), edits().map(|op| op.old_range().len()).sum())
    }

    /// The hunks, with their lines taken from these stand-ins for the two versions. A secret is
    /// found more surely in a whole file than in a hunk, and masking keeps each line in its place.
    pub fn unified(&self, old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|text| Vec::from_iter(lines(text)));
        let mut text = String::new();
        for hunk in &self.hunks {
            text += &format!("{}\n", similar::udiff::UnifiedHunkHeader::new(hunk));
            for op in hunk {
                let (tag, before, after) = op.as_tag_tuple();
                let parts = match tag {
                    similar::DiffTag::Equal => {
                        [(ChangeTag::Equal, &new, after), (ChangeTag::Equal, &old, 0..0)]
                    }
                    _ => [(ChangeTag::Delete, &old, before), (ChangeTag::Insert, &new, after)],
                };
                for (sign, side, range) in parts {
                    for line in range.filter_map(|index| side.get(index)) {
                        text += &format!("{sign}{}\n", line.trim_end_matches(['\r', '\n']));
                    }
                }
            }
        }
        text
    }
}

/// As in git, only a line feed ends a line.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('\n')
}
