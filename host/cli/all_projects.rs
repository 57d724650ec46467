//! `--all`, for a command whose policy defines the flag.

use std::collections::BTreeMap;
use std::sync::Arc;

use hookhost_base::MemoryOutput;
use hookhost_clients as clients;
use hookhost_policy::{AllProjects, Guest, Hook, Policies};
use hookhost_repo::Places;
use hookhost_store::projects::{self, Project};
use serde_json::{Value, json};

use crate::job::Job;
use crate::output;
use crate::print::println;

const FLAG: &str = "--all";

/// If `--all` was given, returns the job without the flag, and the job's command.
pub fn asked_for(job: &Job, policies: &Policies, places: &Places) -> Option<(Job, Arc<Hook>)> {
    let position = |flag: &str| {
        job.arguments.iter().take_while(|word| *word != "--").position(|word| word == flag)
    };
    let mut arguments = job.arguments.clone();
    arguments.remove(position(FLAG).filter(|_| position("--help").or(position("-h")).is_none())?);
    let job = Job { name: job.name.clone(), arguments };
    // This project's policy may be broken while the other projects' policies are valid.
    let command =
        job.command_in(policies).or_else(|| job.command_in(&Policies::beside(None, places)))?;
    command.all.map(|_| (job, command))
}

pub fn run(job: &Job, command: &Hook, places: &Places) -> anyhow::Result<u8> {
    // In the home folder, only the user's own policy applies.
    let at_home = places.starting_in(&places.home);
    let (known, mut faults) = projects::all(places);
    let status = match command.all {
        Some(AllProjects::Discover) => {
            run_in_each(job, discover(&known, command, &at_home), &mut faults)
        }
        Some(AllProjects::Each) => run_in_each(
            job,
            known.iter().map(|project| project.places(places)).collect(),
            &mut faults,
        ),
        _ => job.run(&at_home, Some(&known), None)?,
    };
    Ok(status.max(output::passed_over(&faults).into()))
}

/// The projects that have state or past sessions, except those whose policy disables the command's
/// guest.
fn discover(known: &[Project], command: &Hook, at_home: &Places) -> Vec<Places> {
    // The transcripts filed under a path belong to the repository that is at that path now.
    let present = known.iter().filter(|project| !project.is_displaced(at_home));
    let starts = clients::ALL.iter().flat_map(|client| client.history.past_folders(at_home));
    let past = starts
        .filter(|start| start.is_absolute())
        .map(|start| projects::places_of(&start, at_home));
    let runs_guest = |places: &Places| {
        let policies = Policies::load(places, None);
        let is_run = |guest: &Arc<Guest>| policies.hooks().any(|hook| hook.runs_guest(&guest.name));
        policies.require_sound().is_err() || command.guest().is_some_and(is_run)
    };
    let is_usual = runs_guest(at_home);
    let all = present.map(|project| project.places(at_home)).chain(past);
    all.filter(|project| !is_usual || runs_guest(project)).collect()
}

fn run_in_each(job: &Job, all: Vec<Places>, faults: &mut Vec<String>) -> u8 {
    let wants_json = job.arguments.windows(2).any(|pair| pair == ["--format", "json"])
        || job.arguments.iter().any(|word| word == "--format=json");
    let key = |places: &Places| (places.main_checkout.clone(), places.digest());
    let mut by_path: BTreeMap<_, _> =
        all.into_iter().map(|places| (key(&places), places)).collect();
    let (mut worst, mut total) = (0, json!({"projects": []}));
    for ((path, _), places) in &mut by_path {
        let printed = MemoryOutput::default();
        if !wants_json {
            println!("{}", output::bold(hookhost_base::text::one_line(&path.to_string_lossy())));
        }
        let ran = projects::settle(places, false).and_then(|()| {
            job.run(places, None, wants_json.then(|| Box::new(printed.clone()) as _))
        });
        match ran {
            // A usage error would repeat for every project.
            Ok(2) => return 2,
            Ok(status) => worst = worst.max(status),
            Err(error) => faults.push(format!("{}: {error:#}", path.display())),
        }
        if let Ok(mut report @ Value::Object(_)) = serde_json::from_slice(&printed.take()) {
            add_up(&mut total, &report);
            report["project"] = path.to_string_lossy().into();
            add_up(&mut total, &json!({"projects": [report]}));
        }
    }
    if wants_json {
        output::json(&total);
    } else if by_path.is_empty() {
        println!("hookhost has seen no project yet.");
    }
    worst
}

/// Sums counts, joins lists, and keeps a flag true only if it is true in every report.
fn add_up(total: &mut Value, report: &Value) {
    for (key, value) in report.as_object().into_iter().flatten() {
        total[key] = match (total[key].take(), value) {
            (Value::Number(a), Value::Number(b)) => {
                (a.as_u64().unwrap_or(0) + b.as_u64().unwrap_or(0)).into()
            }
            (Value::Array(a), Value::Array(b)) => a.into_iter().chain(b.iter().cloned()).collect(),
            (Value::Bool(a), Value::Bool(b)) => (a && *b).into(),
            _ => value.clone(),
        };
    }
}
