//! Finds the objects that are still needed.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use crate::checkpoint::{Checkpoint, Event};
use crate::id::Id;
use crate::objects::BLOCK;
use crate::store::Timeline;
use crate::tree::{Entry, Tree};
use crate::trees::Change;

/// The files that some checkpoints need.
pub struct Used<'a> {
    timeline: &'a Timeline,
    trees: HashSet<Id>,
    objects: HashSet<Id>,
    pub files: HashSet<PathBuf>,
    pub bytes: u64,
}

impl<'a> Used<'a> {
    pub fn new(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            trees: HashSet::new(),
            objects: HashSet::new(),
            files: HashSet::new(),
            bytes: 0,
        }
    }

    pub fn add(&mut self, checkpoint: &Checkpoint) {
        let mut trees = vec![checkpoint.tree, checkpoint.last_listing];
        for outcome in &checkpoint.outcomes {
            trees.push(outcome.outside);
            outcome.taken.into_iter().for_each(|list| self.add_object(list));
        }
        match &checkpoint.event {
            Event::Call(call) => trees.push(call.outside),
            Event::Snapshot(snapshot) => trees.push(Some(snapshot.files)),
            Event::Undone { outside, .. } => trees.push(*outside),
            Event::Undo(undo) => {
                trees.push(undo.outside);
                [undo.plan, undo.covers, undo.taken]
                    .into_iter()
                    .for_each(|list| self.add_object(list));
                let plan: Vec<Change> = self.timeline.objects.value(undo.plan).unwrap_or_default();
                plan.iter()
                    .flat_map(Change::entries)
                    .filter_map(Entry::content)
                    .for_each(|id| self.add_object(id));
            }
            _ => {}
        }
        while let Some(next) = trees.pop() {
            let Some(tree) = next.filter(|tree| self.trees.insert(*tree)) else { continue };
            self.add_object(tree);
            for (_, entry) in self.timeline.objects.value::<Tree>(tree).unwrap_or_default() {
                trees.extend(entry.tree().map(Some));
                entry.content().into_iter().for_each(|id| self.add_object(id));
            }
        }
    }

    fn add_object(&mut self, id: Id) {
        if !self.objects.insert(id) {
            return;
        }
        for file in self.timeline.objects.files_of(id) {
            if !self.files.contains(&file) {
                self.bytes +=
                    fs::metadata(&file).map_or(0, |found| found.len().next_multiple_of(BLOCK));
                self.files.insert(file);
            }
        }
    }
}
