//! Selects the contents of snapshots: before a tool call, the work that the call would destroy; on
//! any other event, all of the project's unsaved work. This guest never denies or asks.

use hookhost_guard_core::{Sight, Surroundings, analyze_call};
use hookhost_loss::{Kind, Loss, Losses, Manner, Purpose, Survey, Work, Worth};
use hookhost_sdk::{Checker, Effect, Event, Fault, Result, config, repo, snapshots};
use hookhost_shell::{Analysis, Origin};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let surroundings = Surroundings::survey(event);
    if event.tool_name.is_none() {
        keep_everything(&surroundings)?;
        return Ok(Vec::new());
    }
    // The guards, not this guest, report a call that cannot be analysed.
    let analysis = analyze_call(&surroundings, Sight::Scripts).unwrap_or_default();
    let losses_of = |part: &Analysis| Losses::of(part, &surroundings, Purpose::Rescue);
    let parts: Vec<Losses> = analysis.with_guesses().map(losses_of).collect();
    let losses = || parts.iter().flat_map(Losses::all);
    losses().try_for_each(keep)?;
    // Skip unknown paths in writes (usually logs) and in scripts (usually temp files).
    let is_unseen = |loss: &Loss| {
        loss.is_unsure
            && loss.step.origin == Origin::Line
            && loss.manner != Manner::Edits
            && !loss.is_a_write
    };
    if losses().any(is_unseen) || analysis.is_incomplete {
        keep_everything(&surroundings)?;
    }
    Ok(Vec::new())
}

fn keep(loss: &Loss) -> Result<()> {
    let is_told = |work: &Work| {
        loss.manner == Manner::Destroys
            && Purpose::Verdict.takes_in(loss.step)
            && matches!(work.worth, Worth::Users | Worth::SessionsEdit)
    };
    // A snapshot cannot hold a repository's history, so the guard asks instead.
    let files = loss.files.iter().filter(|work| work.kind != Kind::History);
    let (told, untold): (Vec<&Work>, Vec<&Work>) = files.partition(|work| is_told(work));
    for (files, announce) in [(told, true), (untold, false)] {
        if !files.is_empty() {
            snapshots::keep(&Vec::from_iter(files.iter().map(|work| work.path.clone())), announce)?;
        }
    }
    for dropped in &loss.references {
        snapshots::keep_references(&dropped.folder, &dropped.names, &dropped.surviving)?;
    }
    Ok(())
}

fn keep_everything(surroundings: &Surroundings) -> Result<()> {
    let project = &surroundings.project;
    // A session that starts in the home folder has no project to keep.
    if surroundings.holds_home(project) {
        return Ok(());
    }
    let mut survey = Survey::new(surroundings, Purpose::Inventory);
    survey.add_paths([project.clone()]);
    // Without git there are no references, and the files are still worth keeping.
    if let Ok(references) =
        repo::references(project).map(|found| found.into_iter().map(|reference| reference.name))
    {
        let names: Vec<String> = references.collect();
        let head = repo::resolve(project, "HEAD").ok().flatten();
        if !names.is_empty() {
            snapshots::keep_references(project, &names, &Vec::from_iter(head))?;
        }
    }
    // Each batch is submitted immediately, so a timeout in one folder loses only that folder.
    loop {
        snapshots::keep(&Vec::from_iter(survey.take_files()), false)?;
        if !survey.step() {
            return Ok(());
        }
    }
}

pub struct Undo;

impl Checker for Undo {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        Vec::from_iter(config::parse::<Config>().err())
    }
}
