//! Running one case, and comparing what the guest did with what was expected.

use std::sync::Arc;

use anyhow::Context;
use hookhost_dispatch as dispatch;
use hookhost_dispatch::Report;
use hookhost_event::{Kind, Payload};
use hookhost_policy::{Guest, Hook, Policies, Program};
use hookhost_repo::Places;
use hookhost_sandbox::{Facts, Sandbox};
use hookhost_store::logs::Logs;

use super::case::{Case, fill_in_json};
use super::confine::require_grants_inside;
use super::suite::Suite;

/// Returns lines that describe the failure, or no lines if the case passed.
pub fn run_case(case: &Case, suite: &Suite, real: &Places) -> anyhow::Result<Vec<String>> {
    let in_real_project = suite.runs_in_real_project(case);
    let scratch = tempfile::tempdir()?;
    let places = if in_real_project { real.clone() } else { real.in_scratch(scratch.path())? };
    let in_case = || format!("in the case `{}`", case.name);
    let payload = case.stage(&places).with_context(in_case)?;
    if !in_real_project {
        require_grants_inside(scratch.path(), &suite.hooks, &payload, &places)
            .with_context(in_case)?;
    }

    let mut reports = select(case, suite, &payload, &places);
    let mut sandbox = Sandbox::new(&places, Policies::default(), Logs::kept());
    sandbox.env = Some(case.env.clone().into_iter().collect());
    let facts = Facts::new(&Arc::new(sandbox), hookhost_clients::DEFAULT, payload);
    dispatch::run_hooks(&mut reports, &facts);

    let mut faults = differences(case, &reports, &places);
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
        on: vec![case.event().into()],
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

fn differences(case: &Case, reports: &[Report], places: &Places) -> Vec<String> {
    let effects = reports.iter().flat_map(|report| &report.handled.effects);
    let effects: Vec<_> =
        effects.filter(|effect| case.rule.is_none() || effect.rule == case.rule).collect();
    let mut lines = Vec::new();
    for index in 0..effects.len().max(case.expect.len()) {
        let (expected, actual) = (case.expect.get(index), effects.get(index));
        if expected.zip(actual).is_some_and(|(expected, got)| expected.is_met_by(got, places)) {
            continue;
        }
        let expected = expected.map_or("no effect".into(), |e| e.in_words());
        let actual = actual.map_or("no effect".into(), ToString::to_string);
        lines.extend([format!("- expected: {expected}"), format!("+ got:      {actual}")]);
    }
    lines
}
