//! Keeps the only copy of destroyed work when its checkpoints go, until the user has had notice.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use chrono::{NaiveDate, Utc};
use hookhost_base::limits::{NOTICE_DAYS, TIMELINE_DAYS};

use crate::checkpoint::{Checkpoint, Event, Occasion, Snapshot};
use crate::history::History;
use crate::on_disk::is_as_on_disk;
use crate::part::{self, GIT, PACKS, Part, part_of};
use crate::recorder::net;
use crate::steps::Steps;
use crate::store::Worktree;
use crate::tree::{self, Entry};
use crate::trees::Change;

/// Whether the repository has been used on so many days since a day.
pub type HasAged<'a> = &'a dyn Fn(NaiveDate, usize) -> bool;

/// The only copy of destroyed work will soon be deleted.
pub struct ExpiryNotice {
    pub id: String,
    pub checkout: PathBuf,
    pub changes: Vec<Change>,
}

/// The log without its first `cut` checkpoints, but for what they hold of destroyed work.
pub fn without_first(
    worktree: &Worktree,
    log: &[Checkpoint],
    cut: usize,
    has_aged: HasAged,
    notices: &mut Vec<ExpiryNotice>,
) -> io::Result<Vec<Checkpoint>> {
    if cut == 0 {
        return Ok(log.to_vec());
    }
    let (steps, mut kept) = (Steps::new(History::new(worktree, log.to_vec())), Vec::new());
    for (at, checkpoint) in log[..cut].iter().enumerate() {
        let is_old = has_aged(checkpoint.time.date_naive(), TIMELINE_DAYS);
        let snapshot = match &checkpoint.event {
            Event::Snapshot(Snapshot { warned: Some(day), .. }) if has_aged(*day, NOTICE_DAYS) => {
                None
            }
            Event::Snapshot(snapshot)
                if snapshot.warned.is_some() || (!is_old && checkpoint.tree.is_none()) =>
            {
                Some(snapshot.clone())
            }
            Event::Undo(_) if !steps.undos.contains(&at) => None,
            Event::Snapshot(Snapshot { occasion: Occasion::Call | Occasion::Undo, .. })
            | Event::Call(_)
            | Event::Undo(_) => lost_work(&steps, at)?.map(|(mut snapshot, changes)| {
                if is_old {
                    snapshot.warned = Some(Utc::now().date_naive());
                    notices.push(ExpiryNotice {
                        id: checkpoint.id.clone(),
                        checkout: worktree.root.clone(),
                        changes,
                    });
                }
                snapshot
            }),
            _ => None,
        };
        let Checkpoint { id, time, session, .. } = checkpoint.clone();
        kept.extend(snapshot.map(|it| Checkpoint {
            id,
            time,
            session,
            ..Checkpoint::new(Event::Snapshot(it))
        }));
    }
    kept.extend_from_slice(&log[cut..]);
    Ok(kept)
}

/// A snapshot of what a step destroyed and has not come back, and the changes to name.
fn lost_work(steps: &Steps, at: usize) -> io::Result<Option<(Snapshot, Vec<Change>)>> {
    let (trees, Ok(step)) = (&steps.history.trees, steps.step(at)) else { return Ok(None) };
    let is_observed = !matches!(step.checkpoint.event, Event::Snapshot(_));
    let [lost, taken]: [HashSet<&Path>; 2] = [
        step.lost.iter().map(|it| &**it).collect(),
        step.taken.iter().map(|it| &*it.path).collect(),
    ];
    let mut changes =
        net(step.changes.iter().filter(|seen| !step.is_undone && !steps.is_undone(seen)).cloned());
    changes.retain(|seen| {
        let Change { path, old, .. } = &seen.change;
        let has_copy = old.as_ref().is_some_and(|old| old.why_missing().is_none());
        has_copy
            && (!is_observed || taken.contains(&**path))
            && !(part::is_file(path) && is_as_on_disk(path, old.as_ref()))
    });
    let named = changes.iter().filter(|seen| !is_observed || lost.contains(&*seen.change.path));
    let named: Vec<Change> = named.map(|seen| seen.change.clone()).collect();
    if named.is_empty() {
        return Ok(None);
    }
    let mut entries = HashMap::new();
    for seen in &changes {
        let paths = match part_of(&seen.change.path) {
            (Part::File, _) if seen.change.old.as_ref().is_some_and(Entry::is_folder) => Vec::new(),
            (Part::File, path) => part::family_paths(path),
            (Part::Repository, _) => vec![seen.change.path.clone()],
            (_, root) if taken.contains(&*root.join(GIT)) => Vec::new(),
            (_, root) => vec![seen.change.path.clone(), root.join(GIT).join(PACKS)],
        };
        entries.extend(
            paths
                .into_iter()
                .filter_map(|path| trees.get(seen.before, &path).map(|entry| (path, entry))),
        );
    }
    let files = tree::put_listing(trees.objects, trees.root, entries)?;
    let words = step.checkpoint.words().to_owned();
    Ok(Some((
        Snapshot { occasion: step.occasion, words, files, is_undone: false, warned: None },
        named,
    )))
}
