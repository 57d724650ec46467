//! Finds the timeline that is meant: this repository's, an earlier one's at this path, or that of a
//! deleted project.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::ensure;
use hookhost_base::text::commas;
use hookhost_store::projects;
use hookhost_timeline::{Scope, Steps, Timeline, Worktree};

use super::context::UndoContext;
use crate::output;
use crate::print::println;

const SHORTEST_ID: usize = 4;

/// A full disk must not keep the user from reading the timeline.
pub fn catch_up(worktree: &Worktree, context: &UndoContext) {
    if let Err(error) = worktree.catch_up(&*context.may_keep) {
        output::warn(format!("what the unfinished calls have changed is not known: {error}"));
    }
}

/// A folder that was made anew after its project was deleted has the deleted project's timeline.
pub fn timeline_here(context: &UndoContext) -> Timeline {
    let places = context.places;
    let was_deleted = |timeline: &Timeline| timeline.worktree(&places.project).may_be_deleted();
    let earlier = places.repository.is_none().then(|| earlier_timelines(context).find(was_deleted));
    earlier.flatten().unwrap_or_else(|| Timeline::of(places))
}

/// Names the last loss of each earlier repository at this path, and of each deleted project beneath
/// it, since only an id reaches those.
pub fn mention_earlier(context: &UndoContext) {
    let here = &context.places.project;
    let deleted = deleted_timelines(context)
        .filter(|it| it.main_checkout.starts_with(here) && it.main_checkout != *here);
    for timeline in earlier_timelines(context).chain(deleted) {
        let worktree = timeline.worktree(&timeline.main_checkout);
        if !worktree.root.exists() {
            catch_up(&worktree, context);
        }
        let Ok(steps) = Steps::of(&worktree) else { continue };
        let newest = |scope| steps.choose(&scope, None, &[]).ok().flatten()?.steps.pop();
        if let Some(at) = newest(Scope::Loss).or_else(|| newest(Scope::Turn)) {
            let (place, id) = (context.places.show(&worktree.root), &steps.checkpoints()[at].id);
            println!(
                "An earlier checkout at {place} has gone or moved. `hookhost undo {id}` brings back what was there before its last call."
            );
        }
    }
}

fn earlier_timelines<'a>(
    UndoContext { places, .. }: &'a UndoContext,
) -> impl Iterator<Item = Timeline> + 'a {
    let here = projects::others_at_same_path(places)
        .into_iter()
        .filter(|one| one.path == places.main_checkout);
    here.map(|project| Timeline::of(&project.without_checkout(places)))
}

/// The timelines of the projects whose folders a call has deleted.
fn deleted_timelines<'a>(
    UndoContext { places, .. }: &'a UndoContext,
) -> impl Iterator<Item = Timeline> + 'a {
    let gone = projects::all(places).0.into_iter().filter(|project| !project.path.exists());
    let timelines = gone.map(|project| Timeline::of(&project.without_checkout(places)));
    timelines.filter(|timeline| timeline.worktree(&timeline.main_checkout).may_be_deleted())
}

/// The worktree that has a turn or a call with this id, the whole id, and whether it is an earlier
/// repository's.
pub fn with_id(
    start: &str,
    may_be_a_path: bool,
    context: &UndoContext,
) -> anyhow::Result<Option<(Worktree, String, bool)>> {
    if start.len() < SHORTEST_ID || !start.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(None);
    }
    // A file name such as `cafe` can look like the start of an id, and then the file wins.
    let is_meant = |id: &str| {
        id == start || (id.starts_with(start) && !(may_be_a_path && Path::new(start).exists()))
    };
    let timelines = [timeline_here(context)]
        .into_iter()
        .chain(earlier_timelines(context))
        .chain(deleted_timelines(context));
    for (index, timeline) in timelines.enumerate() {
        let mut matching = Vec::new();
        for worktree in timeline.worktrees()? {
            let steps = Steps::of(&worktree)?;
            for turn in &steps.turns {
                let ids =
                    turn.steps.iter().map(|at| &steps.checkpoints()[*at].id).chain([&turn.id]);
                let rank = (!turn.steps.is_empty(), worktree.root == context.places.project);
                matching.extend(
                    ids.filter(|id| is_meant(id)).map(|id| (rank, worktree.clone(), id.clone())),
                );
            }
        }
        let ids: BTreeSet<&String> = matching.iter().map(|(.., id)| id).collect();
        ensure!(ids.len() < 2, "`{start}` could be any of {}", commas(ids));
        // A turn can have steps in several worktrees.
        if let Some((_, worktree, id)) = matching.into_iter().max_by_key(|(rank, ..)| *rank) {
            return Ok(Some((worktree, id, index > 0)));
        }
    }
    Ok(None)
}
