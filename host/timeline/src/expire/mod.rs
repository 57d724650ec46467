//! Keeps the store within its limits on age and size.
//!
//! A repository's oldest checkpoints go first, and never for another repository's growth while it
//! is within its share. What they hold of destroyed work stays until the user has had notice.

mod only_copies;
mod used;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use chrono::{DateTime, Utc};
use hookhost_base::Deadline;
use hookhost_base::limits::{CALL_SCAN_TIME, TIMELINE_BYTES, TIMELINE_DAYS};
use hookhost_base::platform::Stat;
use hookhost_repo::Places;

pub use self::only_copies::ExpiryNotice;
use self::only_copies::{HasAged, without_first};
use self::used::Used;
use crate::checkpoint::{Checkpoint, Event};
use crate::id::Id;
use crate::ledger::{self, Ledger};
use crate::migrate::migrate;
use crate::store::{Store, Timeline, Worktree, paths_in, size_of};

/// The kernel writes a file to the disk well within this time.
const WRITE_BACK: Duration = Duration::from_secs(5 * 60);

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
        records.map(|(_, it)| (it.digest(), it.project)).collect();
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
        let _ = remove_damaged(timeline, ledger.has_restarted().then_some(ledger.last_pass));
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

/// Removes drafts, and with `last_pass`, checks the objects that a power cut since then could have
/// damaged. If one is, each worktree's next checkpoint starts afresh and copies what is still there.
fn remove_damaged(timeline: &Timeline, last_pass: Option<DateTime<Utc>>) -> io::Result<()> {
    let (since, mut is_damaged) =
        (last_pass.map(|time| SystemTime::from(time) - WRITE_BACK), false);
    for file in paths_in(&timeline.objects.folder) {
        let id = file.file_stem().and_then(|name| Id::parse(name.to_str()?));
        let is_recent = || {
            fs::metadata(&file)
                .and_then(|it| it.modified())
                .is_ok_and(|time| since.is_some_and(|since| time > since))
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

fn trim(
    timeline: &Timeline,
    share: Option<u64>,
    has_aged: HasAged,
    notices: &mut Vec<ExpiryNotice>,
) -> io::Result<()> {
    let worktrees = timeline.worktrees()?;
    let logs = worktrees.iter().map(Worktree::checkpoints).collect::<io::Result<Vec<_>>>()?;
    let too_large =
        share.map_or_else(|| vec![0; logs.len()], |share| past_share(timeline, &logs, share));
    let mut has_changed = share.is_some();
    for ((worktree, log), too_large) in worktrees.iter().zip(&logs).zip(too_large) {
        let cut = past_age(log, has_aged).max(too_large);
        let mut news = Vec::new();
        let kept = without_first(worktree, log, cut, has_aged, &mut news)?;
        if kept.len() != log.len() || !news.is_empty() {
            worktree.rewrite(&kept)?;
            notices.extend(news);
            has_changed = true;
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
        // A log whose note is damaged is among no worktrees, and still needs its objects.
        for log in timeline.logs() {
            log.last_entries(usize::MAX)?.iter().for_each(|checkpoint| used.add(checkpoint));
        }
        paths_in(&timeline.objects.folder)
            .filter(|file| !used.files.contains(file))
            .try_for_each(fs::remove_file)?;
    }
    Ok(())
}

/// For each log, how many of its first checkpoints do not fit. The newest checkpoint stays whatever
/// its size, with room for some of the way back from it.
fn past_share(timeline: &Timeline, logs: &[Vec<Checkpoint>], share: u64) -> Vec<usize> {
    let (mut used, mut cuts) = (Used::new(timeline), Vec::from_iter(logs.iter().map(Vec::len)));
    let last_prompts: Vec<Option<usize>> =
        logs.iter().map(|log| log.iter().rposition(Checkpoint::is_prompt)).collect();
    let newest = |cuts: &[usize]| {
        (0..logs.len())
            .filter(|&log| cuts[log] > 0)
            .max_by_key(|&log| logs[log][cuts[log] - 1].time)
    };
    let mut first_size = None;
    while let Some(log) = newest(&cuts) {
        let at = cuts[log] - 1;
        used.add(&logs[log][at]);
        let first = *first_size.get_or_insert(used.bytes);
        // Cutting to less than the share leaves room, so that the next pass need not cut again.
        let room = match last_prompts[log].is_some_and(|prompt| at >= prompt) {
            true => first + share,
            false => (first + share / 4).max(share / 4 * 3),
        };
        if used.bytes > room {
            break;
        }
        cuts[log] = at;
    }
    // Half of a turn could not be taken back exactly.
    let to_next_turn = |(log, cut): (&Vec<Checkpoint>, usize)| match cut {
        0 => 0,
        _ => cut + log[cut..].iter().position(Checkpoint::is_prompt).unwrap_or_default(),
    };
    logs.iter().zip(cuts).map(to_next_turn).collect()
}

/// How many of a log's first checkpoints are snapshots, or belong to turns that are too old.
fn past_age(log: &[Checkpoint], has_aged: HasAged) -> usize {
    let snapshots = log.iter().take_while(|it| it.is_snapshot_without_tree()).count();
    let is_old = |it: &&Checkpoint| has_aged(it.time.date_naive(), TIMELINE_DAYS);
    let old = snapshots + log[snapshots..].iter().take_while(is_old).count();
    log.get(..=old).and_then(|log| log.iter().rposition(Checkpoint::is_prompt)).unwrap_or(old)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::{CallStart, Observer, Request, Scope, Steps};

    /// A turn whose one call does `effect` to the checkout.
    fn turn(worktree: &Worktree, effect: impl FnOnce(&Path)) {
        let observer =
            Observer { worktree, session: Some("s".into()), agent: None, may_keep: &|_| true };
        let request =
            Request { paths: [(worktree.root.clone(), false)].into(), ..Request::default() };
        let (key, words) = ("key".into(), String::new());
        observer.prompt(String::new(), &request).unwrap();
        let start =
            CallStart { key, words, is_asked: false, is_denied: false, is_background: false };
        observer.start_call(start, &request).unwrap();
        effect(&worktree.root);
        observer.end_call("key", None).unwrap();
    }

    #[test]
    fn bulk_costs_only_its_own_repositorys_oldest_turns_and_no_only_copy() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let store =
            Store::of(&Places::new(home.clone(), home.join(".claude"), home.join(".cache"), &home));
        let checkouts =
            HashMap::from(["small", "bulky"].map(|name| (name.to_owned(), home.join(name))));
        let [small, bulky] = ["small", "bulky"].map(|name| {
            fs::create_dir(&checkouts[name]).unwrap();
            fs::write(checkouts[name].join("notes.md"), "mine").unwrap();
            let worktree = store.timeline(name, &checkouts[name]).worktree(&checkouts[name]);
            turn(&worktree, |root| fs::remove_file(root.join("notes.md")).unwrap());
            worktree
        });
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(1), vec![0; 200_000]);
        for _ in 0..20 {
            random.fill(&mut bytes);
            turn(&bulky, |root| fs::write(root.join("bulk"), &bytes).unwrap());
        }

        assert!(pass(&store, &Ledger::default(), &checkouts, 2_000_000).is_empty());
        assert!((1_000_000..2_000_000).contains(&store.size()), "{}", store.size());
        assert_eq!(small.checkpoints().unwrap().len(), 3);
        let steps = Steps::of(&bulky).unwrap();
        let lost = steps.choose(&Scope::Loss, None, &[]).unwrap().unwrap().changes().remove(0);
        assert_eq!(
            bulky.timeline.objects.read(lost.old.unwrap().content().unwrap()).unwrap(),
            b"mine"
        );
        assert!(steps.choose(&Scope::Turn, None, &[]).unwrap().is_some());
    }

    #[test]
    fn what_a_small_timeline_leaves_goes_to_the_large_ones() {
        assert_eq!(share_of(100, vec![10, 20, 30]), u64::MAX);
        assert_eq!(share_of(100, vec![10, 500]), 90);
        assert_eq!(share_of(100, vec![10, 70, 500]), 45);
    }
}
