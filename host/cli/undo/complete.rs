//! Shell completion for the ids of turns and calls.

use std::ffi::OsStr;

use clap_complete::engine::ValueCompleter;
use clap_complete::{CompletionCandidate, PathCompleter};
use hookhost_repo::Places;
use hookhost_timeline::Steps;

use super::setting::Setting;
use super::{timelines, words};
use crate::completions::{MOST_OFFERED, candidate};

pub fn id_or_path(typed: &OsStr) -> Vec<CompletionCandidate> {
    let fits = |id: &CompletionCandidate| {
        id.get_value().as_encoded_bytes().starts_with(typed.as_encoded_bytes())
    };
    ids().into_iter().filter(fits).chain(PathCompleter::any().complete(typed)).collect()
}

/// The newest turns that changed something, each followed by its calls. An error offers none.
pub fn ids() -> Vec<CompletionCandidate> {
    newest_ids(&Places::find(None)).unwrap_or_default()
}

fn newest_ids(places: &Places) -> anyhow::Result<Vec<CompletionCandidate>> {
    let setting = Setting::of(places)?;
    let worktree = timelines::timeline_here(&setting).worktree(&places.project);
    let steps = Steps::of(&worktree)?;
    let (mut ids, mut ats) = (Vec::new(), Vec::new());
    for turn in steps.turns.iter().rev().filter(|turn| !turn.steps.is_empty()).take(MOST_OFFERED) {
        let calls = turn.steps.iter().rev().map(|at| (&steps.checkpoints()[*at].id, *at));
        let calls = calls.filter(|(id, _)| **id != turn.id).take(MOST_OFFERED);
        for (id, at) in [(&turn.id, turn.at)].into_iter().chain(calls) {
            ids.push(id);
            ats.push(at);
        }
    }
    let titles = words::titles(&steps, &ats, &setting);
    Ok(ids.into_iter().zip(titles).map(|(id, title)| candidate(id, &title)).collect())
}
