//! The `timeline` import. The checkpoints hold raw secrets, so no text leaves them unmasked.

use std::path::{Path, PathBuf};

use hookhost_base::limits::{DIFF_BYTES, READ_BYTES};
use hookhost_base::{disk, path_text};
use hookhost_policy::grants::Grant;
use hookhost_timeline::activity::{Activity, Call, Turn};
use hookhost_timeline::{Commit, Comparison, FileChange, Timeline, in_words, part_of};

use crate::access::may_keep;
use crate::bindings::{milliseconds, moment, timeline as wit};
use crate::state::State;

const NO_TURNS: &str = "call `turns` first";

impl State {
    fn may(&self, needed: Grant, path: &Path) -> bool {
        // A branch or an entry of the index is as visible as its checkout.
        self.files.access.permit(part_of(path).1, needed).is_some()
    }

    fn masked(&mut self, text: &str) -> Result<String, String> {
        let filter = self.hook.rights.through.as_ref();
        let masked = match text.is_empty() || filter.is_some_and(|it| it.builtin().is_some()) {
            true => self.filtered_text(text)?,
            false => {
                self.filtered_text(&self.project().redact(text).ok_or("the sanitizer has failed")?)?
            }
        };
        Ok(self.earlier_values.mask(masked))
    }

    /// What was typed is one of the host's records. It was redacted when it was stored.
    fn words(&mut self, text: &str) -> Result<Option<String>, String> {
        self.hook.rights.records.then(|| self.filtered_text(text)).transpose()
    }

    fn visible<'p>(&self, paths: impl IntoIterator<Item = &'p Path>) -> Vec<String> {
        let visible = paths.into_iter().filter(|path| self.may(Grant::Stat, path));
        visible.map(|path| in_words(path, &|path| path_text::encode(path))).collect()
    }

    fn turn(&mut self, turn: &Turn) -> Result<wit::Turn, String> {
        Ok(wit::Turn {
            id: turn.id.clone(),
            session: turn.session.clone(),
            worktree: path_text::encode(&turn.root),
            time_ms: milliseconds(turn.time),
            prompt: turn.prompt.as_ref().map_or(Ok(None), |prompt| self.words(prompt))?,
            steps: turn.calls.iter().map(|call| self.step(call)).collect::<Result<_, _>>()?,
        })
    }

    fn step(&mut self, call: &Call) -> Result<wit::Step, String> {
        let lasting = call.lasting.iter().filter_map(|words| self.words(words).transpose());
        Ok(wit::Step {
            lasting: lasting.collect::<Result<_, _>>()?,
            id: call.checkpoint.id.clone(),
            agent: call.checkpoint.agent.clone(),
            time_ms: milliseconds(call.checkpoint.time),
            words: self.words(call.checkpoint.words())?,
            files: self.visible(call.files()),
            lost: self.visible(call.lost.iter().map(PathBuf::as_path)),
            is_undone: call.is_undone,
            is_damaged: call.is_damaged,
        })
    }

    fn change(&mut self, file: &FileChange, with_diff: bool) -> Result<wit::Change, String> {
        let path = &file.change.path;
        let compared = self.may(Grant::Read, path).then(|| file.compare()).flatten();
        let lines = compared.as_ref().map(|all| {
            let (added, removed): (Vec<_>, Vec<_>) = all.iter().map(Comparison::counts).unzip();
            let [added, removed] = [added, removed].map(|it| it.iter().sum::<usize>() as u32);
            wit::LineCounts { added, removed }
        });
        Ok(wit::Change {
            path: path_text::encode(path),
            action: match (&file.change.old, &file.change.new) {
                _ if file.moved_from.is_some() => wit::Action::Moved,
                (None, Some(_)) => wit::Action::Added,
                (Some(_), None) => wit::Action::Deleted,
                _ => wit::Action::Changed,
            },
            moved_from: file.moved_from.as_ref().map(path_text::encode),
            lines,
            diff: compared.filter(|_| with_diff).map(|all| self.diff(&all)).transpose()?,
            is_shared: file.is_shared,
        })
    }

    fn diff(&mut self, comparisons: &[Comparison]) -> Result<String, String> {
        let mut diff = String::new();
        for comparison in comparisons {
            diff +=
                &comparison.unified(&self.masked(&comparison.old)?, &self.masked(&comparison.new)?);
            if diff.len() > DIFF_BYTES {
                diff.truncate(diff.floor_char_boundary(DIFF_BYTES));
                break;
            }
        }
        Ok(diff)
    }
}

impl wit::Host for State {
    fn turns(&mut self, since_ms: u64) -> Result<Vec<wit::Turn>, String> {
        let project = self.project();
        let unreadable = |error| format!("cannot read the timeline: {error}");
        let mut worktrees = Timeline::of(&project.places).worktrees().map_err(unreadable)?;
        worktrees.retain(|worktree| self.may(Grant::Stat, &worktree.root));
        if self.terminal.is_some() {
            // A killed session never reports the end of its last call. A read-only store still shows the rest.
            let may_keep = may_keep(&project.keeping_hooks(), &project.places);
            worktrees.iter().for_each(|worktree| drop(worktree.catch_up(&may_keep)));
        }
        let activity = Activity::since(worktrees, moment(since_ms)).map_err(unreadable)?;
        let turns = activity.turns.iter().map(|turn| self.turn(turn)).collect();
        (self.activity, self.earlier_values) = (Some(activity), Default::default());
        turns
    }

    fn changes(
        &mut self,
        steps: Vec<String>,
        with_diffs: bool,
    ) -> Result<Vec<wit::Change>, String> {
        let activity = self.activity.take().ok_or(NO_TURNS)?;
        let files = activity.changes(&steps, |path| self.may(Grant::Stat, path));
        let changes = files.into_iter().map(|file| self.change(&file, with_diffs)).collect();
        self.activity = Some(activity);
        changes
    }

    fn commits(&mut self, step: String) -> Result<Vec<wit::Commit>, String> {
        if !self.hook.rights.repo {
            return Err("the hook lacks `repo = true`".into());
        }
        let commits = self.activity.as_ref().ok_or(NO_TURNS)?.commits(&step);
        let commits = commits.ok_or("no step has that id")?.into_iter();
        let as_wit = |Commit { id, subject, is_dropped, is_shared }| {
            Ok(wit::Commit { id, subject: self.masked(&subject)?, is_dropped, is_shared })
        };
        commits.map(as_wit).collect()
    }

    fn mask_earlier_values(&mut self, files: Vec<String>) -> Result<(), String> {
        let activity = self.activity.as_ref().ok_or(NO_TURNS)?;
        for path in files.iter().map(|file| path_text::decode(file)) {
            // What is masked would tell a guest something about the file.
            let texts = if self.may(Grant::Read, &path) {
                activity.earlier_texts(&path)
            } else {
                Vec::new()
            };
            for earlier in texts {
                let now = disk::read_text(&path, READ_BYTES).unwrap_or_default();
                self.earlier_values.learn(&earlier, &now);
            }
        }
        Ok(())
    }
}
