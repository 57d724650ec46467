//! Which of a call's changes took something of the user's, and which of those git cannot give back.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use hookhost_base::limits::MIB;
use hookhost_base::platform::path_from_bytes;
use hookhost_common::disposable;
use hookhost_repo::references::{self, STASH, ids_in};
use hookhost_repo::{ask_in, objects, status};

use crate::authors::{Authors, Authorship};
use crate::checkpoint::Taken;
use crate::history::{Observed, Span};
use crate::id::Id;
use crate::part::{self, Part, part_of};
use crate::tree::Entry;
use crate::trees::{Change, Moment, Trees};

/// A file counts as replaced, and not as edited, if less than one part in this many is left of it.
const REMAINDER: u64 = 4;

/// Work that a call destroyed, and that the user has not been told of.
pub struct Loss {
    /// The call's id.
    pub id: String,
    pub changes: Vec<Change>,
}

/// One call, with one net change for each path.
pub struct Inquiry<'a> {
    pub trees: &'a Trees<'a>,
    pub authors: &'a Authors,
    pub span: &'a Span,
    pub changes: &'a [Observed],
}

/// The changes of one checkout, or those of files that are in none.
struct Group<'a> {
    root: Option<&'a Path>,
    changes: Vec<&'a Observed>,
    before: Moment,
    after: Moment,
}

impl<'a> Inquiry<'a> {
    pub fn taken(&self) -> Vec<Taken> {
        let mut groups = BTreeMap::<Option<&Path>, Vec<&Observed>>::new();
        for seen in self.changes.iter().filter(|seen| seen.change.is_work()) {
            let root = match part_of(&seen.change.path) {
                (Part::File, path) => self.trees.checkout_of(seen.before, path),
                (_, root) => Some(root),
            };
            groups.entry(root).or_default().push(seen);
        }
        let arrived: HashSet<Id> =
            (self.changes.iter().filter(|seen| part::is_file(&seen.change.path)))
                .filter_map(|seen| seen.change.new.as_ref()?.content())
                .collect();
        let mut taken = Vec::new();
        for (root, changes) in groups {
            let before = changes
                .iter()
                .min_by_key(|seen| seen.at)
                .map(|seen| seen.before)
                .unwrap_or_default();
            let after = changes
                .iter()
                .max_by_key(|seen| seen.at)
                .map(|seen| seen.after)
                .unwrap_or_default();
            let group = Group { root, changes, before, after };
            match group.changes.iter().find(|seen| part_of(&seen.change.path).0 == Part::Repository)
            {
                Some(repository) => taken.extend(self.with_repository(repository, &group)),
                None => {
                    taken.extend(self.files(&group, &arrived));
                    taken
                        .extend(root.into_iter().flat_map(|root| self.in_repository(root, &group)));
                }
            }
        }
        taken
    }

    /// When a repository goes, all that went with it counts.
    fn with_repository(&self, repository: &Observed, group: &Group) -> Vec<Taken> {
        let is_new = |seen: &Observed| {
            part_of(&seen.change.path).0 == Part::Repository && seen.change.old.is_none()
        };
        if self.changes.iter().any(is_new) || self.authors.of_old(repository) == Authorship::Made {
            return Vec::new();
        }
        let link = repository.change.path.join(part::LINK);
        let keeps_its_history = self.trees.get(repository.before, &link).is_some();
        let taken = group.changes.iter().filter_map(|seen| Some((seen, seen.change.old.as_ref()?)));
        let taken = taken.map(|(seen, old)| {
            let path = &seen.change.path;
            let is_lost = match part_of(path).0 {
                Part::Repository => !keeps_its_history,
                Part::File => {
                    !old.is_folder()
                        && !self.trees.is_clean(seen.before, path, old)
                        && !self.is_named_as_by_product(path, group)
                }
                _ => false,
            };
            Taken { path: path.clone(), is_lost }
        });
        taken.collect()
    }

    fn files(&self, group: &Group, arrived: &HashSet<Id>) -> Vec<Taken> {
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
        let named: Vec<&Path> =
            paths.iter().copied().filter(|path| self.is_named_as_by_product(path, group)).collect();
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
            let id = match &change.old {
                Some(Entry::Symlink { target }) => Id::of(target).ok(),
                old => old.as_ref().and_then(Entry::content),
            };
            let Some(id) = id else { continue };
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

    /// Staged versions, branches, tags and stashes.
    fn in_repository(&self, root: &Path, group: &Group) -> Vec<Taken> {
        let mut taken = Vec::new();
        for seen in &group.changes {
            let Change { path, old: Some(old), new } = &seen.change else { continue };
            let is_lost = match (part_of(path).0, old) {
                (Part::Staged(file), Entry::Staged(versions)) => match &versions[..] {
                    [only] if !only.is_intent_to_add && !only.is_submodule() => {
                        self.staged_version(root, &root.join(file), &only.hex(), group)
                    }
                    _ => None,
                },
                (Part::Reference(name), Entry::Reference { text, .. }) => {
                    let new = new.as_ref().and_then(Entry::text);
                    match name == STASH {
                        true => drops_a_stash(root, text, new.unwrap_or_default(), group)
                            .then_some(true),
                        false => self.commits(root, &name, text, new, group),
                    }
                }
                _ => None,
            };
            taken.extend(is_lost.map(|is_lost| Taken { path: path.clone(), is_lost }));
        }
        taken
    }

    /// Whether a staged version is lost, if it was taken at all.
    fn staged_version(&self, root: &Path, file: &Path, blob: &str, group: &Group) -> Option<bool> {
        let on_disk = |moment| self.trees.get(moment, file)?.content().map(|id| id.to_string());
        let (before, after) = (on_disk(group.before), on_disk(group.after));
        let is_restaged =
            self.trees.staged(group.after, root, file).iter().any(|it| Some(it.hex()) == after);
        let changes_references = group
            .changes
            .iter()
            .any(|seen| matches!(part_of(&seen.change.path).0, Part::Reference(_)));
        let is_kept = after.as_deref() == Some(blob)
            || (is_restaged && before == after)
            || changes_references;
        let is_elsewhere = || {
            let mut versions = group.changes.iter().filter_map(|seen| seen.change.new.as_ref());
            versions.any(
                |new| matches!(new, Entry::Staged(all) if all.iter().any(|it| it.hex() == blob)),
            )
        };
        // If the file had the same content, the loss is told as the file's.
        (!is_kept && !self.trees.is_committed(group.before, root, blob) && !is_elsewhere())
            .then(|| before.as_deref() != Some(blob))
    }

    /// Whether a reference's commits are lost, if the reference was taken at all.
    fn commits(
        &self,
        root: &Path,
        name: &str,
        old: &str,
        new: Option<&str>,
        group: &Group,
    ) -> Option<bool> {
        let old = ids_in(old).next()?;
        let is_reachable = ask_in(root, |git| references::is_reachable(git, old)).unwrap_or(true);
        let Some(new) = new.and_then(|new| ids_in(new).next()) else {
            return (name != "HEAD" || !is_reachable).then_some(!is_reachable);
        };
        // An amend, a rebase and a soft reset all carry the work over.
        let earlier = self.trees.references(group.before, root);
        let earlier: Vec<&str> = earlier.iter().flat_map(|text| ids_in(text)).collect();
        let is_rewritten =
            || ask_in(root, |git| objects::has_new_commits(git, new, &earlier)).unwrap_or(true);
        let is_soft = self.trees.head_commit(group.before, root).as_deref() == Some(old)
            && !group.changes.iter().any(|seen| part::is_file(&seen.change.path));
        (!is_reachable && !is_soft && !is_rewritten()).then_some(true)
    }

    /// A database removes its own side files when it is closed.
    fn is_side_file(&self, seen: &Observed) -> bool {
        let database = part::database_of(seen.change.path.as_os_str().as_encoded_bytes());
        database.is_some_and(|database| {
            self.trees.get(seen.before, path_from_bytes(database)).is_some()
        })
    }

    fn is_named_as_by_product(&self, path: &Path, group: &Group) -> bool {
        let within = path.strip_prefix(group.root.unwrap_or(self.trees.root));
        disposable::is_by_product(
            &within.unwrap_or(Path::new(path.file_name().unwrap_or_default())).to_string_lossy(),
        )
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

/// Whether a stash went whose changes the call did not bring into the checkout.
fn drops_a_stash(root: &Path, old: &str, new: &str, group: &Group) -> bool {
    let written = group.changes.iter().filter(|seen| part::is_file(&seen.change.path));
    let written: Vec<&str> =
        written.filter_map(|seen| seen.change.path.strip_prefix(root).ok()?.to_str()).collect();
    ids_in(old).filter(|stash| !new.contains(stash)).any(|stash| {
        let files = written.iter().filter(|file| !file.contains('\n'));
        let names =
            files.flat_map(|file| ["", "^", "^3"].map(|parent| format!("{stash}{parent}:{file}")));
        let found = ask_in(root, |git| objects::look_up(git, &names.collect::<Vec<_>>()))
            .unwrap_or_default();
        !found.chunks_exact(3).any(|ids| ids[0] != ids[1] || ids[2].is_some())
    })
}
