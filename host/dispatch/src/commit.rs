//! The only step of an event that writes: passes, the checkpoint, stops, notices and logs. A failed
//! write never makes the verdict more lenient.

use std::sync::Arc;
use std::time::SystemTime;

use hookhost_clients::{Client, Unreadable};
use hookhost_event::catalog::{CALL_STOPPED, POST_TOOL_USE};
use hookhost_event::{Answer, Kind, withheld};
use hookhost_policy::Hook;
use hookhost_sandbox::Facts;
use hookhost_store::logs::Logs;
use serde_json::Value;

use crate::merge::{Verdict, unchecked};
use crate::objection::Objection;
use crate::report::{Report, Skip};
use crate::{call_end, checkpoint, desktop, judge, notices, record, stop};

/// Judges an event, and commits the verdict. With `tells`, adds the notices that are due.
pub fn answer(facts: &Arc<Facts>, tells: bool) -> Answer {
    let began = SystemTime::now();
    let mut verdict = judge::judge(facts, Arc::default(), claim_once);
    verdict.log_problems();
    settle_call(&mut verdict, began);
    let (overruled, message) =
        facts.payload.is_call_end().then(|| call_end::note(facts)).flatten().unzip();
    message.iter().for_each(|message| verdict.effects.add(message));
    let mut answer = verdict.answer();
    stop::record_trials(&verdict.reports, facts);
    let is_gate = facts.payload.is_gate();
    let stopped = is_gate.then(|| stop::record(&verdict.standing, answer.kind(), facts)).flatten();
    record::record(&verdict.reports, &answer, overruled, facts);
    let followers = stopped.map(|stopped| after_a_stop(stopped, facts)).unwrap_or_default();
    verdict.reports.extend(followers);
    desktop::notify(&verdict.reports, &mut answer, facts);
    if tells {
        notices::tell(&mut answer, &verdict.reports, facts);
    }
    // Exiting frees an instance faster than dropping it does.
    std::mem::forget(verdict);
    answer
}

/// Runs the hooks on CallStopped, whose payload is the stopped call's with `fields` added.
fn after_a_stop(fields: [(&str, Value); 3], facts: &Facts) -> Vec<Report> {
    if !facts.policies().hooks().any(|hook| hook.runs_on(CALL_STOPPED)) {
        return Vec::new();
    }
    // A call on several files is stopped once.
    let mut payload = facts.payload.as_event(CALL_STOPPED);
    payload.parts.clear();
    let payload =
        fields.iter().fold(payload, |payload, (key, value)| payload.with_field(key, value));
    let facts = Facts::new(&facts.sandbox, facts.client, payload);
    let reports = judge::judge(&facts, Arc::default(), claim_once).reports;
    record::record(&reports, &Answer::default(), None, &facts);
    reports
}

/// The answer to input that is not a valid payload. Before a tool call, the user is asked. After
/// one, its output is withheld if `is_masked` says that a hook should have masked it.
pub fn refuse(
    Unreadable { guess, cause }: &Unreadable,
    client: &Client,
    logs: &Logs,
    is_masked: impl FnOnce() -> bool,
) -> Answer {
    let event = if guess.event.is_empty() { "unknown event" } else { &guess.event };
    logs.failure(format!("{event}: {cause}"));
    let mut answer = Answer::default();
    if guess.is_gate() {
        answer.add(&unchecked(cause));
    }
    if guess.event == POST_TOOL_USE && is_masked() {
        answer.output = Some(withheld(guess, cause));
    }
    if !client.protocol.can_prompt(guess) {
        answer.deny_in_place_of_asking();
    }
    answer
}

/// Claims a `once` hook before it runs, since racing events must agree on which one runs it.
fn claim_once(hook: &Hook, facts: &Facts) -> Option<Skip> {
    let key = || format!("once {:?} {} {}", hook.on, hook.matcher.text, hook.identity());
    (hook.once && !facts.session.first_time(&key())).then_some(Skip::AlreadyRan)
}

/// Spends the call's pass, and takes the checkpoint. A checkpoint that fails can make the call ask.
fn settle_call(verdict: &mut Verdict, began: SystemTime) {
    let run = Arc::clone(&verdict.run);
    let facts = &run.facts;
    let pass = stop::spend_pass(&verdict.standing, facts);
    let passed = if pass.is_some() { std::mem::take(&mut verdict.standing) } else { Vec::new() };
    verdict.note_lifted(&passed);

    let (request, kind) = (verdict.snapshot.take(), verdict.answer().kind());
    let mut effects = checkpoint::take(request, kind, began, facts);
    let question = effects.pop_if(|effect| effect.kind == Kind::Ask);
    effects.iter().for_each(|effect| verdict.effects.add(effect));
    let Some(effect) = question else { return };
    let ask = [Objection::of_host(effect)];
    // A pass is not spent on a call that is stopped anyway.
    let is_passed = || match &pass {
        Some(spent) => ask[0].is_covered_by(spent, facts),
        None => verdict.standing.is_empty() && stop::spend_pass(&ask, facts).is_some(),
    };
    if !ask[0].is_approved(facts) && !is_passed() {
        // Restore the passed objections: the next pass must cover them too, or no pass suffices.
        verdict.standing.extend(passed.into_iter().chain(ask));
    }
}
