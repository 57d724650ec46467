//! Keeps a database and its side files to one moment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::planner::{Obstacle, Planner, Targets};
use crate::history::Observed;
use crate::part::{self, SHARED_MEMORY};
use crate::tree::{Entry, is_same};

impl Planner<'_> {
    /// A database goes back together with its side files, to one moment, or not at all.
    pub(super) fn keep_databases_whole(
        &self,
        by_path: &BTreeMap<&Path, Vec<&Observed>>,
        targets: &mut Targets,
    ) {
        let mut families = BTreeMap::<Vec<PathBuf>, Vec<&Observed>>::new();
        for (path, changes) in by_path.iter().filter(|(path, _)| part::is_file(path)) {
            families.entry(part::family_paths(path)).or_default().extend(changes);
        }
        for (family, mut changes) in families {
            changes.sort_by_key(|seen| seen.at);
            let (before, after) = (changes[0].before, changes[changes.len() - 1].after);
            let is_there = |path: &PathBuf| {
                let entries = [before, after, self.now].map(|moment| self.trees.get(moment, path));
                entries
                    .iter()
                    .flatten()
                    .any(|entry| matches!(entry, Entry::File { .. } | Entry::Unsaved { .. }))
            };
            if !is_there(&family[0]) || !family[1..].iter().any(is_there) {
                continue;
            }
            let counts = |path: &&PathBuf| {
                !path.as_os_str().as_encoded_bytes().ends_with(SHARED_MEMORY.as_bytes())
            };
            let is_at = |moment| {
                family.iter().filter(counts).all(|path| {
                    is_same(self.current(path).as_ref(), self.trees.get(moment, path).as_ref())
                })
            };
            let is_forced = family.iter().any(|path| self.choice.forced.contains(path));
            let has_obstacle =
                family.iter().filter(counts).any(|path| matches!(targets.get(path), Some(Err(_))));
            let is_unsaved = family.iter().any(|path| {
                [self.trees.get(before, path), self.current(path)]
                    .iter()
                    .flatten()
                    .any(|it| it.why_missing().is_some())
            });
            for path in &family {
                let target = match () {
                    () if is_at(before) => Ok(self.current(path)),
                    () if is_unsaved => {
                        Err(Obstacle::Final("a file of its database has no copy".into()))
                    }
                    () if is_forced || (is_at(after) && !has_obstacle) => {
                        Ok(self.trees.get(before, path))
                    }
                    () => Err(Obstacle::Others("its database has been changed since".into())),
                };
                if is_there(path) {
                    targets.insert(path.clone(), target);
                }
            }
        }
    }
}
