//! Keeps the store within its limits on age and size.
//!
//! A repository's oldest checkpoints go first, and never for another repository's growth while it
//! is within its share. What they hold of destroyed work stays until the user has had notice.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use chrono::{DateTime, NaiveDate, Utc};
use hookhost_base::limits::{CALL_SCAN_TIME, NOTICE_DAYS, TIMELINE_BYTES, TIMELINE_DAYS};
use hookhost_base::platform::Stat;
use hookhost_base::{Deadline, disk};
use hookhost_repo::Places;

use crate::checkpoint::{Checkpoint, Event, Occasion, Snapshot};
use crate::choice::is_as_on_disk;
use crate::history::History;
use crate::id::Id;
use crate::ledger::{self, Ledger};
use crate::migrate::migrate;
use crate::objects::BLOCK;
use crate::part::{self, GIT, PACKS, Part, part_of};
use crate::recorder::net;
use crate::steps::Steps;
use crate::store::{Store, Timeline, Worktree, paths_in, size_of};
use crate::tree::{self, Entry, Tree};
use crate::trees::Change;

/// The kernel writes a file to the disk well within this time.
const WRITE_BACK: Duration = Duration::from_secs(5 * 60);

/// The only copy of destroyed work will soon be deleted.
pub struct ExpiryNotice {
    pub id: String,
    pub checkout: PathBuf,
    pub changes: Vec<Change>,
}

/// Counts the day, and trims the store if that is due. After a call, only growth makes it due.
pub fn upkeep(places: &Places, is_after_call: bool) -> io::Result<Vec<ExpiryNotice>> {
    let store = Store::of(places);
    let has_grown = ledger::has_grown(&store);
    if (is_after_call && !has_grown) || !store.folder.is_dir() {
        return Ok(Vec::new());
    }
    let (digest, now) = (places.digest(), Utc::now());
    migrate(&store, &digest, &Deadline::after(CALL_SCAN_TIME))?;
    let known = Ledger::of(&store);
    if known.has_day(&digest, now.date_naive()) && !known.is_pass_due() && !has_grown {
        return Ok(Vec::new());
    }
    // If another process is writing, a later event makes the pass.
    let lock = store.open_lock()?;
    if lock.try_lock().is_err() {
        return Ok(Vec::new());
    }
    let mut ledger = Ledger::of(&store);
    ledger.add_day(&digest, now.date_naive());
    let records = places.registry().sound_records().into_iter();
    let checkouts: HashMap<String, PathBuf> =
        records.map(|(_, it)| (disk::sha256_of_path(&it.name)[..32].into(), it.project)).collect();
    let notices = pass(&store, &ledger, &checkouts, TIMELINE_BYTES);
    ledger.last_pass = now;
    ledger::forget_growth(&store);
    // The notices must go out, since the logs say that they have.
    let _ = ledger.save(&store);
    Ok(notices)
}

fn pass(
    store: &Store,
    ledger: &Ledger,
    checkouts: &HashMap<String, PathBuf>,
    budget: u64,
) -> Vec<ExpiryNotice> {
    let timeline = |digest: String| {
        let timeline = store.timeline(&digest, checkouts.get(&digest).unwrap_or(&store.folder));
        (size_of(&timeline.folder), digest, timeline)
    };
    let timelines: Vec<_> = store.digests().into_iter().map(timeline).collect();
    let share = share_of(budget, timelines.iter().map(|(size, ..)| *size).collect());
    let mut notices = Vec::new();
    for (size, digest, timeline) in &timelines {
        let has_aged = |day, count| ledger.has_aged(digest, day, count);
        // One timeline that cannot be trimmed must not keep the others from it.
        let _ = remove_damaged(timeline, ledger.last_pass);
        let _ = trim(timeline, (*size > share).then_some(share), &has_aged, &mut notices);
    }
    notices
}

/// The size to which the largest timelines must be cut. What a small one leaves goes to the others.
fn share_of(mut budget: u64, mut sizes: Vec<u64>) -> u64 {
    sizes.sort_unstable_by(|first, second| second.cmp(first));
    while let Some(smallest) = sizes.last().copied() {
        let share = budget / sizes.len() as u64;
        if smallest > share {
            return share;
        }
        budget -= smallest;
        sizes.pop();
    }
    u64::MAX
}

/// Checks the objects that may not have reached the disk. If one is damaged, each worktree's next
/// checkpoint starts afresh, and so copies again whatever is still there.
fn remove_damaged(timeline: &Timeline, last_pass: DateTime<Utc>) -> io::Result<()> {
    let (since, mut is_damaged) = (SystemTime::from(last_pass).checked_sub(WRITE_BACK), false);
    for file in paths_in(&timeline.objects.folder) {
        let id = file.file_stem().and_then(|name| Id::parse(name.to_str()?));
        let is_recent = || {
            fs::metadata(&file).and_then(|it| it.modified()).is_ok_and(|time| Some(time) > since)
        };
        // No other process is writing, so a draft was left by one that was killed.
        if id.is_none_or(|id| is_recent() && !timeline.objects.is_sound(id)) {
            is_damaged |= id.is_some();
            fs::remove_file(file)?;
        }
    }
    let fresh = Checkpoint::new(Event::Look);
    timeline
        .worktrees()?
        .iter()
        .filter(|_| is_damaged)
        .try_for_each(|it| it.log().append_json(&fresh))
}

type HasAged<'a> = &'a dyn Fn(NaiveDate, usize) -> bool;

fn trim(
    timeline: &Timeline,
    share: Option<u64>,
    has_aged: HasAged,
    notices: &mut Vec<ExpiryNotice>,
) -> io::Result<()> {
    let worktrees = timeline.worktrees()?;
    let mut logs = worktrees.iter().map(Worktree::checkpoints).collect::<io::Result<Vec<_>>>()?;
    let too_large =
        share.map_or_else(|| vec![0; logs.len()], |share| past_share(timeline, &logs, share));
    let mut has_changed = share.is_some();
    for ((worktree, log), too_large) in worktrees.iter().zip(&mut logs).zip(too_large) {
        let is_old =
            |checkpoint: &Checkpoint| has_aged(checkpoint.time.date_naive(), TIMELINE_DAYS);
        let too_old = log.iter().take_while(|it| {
            is_old(it) || matches!(it.event, Event::Snapshot(_)) && it.tree.is_none()
        });
        let cut = too_old.count().max(too_large);
        let mut news = Vec::new();
        let kept = without_first(worktree, log, cut, has_aged, &mut news)?;
        if kept.len() != log.len() || !news.is_empty() {
            worktree.rewrite(&kept)?;
            notices.extend(news);
            (*log, has_changed) = (kept, true);
        }
    }
    for path in paths_in(&timeline.sessions()).chain(paths_in(&timeline.repositories())) {
        let changed = DateTime::<Utc>::from(SystemTime::UNIX_EPOCH + Stat::of(&path)?.changed);
        if has_aged(changed.date_naive(), TIMELINE_DAYS) {
            if path.is_dir() { fs::remove_dir_all(path)? } else { fs::remove_file(path)? }
        }
    }
    if has_changed {
        let mut used = Used::new(timeline);
        logs.iter().flatten().for_each(|checkpoint| used.add(checkpoint));
        paths_in(&timeline.objects.folder)
            .filter(|file| !used.files.contains(file))
            .try_for_each(fs::remove_file)?;
    }
    Ok(())
}

/// For each log, how many of its first checkpoints do not fit. The newest turn may double the share.
fn past_share(timeline: &Timeline, logs: &[Vec<Checkpoint>], share: u64) -> Vec<usize> {
    let (mut used, mut cuts) = (Used::new(timeline), Vec::from_iter(logs.iter().map(Vec::len)));
    let last_prompt =
        |log: &[Checkpoint]| log.iter().rposition(|it| matches!(it.event, Event::Prompt { .. }));
    let last_prompts: Vec<Option<usize>> = logs.iter().map(|log| last_prompt(log)).collect();
    let newest = |cuts: &[usize]| {
        (0..logs.len())
            .filter(|&log| cuts[log] > 0)
            .max_by_key(|&log| logs[log][cuts[log] - 1].time)
    };
    let mut is_first = true;
    while let Some(log) = newest(&cuts) {
        let at = cuts[log] - 1;
        used.add(&logs[log][at]);
        let is_in_last_turn = last_prompts[log].is_some_and(|prompt| at >= prompt);
        // Cutting to less than the share leaves room, so that the next pass need not cut again.
        if used.bytes > if is_in_last_turn { 2 * share } else { share / 4 * 3 } && !is_first {
            break;
        }
        (cuts[log], is_first) = (at, false);
    }
    cuts
}

/// The log without its first `cut` checkpoints, but for what they hold of destroyed work.
fn without_first(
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
            Event::Snapshot(Snapshot { occasion: Occasion::Call, .. }) | Event::Call(_) => {
                lost_work(&steps, at)?.map(|(mut snapshot, changes)| {
                    if is_old {
                        snapshot.warned = Some(Utc::now().date_naive());
                        notices.push(ExpiryNotice {
                            id: checkpoint.id.clone(),
                            checkout: worktree.root.clone(),
                            changes,
                        });
                    }
                    snapshot
                })
            }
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
    let is_call = step.checkpoint.call().is_some();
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
            && (!is_call || taken.contains(&**path))
            && !(part::is_file(path) && is_as_on_disk(path, old.as_ref()))
    });
    let named = changes.iter().filter(|seen| !is_call || lost.contains(&*seen.change.path));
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
    let words = step.words.to_owned();
    Ok(Some((
        Snapshot { occasion: Occasion::Call, words, files, is_undone: false, warned: None },
        named,
    )))
}

/// The files that some checkpoints need.
struct Used<'a> {
    timeline: &'a Timeline,
    trees: HashSet<Id>,
    objects: HashSet<Id>,
    files: HashSet<PathBuf>,
    bytes: u64,
}

impl<'a> Used<'a> {
    fn new(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            trees: HashSet::new(),
            objects: HashSet::new(),
            files: HashSet::new(),
            bytes: 0,
        }
    }

    fn add(&mut self, checkpoint: &Checkpoint) {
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
                [undo.plan, undo.covers].into_iter().for_each(|list| self.add_object(list));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_small_timeline_leaves_goes_to_the_large_ones() {
        assert_eq!(share_of(100, vec![10, 20, 30]), u64::MAX);
        assert_eq!(share_of(100, vec![10, 500]), 90);
        assert_eq!(share_of(100, vec![10, 70, 500]), 45);
    }
}
