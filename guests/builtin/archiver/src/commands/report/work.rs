//! What a session did to the files: as the timeline saw it, or else as its transcript tells it.

use std::collections::BTreeMap;

use hookhost_sdk::timeline::{self, Action, Change, Step};
use hookhost_sdk::{Result, time};

use super::secret_files::is_for_secrets;
use super::session::{Commit, File, Loss, Missing, Session, Turn};
use crate::commands::conversation::{self, Kind};
use crate::commands::edits::Edit;

pub fn add(session: &mut Session, turns: &[timeline::Turn], wants_diffs: bool) -> Result<()> {
    let steps = || turns.iter().flat_map(|turn| &turn.steps);
    let mut counts = BTreeMap::<&String, usize>::new();
    for turn in turns {
        // A subagent can have a worktree of its own.
        let own = turn.steps.iter().filter(|step| step.agent.is_none()).count();
        *counts.entry(&turn.worktree).or_default() += 2 * own + usize::from(turn.prompt.is_some());
    }
    session.worktree = counts.into_iter().max_by_key(|(_, count)| *count).map(|(it, _)| it.clone());
    session.files = files_of(steps(), false)?;
    session.missing.extend(steps().any(|step| step.is_damaged).then_some(Missing::PartOfTimeline));
    for step in steps() {
        if !step.lost.is_empty() {
            session.losses.push(Loss {
                id: step.id.clone(),
                call: step.words.clone().unwrap_or_default(),
                files: step.lost.clone(),
                answer: command(&format!("undo {}", step.id), session),
            });
        }
        session.lasting.extend(step.lasting.iter().cloned());
        session.undone_calls += usize::from(step.is_undone);
        let commits = if step.is_undone { Vec::new() } else { timeline::commits(&step.id)? };
        for timeline::Commit { id, subject, is_dropped, is_shared } in commits {
            session.commits.push(Commit { id, subject, is_dropped, is_shared });
        }
    }
    if wants_diffs {
        session.turns = turns_with_diffs(turns)?;
    }
    Ok(())
}

/// Joins the parts that a turn has, one in each worktree where it worked.
fn turns_with_diffs(parts: &[timeline::Turn]) -> Result<Vec<Turn>> {
    let mut by_id = BTreeMap::<&String, Vec<&timeline::Turn>>::new();
    parts.iter().for_each(|part| by_id.entry(&part.id).or_default().push(part));
    let mut turns = Vec::new();
    for first in parts {
        let Some(own) = by_id.remove(&first.id) else { continue };
        let steps = || own.iter().flat_map(|part| &part.steps);
        turns.push(Turn {
            id: Some(first.id.clone()),
            time: time::format(time::from_ms(first.time_ms)),
            prompt: own.iter().find_map(|part| part.prompt.clone()),
            files: files_of(steps(), true)?,
            is_undone: steps().next().is_some() && steps().all(|step| step.is_undone),
        });
    }
    Ok(turns)
}

/// One of hookhost's commands, as it is typed from anywhere under `--all`.
pub fn command(arguments: &str, session: &Session) -> String {
    let folder = session.project.as_ref().and_then(|path| shlex::try_quote(path).ok());
    let way_there = folder.map(|folder| format!("cd {folder} && ")).unwrap_or_default();
    format!("{way_there}hookhost {arguments}")
}

fn files_of<'a>(steps: impl Iterator<Item = &'a Step>, with_diffs: bool) -> Result<Vec<File>> {
    let ids = Vec::from_iter(steps.map(|step| step.id.clone()));
    let file = |Change { path, action, moved_from, lines, diff, is_shared }| File {
        action: match action {
            Action::Added => "added",
            Action::Deleted => "deleted",
            Action::Changed => "changed",
            Action::Moved => "moved",
        },
        moved_from,
        lines_added: lines.map(|lines| lines.added),
        lines_removed: lines.map(|lines| lines.removed),
        is_shared,
        diff: diff.filter(|_| !is_for_secrets(&path)),
        path,
    };
    Ok(timeline::changes(&ids, with_diffs)?.into_iter().map(file).collect())
}

/// The prompts from a time on, each with the edits that the transcript shows.
pub fn turns_in_archive(path: &str, since: &str) -> Vec<Turn> {
    let mut turns = Vec::<Turn>::new();
    let is_recent =
        |said: &conversation::Turn| said.timestamp.as_deref().is_none_or(|it| it >= since);
    for said in conversation::read(path).into_iter().filter(is_recent) {
        let is_a_prompt = said.kind == Kind::Prompt;
        if is_a_prompt || (turns.is_empty() && !said.edits.is_empty()) {
            let (time, prompt) =
                (said.timestamp.unwrap_or_default(), is_a_prompt.then_some(said.text));
            turns.push(Turn { time, prompt, ..Turn::default() });
        }
        if let Some(turn) = turns.last_mut().filter(|_| !said.failed) {
            turn.files.extend(said.edits.into_iter().map(edited));
        }
    }
    turns
}

fn edited(edit: Edit) -> File {
    let (added, removed) = edit.counts();
    File {
        action: "edited",
        lines_added: Some(added as u32),
        lines_removed: Some(removed as u32),
        moved_from: None,
        is_shared: false,
        diff: Some(edit.diff).filter(|_| !is_for_secrets(&edit.path)),
        path: edit.path,
    }
}
