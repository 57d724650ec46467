//! Takes checkpoints of one worktree, while it holds the worktree's lock.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use hookhost_base::{Deadline, disk, path_text, platform};
use hookhost_repo::{ask_in, references};

use crate::authors::Authors;
use crate::checkpoint::{Call, Checkpoint, Event, Outcome, Taken};
use crate::history::{History, Observed};
use crate::id::Id;
use crate::ledger;
use crate::losses::{Inquiry, Loss};
use crate::part::{self, Part, part_of};
use crate::scan::{Limits, Scan};
use crate::store::Worktree;
use crate::tree::{Entry, Why, is_same};
use crate::trees::{Change, Moment, Trees};

/// How many of a call's remote branches git is asked about.
const MOST_PUSHES: usize = 8;

pub struct Recorder<'a> {
    pub worktree: &'a Worktree,
    limits: Limits<'a>,
    /// The log's recent checkpoints.
    pub history: History<'a>,
    /// The checkout as it has been seen since the last checkpoint.
    pub tree: Option<Id>,
    slow_scans: u8,
    last_listing: Option<Id>,
    _locks: [File; 2],
}

impl<'a> Recorder<'a> {
    pub fn open(worktree: &'a Worktree, limits: Limits<'a>) -> io::Result<Self> {
        let _locks = worktree.lock(&Deadline::after(2 * limits.time))?;
        let recent = worktree.recent()?;
        let (tree, slow_scans, last_listing) = recent
            .last()
            .map(|last| (last.tree, last.slow_scans, last.last_listing))
            .unwrap_or_default();
        let history = History::new(worktree, recent);
        let mut recorder =
            Self { worktree, limits, history, tree, slow_scans, last_listing, _locks };
        // All that a killed undo changed must be found now, or it would pass for a call's doing.
        let last = recorder.history.checkpoints.last();
        if tree.is_some() && last.is_some_and(|last| matches!(last.event, Event::Undo(_))) {
            recorder.look_at_all()?;
        }
        Ok(recorder)
    }

    pub fn is_slow(&self) -> bool {
        self.history.checkpoints.last().is_some_and(Checkpoint::is_slow)
    }

    /// Whether the whole checkout must be looked at when this call ends. In a slow checkout, a call
    /// that lasts until its turn ends can wait for the scan that is made then.
    pub fn needs_a_scan(&self, call: &Call) -> bool {
        call.is_whole && !(call.is_background && self.is_slow())
    }

    pub fn look_at_all(&mut self) -> io::Result<()> {
        let (tree, is_slow) = self.scan().checkout(self.tree)?;
        self.slow_scans = if is_slow { self.slow_scans.saturating_add(1) } else { 0 };
        self.tree = Some(tree);
        Ok(())
    }

    /// Brings these paths up to date in the checkout's tree.
    pub fn look_at<'p>(&mut self, paths: impl Iterator<Item = &'p Path>) -> io::Result<()> {
        let families: Vec<PathBuf> = paths.flat_map(with_family).collect();
        let paths: Vec<&Path> = families.iter().map(PathBuf::as_path).collect();
        self.tree = self.tree.map(|tree| self.scan().part(tree, &paths)).transpose()?;
        Ok(())
    }

    /// The outermost of these paths that the checkout's tree does not cover.
    pub fn uncovered<'p>(&self, paths: impl IntoIterator<Item = &'p Path>) -> Vec<PathBuf> {
        let (root, moment) = (&self.worktree.root, Moment { checkout: self.tree, outside: None });
        let is_skipped = |path: &Path| {
            matches!(self.history.trees.get(moment, path), Some(Entry::Skipped { .. }))
        };
        let is_covered = |path: &Path| {
            self.tree.is_some() && path.starts_with(root) && !path.ancestors().any(is_skipped)
        };
        // A repository is looked at together with its checkout.
        let paths = paths.into_iter().map(|path| part_of(path).1);
        let paths = paths.filter(|path| !is_covered(path) && !root.starts_with(path));
        let all: BTreeSet<PathBuf> = paths.flat_map(with_family).collect();
        all.iter()
            .filter(|path| !path.ancestors().skip(1).any(|it| all.contains(it)))
            .cloned()
            .collect()
    }

    /// Saves paths that the checkout's tree does not cover.
    pub fn list(&mut self, paths: &[PathBuf], earlier: Option<Id>) -> io::Result<Option<Id>> {
        if paths.is_empty() {
            return Ok(None);
        }
        self.last_listing = Some(self.scan().listing(earlier.or(self.last_listing), paths)?);
        Ok(self.last_listing)
    }

    /// Writes a checkpoint of what has been seen. Returns the losses of the calls that it ends, and
    /// with `settles_all`, of those that are still running.
    pub fn append(&mut self, checkpoint: Checkpoint, settles_all: bool) -> io::Result<Vec<Loss>> {
        let mut checkpoints = std::mem::take(&mut self.history.checkpoints);
        checkpoints.push(Checkpoint { tree: self.tree, slow_scans: self.slow_scans, ..checkpoint });
        let at = checkpoints.len() - 1;
        self.history = History::new(self.worktree, checkpoints);

        let mut losses = Vec::new();
        for index in 0..self.history.spans.len() {
            let span = &self.history.spans[index];
            if span.end == at
                && span.start < at
                && (!span.is_open || span.reported_end == Some(at) || settles_all)
            {
                // A damaged tree costs the call its outcome, and must not cost later checkpoints.
                match self.settle(index) {
                    Err(error) if error.kind() == io::ErrorKind::InvalidData => {}
                    settled => losses.extend(settled?),
                }
            }
        }
        let window = self.history.window();
        let checkpoint = &mut self.history.checkpoints[at];
        (checkpoint.window, checkpoint.last_listing) = (window, self.last_listing);
        self.worktree.log().append_json(checkpoint)?;
        ledger::note_growth(
            &self.worktree.timeline.store,
            self.history.trees.objects.take_growth(),
        );
        Ok(losses)
    }

    /// Works out what a call has done so far, and adds that to the last checkpoint.
    fn settle(&mut self, span: usize) -> io::Result<Option<Loss>> {
        let (start, call) = self.history.start_of(span);
        let (id, session, before) = (start.id.clone(), start.session.clone(), call.outside);
        let mut listed: Vec<PathBuf> = call
            .listed
            .iter()
            .map(|path| self.worktree.absolute(&path_text::decode(path)))
            .collect();
        if let Some(known) = call.worktrees.as_ref().filter(|_| self.tree.is_some()) {
            // A worktree with a log of its own is one that a client has made for a session.
            let is_new = |root: &PathBuf| {
                !known.contains(&path_text::encode(self.worktree.relative(root)))
                    && !listed.iter().any(|path| root.starts_with(path))
                    && !self.worktree.timeline.worktree(root).folder.exists()
            };
            let new = Vec::from_iter(self.worktree.linked().into_iter().filter(is_new));
            listed.extend(new);
        }
        let told = self.history.taken_by(span)?;
        let outside = self.list(&listed, before)?;
        self.history.spans[span].outcome =
            Some(Outcome { call: id.clone(), outside, taken: None, pushed: Vec::new() });

        let (history, timeline) = (&self.history, &self.worktree.timeline);
        let changes = net(history.changes_of(span)?);
        if changes.is_empty() {
            return Ok(None);
        }
        let mut authors =
            session.as_ref().map(|it| Authors::read(timeline, it)).unwrap_or_default();
        let (trees, settled) = (&history.trees, &history.spans[span]);
        let taken = Inquiry { trees, authors: &authors, span: settled, changes: &changes }.taken();
        // Past a call's reported end, a change may be the user's, and so must not become expendable.
        let has_just_ended = settled.reported_end == Some(settled.end);
        if let Some(session) = session.filter(|_| has_just_ended && authors.learn(&changes, trees))
        {
            authors.write(timeline, &session)?;
        }

        let told: HashSet<&Path> =
            told.iter().filter(|it| it.is_lost).map(|it| &*it.path).collect();
        let is_news = |it: &&Taken| it.is_lost && !told.contains(&*it.path);
        let news: HashSet<&Path> = taken.iter().filter(is_news).map(|it| &*it.path).collect();
        let lost: Vec<&Observed> =
            changes.iter().filter(|seen| news.contains(&*seen.change.path)).collect();
        // These copies are now the only ones. A failure to flush them must not hide the loss.
        let _ = self.flush(lost.iter().map(|seen| (seen.before, &*seen.change.path)));
        let lost: Vec<Change> = lost.into_iter().map(|seen| seen.change.clone()).collect();

        let stored = |it: &Taken| Taken { path: self.worktree.relative(&it.path).into(), ..*it };
        let list: Vec<Taken> = taken.iter().map(stored).collect();
        let taken = (!list.is_empty()).then(|| trees.objects.put_value(&list)).transpose()?;
        let outcome =
            Outcome { call: id.clone(), outside, taken, pushed: pushed_to(&changes, trees) };
        self.history.spans[span].outcome = Some(outcome.clone());
        self.history
            .checkpoints
            .last_mut()
            .into_iter()
            .for_each(|last| last.outcomes.push(outcome.clone()));
        Ok((!lost.is_empty()).then_some(Loss { id, changes: lost }))
    }

    /// Checks the copies of these files, makes those that are missing or damaged, and waits for the
    /// disk. Returns the files that have no copy.
    pub fn secure<'p>(
        &self,
        moment: Moment,
        files: impl IntoIterator<Item = &'p Path>,
    ) -> io::Result<Vec<(&'p Path, Why)>> {
        let (trees, mut saved, mut unsaved) = (&self.history.trees, Vec::new(), Vec::new());
        for path in files {
            let copy_again = |id: Id, size| {
                let copied = disk::open_regular(path)
                    .and_then(|(file, _)| trees.objects.put_stream(file, size));
                copied.map(|copy| copy == id)
            };
            match trees.get(moment, path) {
                Some(Entry::File { id, size, .. })
                    if !trees.objects.is_sound(id) && !copy_again(id, size)? =>
                {
                    unsaved.push((path, Why::Changing));
                }
                Some(Entry::Unsaved { why, .. } | Entry::Skipped { why, .. }) => {
                    unsaved.push((path, why))
                }
                Some(Entry::Folder { tree, .. }) => {
                    match trees.shortfalls(None, Some(tree))?.first() {
                        Some((_, why)) => unsaved.push((path, *why)),
                        None => saved.push((moment, path)),
                    }
                }
                Some(_) => saved.push((moment, path)),
                None if platform::Stat::of(path)
                    .is_ok_and(|it| it.kind != platform::FileKind::Special) =>
                {
                    unsaved.push((path, Why::NotGranted));
                }
                None => {}
            }
        }
        self.flush(saved).map(|()| unsaved)
    }

    /// Waits until the disk has the log, these files' copies, and the trees that lead to them.
    pub fn flush<'p>(&self, files: impl IntoIterator<Item = (Moment, &'p Path)>) -> io::Result<()> {
        let (trees, mut ids) = (&self.history.trees, BTreeSet::new());
        for (moment, path) in files {
            let entry = trees.trace(moment, path, &mut |tree| _ = ids.insert(tree));
            ids.extend(entry.and_then(|entry| entry.content()));
        }
        if ids.is_empty() {
            return Ok(());
        }
        let files = ids.into_iter().flat_map(|id| trees.objects.files_of(id));
        let files: Vec<PathBuf> =
            files.chain([self.worktree.log().path]).filter(|file| file.exists()).collect();
        platform::flush(&files, &trees.objects.folder)
    }

    /// What has come to lack a copy since `earlier`, and will go on lacking one.
    pub fn newly_unsaved(&self, earlier: Option<Id>) -> Vec<(PathBuf, Why)> {
        let changes = self.history.trees.shortfalls(earlier, self.tree).unwrap_or_default();
        changes
            .into_iter()
            .filter(|(_, why)| !matches!(why, Why::Changing | Why::Incomplete))
            .collect()
    }

    fn scan(&self) -> Scan<'_> {
        let is_in_call = self.history.spans.iter().any(|span| span.is_open);
        Scan::new(&self.history.trees, self.worktree.closed(), self.limits, is_in_call)
    }
}

/// The remote branches that a push has moved. A fetch moves them too, so git's log must confirm it.
fn pushed_to(changes: &[Observed], trees: &Trees) -> Vec<String> {
    let moved = changes.iter().filter_map(|seen| match part_of(&seen.change.path) {
        (Part::RemoteBranch(name), root) => {
            let local = name.splitn(4, '/').last().map(|branch| format!("refs/heads/{branch}"))?;
            let tips =
                [trees.reference(seen.after, root, &local), trees.head_commit(seen.after, root)];
            tips.contains(&Some(seen.change.new.as_ref()?.text()?.into())).then_some((name, root))
        }
        _ => None,
    });
    let is_pushed = |(name, root): &(String, &Path)| {
        ask_in(root, |git| references::was_pushed(git, name)).unwrap_or_default()
    };
    moved
        .take(MOST_PUSHES)
        .filter(is_pushed)
        .map(|(name, _)| name.replacen("refs/remotes/", "", 1))
        .collect()
}

/// A file with the side files that it would have as a database.
fn with_family(path: &Path) -> Vec<PathBuf> {
    match part_of(path).0 == Part::File && !path.is_dir() {
        true => part::family_paths(path),
        false => vec![path.into()],
    }
}

/// One change for each path, from its first state to its last.
pub fn net(changes: impl IntoIterator<Item = Observed>) -> Vec<Observed> {
    let mut by_path = BTreeMap::<PathBuf, Observed>::new();
    for seen in changes {
        match by_path.get_mut(&seen.change.path) {
            Some(first) => {
                (first.change.new, first.after) = (seen.change.new, seen.after);
                first.is_shared |= seen.is_shared;
            }
            None => drop(by_path.insert(seen.change.path.clone(), seen)),
        }
    }
    by_path
        .into_values()
        .filter(|it| !is_same(it.change.old.as_ref(), it.change.new.as_ref()))
        .collect()
}
