//! Turns an event's facts into a verdict. The host itself writes nothing in this step.

use std::sync::Arc;
use std::time::Instant;

use hookhost_event::catalog::{PERMISSION_REQUEST, PRE_TOOL_USE};
use hookhost_event::{Event, Kind, Payload};
use hookhost_policy::Hook;
use hookhost_policy::registration::time_budget;
use hookhost_sandbox::{Facts, Run, Shared};

use crate::merge::{self, Verdict};
use crate::report::{Report, Skip, effects_of};
use crate::select::{self, LastCheck};
use crate::{admit, unregistering};

/// The verdict that an event would get. Hooks that run programs or write are listed, and not run.
pub fn explain(facts: &Arc<Facts>) -> Verdict {
    let verdict = judge(facts, Arc::default(), unless_it_acts);
    verdict.log_problems();
    verdict
}

/// As [`explain`], without the hooks that have no say in whether a call is stopped.
pub fn replay(facts: &Arc<Facts>, shared: Arc<Shared>) -> Verdict {
    judge(facts, shared, |hook, facts| {
        let has_a_say = |kind: &Kind| kind.objects() || kind.changes_the_payload();
        let is_bystander =
            !hook.may.is_empty() && !hook.may.iter().any(has_a_say) && hook.on_error.is_none();
        is_bystander.then_some(Skip::Bystander).or_else(|| unless_it_acts(hook, facts))
    })
}

fn unless_it_acts(hook: &Hook, _: &Facts) -> Option<Skip> {
    // A built-in guest with rules leaves its writing to its programs, which a dry run refuses.
    let builtin = hook.guest().and_then(|guest| guest.builtin());
    let has_rules = builtin.is_some_and(|builtin| !builtin.rules_need.is_empty());
    ((hook.runs_programs() || hook.rights.writes()) && !has_rules).then_some(Skip::NotTried)
}

pub fn judge(facts: &Arc<Facts>, shared: Arc<Shared>, last_check: LastCheck) -> Verdict {
    let mut reports = select::select(facts, last_check);
    let run = run_hooks(&mut reports, facts, shared);
    if facts.payload.event == PERMISSION_REQUEST {
        judge_rewrite(&mut reports, facts, last_check);
    }
    let question = unregistering::question(&run);
    merge::merge(reports, question, run)
}

/// Runs the hooks that are not skipped. Hooks that may change the payload run first, one at a time,
/// so that the other hooks judge the final payload.
pub fn run_hooks(reports: &mut [Report], facts: &Arc<Facts>, shared: Arc<Shared>) -> Arc<Run> {
    let mut payload = facts.payload.clone();
    let event = Event::named(&payload.event);
    let may_change = |hook: &Hook| {
        hook.may.iter().any(|kind| kind.changes_the_payload() && event.carries(*kind))
            || (hook.masks_output() && facts.payload.is_call_end())
    };
    // A guard's verdict depends on what a bystander would have had saved.
    let counted =
        reports.iter().filter(|report| matches!(report.skipped, None | Some(Skip::Bystander)));
    let run = Run::new(facts, shared, counted.map(|report| &report.hook));
    let running = reports.iter_mut().filter(|report| report.skipped.is_none());
    let (mut changers, mut others): (Vec<_>, Vec<_>) = running.partition(|r| may_change(&r.hook));
    // No other hook gets a secret from the output, wherever the policies have put it.
    changers.sort_by_key(|report| !report.hook.masks_output());

    let give_up =
        Instant::now() + time_budget(changers.iter().chain(&others).map(|report| &report.hook));
    let run_together = |reports: &mut [&mut Report], payload: &Payload| {
        let hooks: Vec<_> = reports.iter().map(|report| &report.hook).collect();
        let results = run.hooks(&hooks, payload, give_up);
        for (report, handled) in reports.iter_mut().zip(results) {
            report.handled = handled;
            admit::admit(report, payload, facts.client);
        }
    };
    for index in 0..changers.len() {
        run_together(&mut changers[index..=index], &payload);
        let (earlier, rest) = changers.split_at_mut(index);
        for effect in rest[0].handled.effects.iter().chain(&rest[0].masked_for_hooks) {
            payload = match (effect.kind, serde_json::from_str(&effect.text)) {
                (Kind::Rewrite, Ok(input)) => {
                    for report in earlier.iter_mut() {
                        admit::withdraw_approval(report, "a later hook rewrote the input");
                    }
                    payload.with_tool_input(&input)
                }
                (Kind::Replace, Ok(output)) => payload.with_tool_output(&output),
                _ => payload,
            };
        }
    }
    run_together(&mut others, &payload);
    run
}

/// A rewrite on PermissionRequest comes after the guards have run, so the guards run again.
fn judge_rewrite(reports: &mut Vec<Report>, facts: &Facts, last_check: LastCheck) {
    let mut effects = reports.iter().flat_map(|report| &report.handled.effects);
    let rewrite = effects.rfind(|effect| effect.kind == Kind::Rewrite);
    let Some(input) = rewrite.and_then(|effect| serde_json::from_str(&effect.text).ok()) else {
        return;
    };
    let call = facts.payload.as_event(PRE_TOOL_USE).with_tool_input(&input);
    let call = Facts::new(&facts.sandbox, facts.client, call);
    let mut judges = select::select(&call, last_check);
    judges.retain(|judge| judge.hook.may.iter().any(|kind| kind.objects()));
    for judge in &mut judges {
        // Forbid a second rewrite, which no guard would judge.
        Arc::make_mut(&mut judge.hook).may.retain(|kind| *kind != Kind::Rewrite);
    }
    run_hooks(&mut judges, &call, Arc::default());

    let mut has_objection = facts.policies().require_sound().is_err();
    for judge in &mut judges {
        judge.handled.effects.retain(|effect| effect.kind.objects());
        has_objection |= !effects_of(judge, &call.payload).is_empty();
    }
    if has_objection {
        for report in reports.iter_mut() {
            admit::withdraw_approval(report, "a guard objects to the rewritten input");
        }
    }
    reports.extend(judges);
}
