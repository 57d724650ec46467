//! Running one case, and comparing what the guest did with what was expected.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use hookhost_base::lock;
use hookhost_dispatch as dispatch;
use hookhost_dispatch::Report;
use hookhost_event::{Kind, Payload};
use hookhost_policy::{Guest, Hook, Policies, Program};
use hookhost_repo::Places;
use hookhost_sandbox::{Facts, Mode, Sandbox, StandIns};
use hookhost_store::logs::Logs;

use super::case::Case;
use super::confine::require_grants_inside;
use super::differences::differences;
use super::placeholders::fill_in_json;
use super::suite::Suite;

/// Returns lines that describe the failure, or no lines if the case passed.
pub fn run_case(case: &Case, suite: &Suite, real: &Places) -> anyhow::Result<Vec<String>> {
    let scratch = tempfile::tempdir()?;
    let folder = (!suite.runs_in_real_project(case)).then(|| scratch.path());
    let places = folder.map_or_else(|| Ok(real.clone()), |folder| real.in_scratch(folder))?;
    for (index, step) in [case].into_iter().chain(&case.then).enumerate() {
        let ran = run_event(step, case, suite, folder, &places);
        let mut faults = ran.with_context(|| format!("in the case `{}`", case.name))?;
        if !faults.is_empty() {
            faults.splice(
                ..0,
                (!case.then.is_empty())
                    .then(|| format!("in event {}, {}:", index + 1, step.event())),
            );
            return Ok(faults);
        }
    }
    Ok(Vec::new())
}

/// `step` is `case` itself, or an event in its `then`. With no `scratch`, it runs in the real project.
fn run_event(
    step: &Case,
    case: &Case,
    suite: &Suite,
    scratch: Option<&Path>,
    places: &Places,
) -> anyhow::Result<Vec<String>> {
    let payload = step.stage(places)?;
    if let Some(scratch) = scratch {
        require_grants_inside(scratch, &suite.hooks, &payload, places)?;
    }
    let mut reports = select(case, suite, &payload, places);
    let (programs, keeps_values) = (step.stand_ins(places)?, scratch.is_some());
    let stand_ins = Arc::new(StandIns { programs, keeps_values, ..StandIns::default() });
    let mut sandbox = Sandbox::new(places, Policies::default(), Logs::kept());
    (sandbox.env, sandbox.mode) =
        (Some(case.env.clone().into_iter().collect()), Mode::Test(Arc::clone(&stand_ins)));
    let facts = Facts::new(&Arc::new(sandbox), hookhost_clients::DEFAULT, payload);
    dispatch::run_hooks(&mut reports, &facts, Arc::default());

    let mut faults = differences(step, &reports, &lock(&stand_ins.runs), places)?;
    // A case about one rule need not stand in for the programs of the others.
    if step.rule.is_none() {
        faults.append(&mut lock(&stand_ins.faults));
    }
    faults.extend(reports.iter().filter_map(|report| {
        Some(format!("the guest failed: {}", report.handled.failure.as_ref()?))
    }));
    if !faults.is_empty() {
        faults.extend(clues(&reports));
        faults.extend(facts.sandbox.logs.take().into_iter().map(|entry| format!("log: {entry}")));
    }
    Ok(faults)
}

/// An empty report for each hook that the payload reaches, with the case's config on its guest.
fn select(case: &Case, suite: &Suite, payload: &Payload, places: &Places) -> Vec<Report> {
    let mut guest = Guest::clone(&suite.guest);
    guest.config.extend(
        case.config.iter().flatten().map(|(key, value)| (key.clone(), fill_in_json(value, places))),
    );
    let guest = Arc::new(guest);
    let unbound = || Hook {
        on: vec![payload.event.clone()],
        may: Kind::ALL.into(),
        ..Hook::bare(&guest, &places.project)
    };
    let hooks = suite
        .hooks
        .iter()
        .map(|hook| Hook { program: Program::Guest(Arc::clone(&guest)), ..Hook::clone(hook) });
    let hooks = hooks.chain(suite.hooks.is_empty().then(unbound));
    let selected =
        hooks.filter(|hook| hook.runs_on(&payload.event) && payload.is_selected_by(&hook.matcher));
    selected.map(|hook| Report::new(&Arc::new(hook))).collect()
}

/// Details that may explain why a case failed.
fn clues(reports: &[Report]) -> Vec<String> {
    if reports.is_empty() {
        return vec!["no hook of the guest matches this event".into()];
    }
    let mut lines = Vec::new();
    for report in reports {
        lines.extend(
            report.dropped.iter().map(|d| format!("dropped `{}`, as {}", d.effect.kind, d.why)),
        );
        lines
            .extend(report.handled.printed.lines().take(20).map(|line| format!("printed: {line}")));
    }
    lines
}
