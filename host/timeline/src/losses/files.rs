//! The files that a call deleted, reverted or replaced, as against those that it edited.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hookhost_base::limits::MIB;
use hookhost_base::platform::path_from_bytes;
use hookhost_repo::references::ids_in;
use hookhost_repo::{ask_in, objects, status};

use super::inquiry::{Group, Inquiry};
use crate::authors::Authorship;
use crate::checkpoint::Taken;
use crate::history::Observed;
use crate::id::Id;
use crate::part::{self, Part, part_of};
use crate::tree::Entry;
use crate::trees::Change;

/// A file counts as replaced, and not as edited, if less than one part in this many is left of it.
const REMAINDER: u64 = 4;
/// A file tool that rewrites a file of at most this many bytes has edited the file.
const SHORT_FILE: u64 = 200;

impl Inquiry<'_> {
    pub(super) fn files(&self, group: &Group, arrived: &HashSet<Id>) -> Vec<Taken> {
        let head = |moment| group.root.and_then(|root| self.trees.head_commit(moment, root));
        let has_moved_head = head(group.before) != head(group.after);
        let ends_an_operation = group.changes.iter().any(|seen| {
            matches!(part_of(&seen.change.path).0, Part::GitFile(_)) && seen.change.new.is_none()
        });
        let (mut taken, mut unsaved) = (Vec::new(), Vec::new());
        for seen in group.changes.iter().filter(|seen| part::is_file(&seen.change.path)) {
            let Change { path, old: Some(old), new } = &seen.change else { continue };
            let author = self.authors.of_old(seen);
            let new = new.as_ref().filter(|new| !new.is_folder());
            if old.is_folder()
                || author == Authorship::Made
                || old.content().is_some_and(|id| arrived.contains(&id))
                || self.is_side_file(seen)
            {
                continue;
            }
            let is_quiet = self.span.naming(path) == Some(true);
            if self.trees.is_clean(seen.before, path, old) {
                let is_taken = new.is_none_or(|new| !is_quiet && has_shrunk(old, new));
                taken.extend(
                    (is_taken && !has_moved_head)
                        .then(|| Taken { path: path.clone(), is_lost: false }),
                );
                continue;
            }
            let is_reverted = new.is_some_and(|new| self.trees.is_clean(seen.after, path, new));
            let is_destroyed = match (author, new) {
                (Authorship::Changed, _) => (new.is_none() || is_reverted) && !ends_an_operation,
                (_, Some(new)) => is_reverted || !self.resembles(old, new),
                (_, None) => true,
            };
            // An edit can leave nothing of a few words. Emptying a file, or replacing pages, is no edit.
            let is_edit = |new: &Entry| {
                let is_short = matches!(old, Entry::File { size: ..=SHORT_FILE, .. });
                author == Authorship::Changed
                    || (is_short && !matches!(new, Entry::File { size: 0, .. }))
            };
            let is_quiet = is_quiet && new.is_none_or(is_edit);
            unsaved.extend(is_destroyed.then_some((*seen, is_quiet)));
        }
        let (kept, by_products) = self.not_lost(group, &unsaved, has_moved_head);
        for (Observed { change, .. }, is_quiet) in unsaved {
            let is_empty = matches!(change.old, Some(Entry::File { size: 0, .. }));
            let is_lost = !is_quiet && !is_empty && !by_products.contains(&change.path);
            taken.extend(
                (!kept.contains(&change.path))
                    .then(|| Taken { path: change.path.clone(), is_lost }),
            );
        }
        taken
    }

    /// Of these destroyed files: those that are not taken after all, and those that may be by-products.
    fn not_lost(
        &self,
        group: &Group,
        files: &[(&Observed, bool)],
        has_moved_head: bool,
    ) -> (HashSet<PathBuf>, HashSet<PathBuf>) {
        let paths: Vec<&Path> = files.iter().map(|(seen, _)| &*seen.change.path).collect();
        let named = files.iter().filter(|(seen, _)| self.may_be_a_by_product(seen, group));
        let named: Vec<&Path> = named.map(|(seen, _)| &*seen.change.path).collect();
        let Some(root) = group.root.filter(|_| !paths.is_empty()) else {
            return (HashSet::new(), named.into_iter().map(Into::into).collect());
        };
        let mut kept = match named.is_empty() {
            true => HashSet::new(),
            false => ask_in(root, |git| status::ignored_among(git, &named)).unwrap_or_default(),
        };
        let is_reference =
            |seen: &&&Observed| matches!(part_of(&seen.change.path).0, Part::Reference(_));
        let texts = group
            .changes
            .iter()
            .filter(is_reference)
            .filter_map(|seen| seen.change.new.as_ref()?.text());
        let tips: Vec<&str> = texts.filter_map(|text| ids_in(text).next()).collect();
        let mut questions = Vec::new();
        for Observed { change, after, .. } in files.iter().map(|(seen, _)| seen) {
            let Some(id) = change.old.as_ref().and_then(Entry::blob) else { continue };
            if self
                .trees
                .staged(*after, root, &change.path)
                .iter()
                .any(|version| version.id == id.0)
            {
                kept.insert(change.path.clone());
            }
            let within = change
                .path
                .strip_prefix(root)
                .ok()
                .and_then(Path::to_str)
                .filter(|it| !it.contains('\n'));
            // The third parent of a stash has its untracked files.
            let commits = tips
                .iter()
                .flat_map(|tip| [tip.to_string(), format!("{tip}^3"), format!("{tip}^")]);
            questions
                .extend(commits.filter_map(|commit| {
                    Some((format!("{commit}:{}", within?), id, &change.path))
                }));
        }
        if !questions.is_empty() {
            let names: Vec<String> = questions.iter().map(|(name, ..)| name.clone()).collect();
            let found = ask_in(root, |git| objects::look_up(git, &names)).unwrap_or_default();
            let held = questions
                .iter()
                .zip(found)
                .filter(|((_, id, _), found)| *found == Some(id.to_string()));
            kept.extend(held.map(|((.., path), _)| (*path).clone()));
        }
        // Such a file never equals its blob, so only git's own rewriting of it can be recognised.
        if has_moved_head || !tips.is_empty() {
            kept.extend(
                ask_in(root, |git| status::converted_among(git, &paths)).unwrap_or_default(),
            );
        }
        (kept, HashSet::new())
    }

    /// A database removes its own side files when it is closed.
    fn is_side_file(&self, seen: &Observed) -> bool {
        let database = part::database_of(seen.change.path.as_os_str().as_encoded_bytes());
        database.is_some_and(|database| {
            self.trees.get(seen.before, path_from_bytes(database)).is_some()
        })
    }

    /// The user's work stays work, wherever a call has moved it.
    pub(super) fn may_be_a_by_product(&self, seen: &Observed, group: &Group) -> bool {
        part::is_named_as_by_product(&seen.change.path, group.root.unwrap_or(self.trees.root))
            && self.authors.of_old(seen) != Authorship::Moved
    }

    /// Whether enough of the old words are left for the change to be an edit.
    fn resembles(&self, old: &Entry, new: &Entry) -> bool {
        let read = |entry: &Entry| match entry {
            Entry::File { id, size: ..=MIB, .. } => self.trees.objects.read(*id).ok(),
            _ => None,
        };
        let Some((old, new)) = read(old).zip(read(new)) else { return !has_shrunk(old, new) };
        let (old, new) = (words_of(&old), words_of(&new));
        old.intersection(&new).count() as u64 * REMAINDER >= old.len() as u64
    }
}

fn words_of(bytes: &[u8]) -> HashSet<&[u8]> {
    let words = bytes.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect()
}

fn has_shrunk(old: &Entry, new: &Entry) -> bool {
    match (old, new) {
        (Entry::File { size, .. }, Entry::File { size: left, .. }) => left * REMAINDER < *size,
        (Entry::Unsaved { .. }, Entry::File { size, .. }) => *size == 0,
        (_, Entry::Symlink { .. }) => !matches!(old, Entry::Symlink { .. }),
        _ => false,
    }
}
