//! The ids that `hookhost undo` takes, for shell completion.

use hookhost_repo::Places;
use hookhost_timeline::{Steps, net_changes};

use super::context::UndoContext;
use super::{timelines, words};

/// The ids and titles of the newest turns that changed something, each followed by its calls.
pub fn newest_steps(count: usize, places: &Places) -> anyhow::Result<Vec<(String, String)>> {
    let context = UndoContext::without_migrating(places);
    let worktree = timelines::timeline_here(&context).worktree(&places.project);
    let steps = Steps::of(&worktree)?;
    let has_changes = |at: &usize| steps.step(*at).is_ok_and(|it| !net_changes([&it]).is_empty());
    let newest = steps.turns.iter().rev().flat_map(|turn| {
        let mut ats = turn.steps.iter().rev().copied().filter(has_changes).peekable();
        let whole = ats.peek().map(|_| (turn.id.clone(), turn.at));
        let calls = ats.map(|at| (steps.checkpoints()[at].id.clone(), at));
        whole.into_iter().chain(calls.filter(|(id, _)| *id != turn.id))
    });
    let (ids, ats): (Vec<String>, Vec<usize>) = newest.take(count).unzip();
    Ok(ids.into_iter().zip(words::titles(&steps, &ats, &context)).collect())
}
