//! `--all` on `archive` and `skills`. A report sees every store at once. What changes a store runs
//! in each project in turn, under that project's own policy.

use std::collections::BTreeMap;
use std::sync::Arc;

use hookhost_clients as clients;
use hookhost_policy::Policies;
use hookhost_policy::builtin::ARCHIVER;
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_store::projects;
use serde_json::{Value, json};

use crate::guest_command::{Job, run_in};
use crate::output;
use crate::print::println;

const FLAG: &str = "--all";

pub fn is_asked_for(job: &Job, places: &Places) -> bool {
    let has =
        |flag: &str| job.arguments.iter().take_while(|word| *word != "--").any(|word| word == flag);
    let is_built_in = || {
        Policies::load(places, None).command(&job.name).is_none_or(|command| command.is_from_preset)
    };
    ["archive", "skills"].contains(&job.name.as_str())
        && has(FLAG)
        && !has("--help")
        && !has("-h")
        && is_built_in()
}

pub fn run(job: &Job, places: &Places, sandbox: &Arc<Sandbox>) -> anyhow::Result<u8> {
    let mut arguments = job.arguments.clone();
    arguments.remove(arguments.iter().position(|word| word == FLAG).unwrap_or_default());
    let job = Job { name: job.name.clone(), arguments };
    // Only the user's own policy holds there.
    let at_home = places.starting_in(&places.home);
    let (known, mut faults) = projects::all(places);
    let status = if is_upkeep(&job) {
        let is_import = job.words() == ["archive", "import"];
        // The transcripts that are filed under a path are for the repository that is there now.
        let covered = known.iter().filter(|project| !is_import || !project.is_displaced(places));
        let mut all: Vec<Places> = covered.map(|project| project.places(places)).collect();
        if is_import {
            let starts = clients::ALL.iter().flat_map(|client| client.past_folders(places));
            all.extend(
                starts
                    .filter(|start| start.is_absolute())
                    .map(|start| projects::places_of(&start, places)),
            );
            all.retain(|project| has_archiver(project) || !has_archiver(&at_home));
        }
        run_in_each(&job, all, sandbox, &mut faults)
    } else {
        run_in(&job, &at_home, sandbox, Some(&known), None)?
    };
    Ok(status.max(output::passed_over(&faults).into()))
}

fn is_upkeep(job: &Job) -> bool {
    matches!(
        job.words(),
        [_, "import"] | ["archive", "verify" | "reindex" | "prune" | "resanitize"]
    )
}

fn has_archiver(places: &Places) -> bool {
    let policies = Policies::load(places, None);
    policies.require_sound().is_err() || policies.hooks().any(|hook| hook.runs_guest(ARCHIVER))
}

fn run_in_each(
    job: &Job,
    all: Vec<Places>,
    sandbox: &Arc<Sandbox>,
    faults: &mut Vec<String>,
) -> u8 {
    let wants_json = job.arguments.windows(2).any(|pair| pair == ["--format", "json"])
        || job.arguments.iter().any(|word| word == "--format=json");
    let key = |places: &Places| (places.main_checkout.clone(), places.digest());
    let mut by_path: BTreeMap<_, _> =
        all.into_iter().map(|places| (key(&places), places)).collect();
    let (mut worst, mut total) = (0, json!({"projects": []}));
    for ((path, _), places) in &mut by_path {
        let mut printed = Vec::new();
        if !wants_json {
            println!("{}", output::bold(hookhost_base::text::one_line(&path.to_string_lossy())));
        }
        let ran = projects::settle(places, false, None)
            .and_then(|()| run_in(job, places, sandbox, None, wants_json.then_some(&mut printed)));
        match ran {
            // A usage error would be the same for each.
            Ok(2) => return 2,
            Ok(status) => worst = worst.max(status),
            Err(error) => faults.push(format!("{}: {error:#}", path.display())),
        }
        if let Ok(mut report @ Value::Object(_)) = serde_json::from_slice(&printed) {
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

/// Counts add up, lists join, and a flag holds if it does for each.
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
