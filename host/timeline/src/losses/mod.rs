//! Which of a call's changes took something of the user's, and which of those git cannot give back.

mod files;
mod inquiry;
mod repository;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::authors::Authorship;
use crate::checkpoint::Taken;
use crate::history::Observed;
use crate::id::Id;
use crate::part::{self, Part, part_of};
use crate::trees::Change;

use self::inquiry::Group;
pub use self::inquiry::Inquiry;

/// Work that a call destroyed, and that the user has not been told of.
pub struct Loss {
    /// The call's id.
    pub id: String,
    pub changes: Vec<Change>,
}

impl Inquiry<'_> {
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
                        && !self.may_be_a_by_product(seen, group)
                }
                _ => false,
            };
            Taken { path: path.clone(), is_lost }
        });
        taken.collect()
    }
}
