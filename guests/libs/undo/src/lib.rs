//! Selects the contents of snapshots: before a tool call, the work that the call would destroy; on
//! any other event, all of the project's unsaved work. This guest never denies or asks.

use hookhost_guard_core::{AnalysisMode, Workspace, analyze_call};
use hookhost_loss::{Importance, Kind, Loss, LossKind, Losses, Purpose, Scanner, UnsavedFile};
use hookhost_sdk::{Checker, Effect, Event, Fault, Result, config, repo, snapshots};
use hookhost_shell::{Analysis, Origin};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let workspace = Workspace::of(event);
    if event.tool_name.is_none() {
        keep_everything(&workspace)?;
        return Ok(Vec::new());
    }
    // The guards, not this guest, report a call that cannot be analysed.
    let analysis = analyze_call(&workspace, AnalysisMode::Scripts).unwrap_or_default();
    let losses_of = |part: &Analysis| Losses::of(part, &workspace, Purpose::Snapshot);
    let parts: Vec<Losses> = analysis.with_guesses().map(losses_of).collect();
    let losses = || parts.iter().flat_map(Losses::all);
    losses().try_for_each(keep)?;
    // Skip unknown paths in writes (usually logs) and in scripts (usually temp files).
    let is_unseen = |loss: &Loss| {
        loss.is_unsure
            && loss.step.origin == Origin::Line
            && loss.kind != LossKind::Edits
            && !loss.is_a_write
    };
    if losses().any(is_unseen) || analysis.is_incomplete {
        keep_everything(&workspace)?;
    }
    Ok(Vec::new())
}

fn keep(loss: &Loss) -> Result<()> {
    let is_announced = |work: &UnsavedFile| {
        loss.kind == LossKind::Destroys
            && Purpose::Verdict.includes(loss.step)
            && matches!(work.importance, Importance::Users | Importance::SessionsEdit)
    };
    // A snapshot cannot hold a repository's history, so the guard asks instead.
    let files = loss.files.iter().filter(|work| work.kind != Kind::History);
    let (told, untold): (Vec<&UnsavedFile>, Vec<&UnsavedFile>) =
        files.partition(|work| is_announced(work));
    for (files, announce) in [(told, true), (untold, false)] {
        if !files.is_empty() {
            snapshots::keep(
                &Vec::from_iter(files.iter().map(|work| work.path.to_string())),
                announce,
            )?;
        }
    }
    for dropped in &loss.references {
        snapshots::keep_references(&dropped.folder, &dropped.names, &dropped.surviving)?;
    }
    Ok(())
}

fn keep_everything(workspace: &Workspace) -> Result<()> {
    let project = &workspace.project;
    // A session that starts in the home folder has no project to keep.
    if workspace.holds_home(project) {
        return Ok(());
    }
    let mut scanner = Scanner::new(workspace, Purpose::FullSnapshot);
    scanner.add_paths([project.clone()]);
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
        snapshots::keep(&Vec::from_iter(scanner.take_files()), false)?;
        if !scanner.step() {
            return Ok(());
        }
    }
}

pub struct Checks;

impl Checker for Checks {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        Vec::from_iter(config::parse::<Config>().err())
    }
}
