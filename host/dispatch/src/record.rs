//! Records an event in the session's state, the logs and the journal.

use std::collections::BTreeSet;

use hookhost_base::limits::{LOG_ENTRY_CHARS, STORED_NAME_CHARS};
use hookhost_base::{FailureKind, text};
use hookhost_event::{Answer, Effect, Kind};
use hookhost_policy::Hook;
use hookhost_policy::registration::tracks_skills;
use hookhost_sandbox::Facts;
use hookhost_store::journal::{self, Entry, HookEntry};
use hookhost_store::logs::{self, Level};
use hookhost_store::safeguards::Safeguards;

use crate::report::{Dropped, Report, Skip};

/// `overruled` is the id of the stop, if the event ends a call that was denied.
pub fn record(reports: &[Report], answer: &Answer, overruled: Option<String>, facts: &Facts) {
    let payload = &facts.payload;
    record_session(reports, facts);
    let reports =
        || reports.iter().filter(|r| !matches!(r.skipped, Some(Skip::Inactive | Skip::Duplicate)));
    if reports().next().is_none() && overruled.is_none() {
        return;
    }
    reports().for_each(|report| log(report, facts));

    let name = |name: &str| text::clip(name, STORED_NAME_CHARS);
    let entry = Entry {
        schema_version: "1.0".into(),
        time: logs::now(),
        session: payload.session_id().map(name),
        event: name(&payload.event),
        tool: payload.tool_name().map(name),
        client: (!facts.client.is_claude_code()).then(|| facts.client.name.into()),
        agent: payload.agent_type().map(name),
        hooks: reports().map(hook_entry).collect(),
        verdict: answer.verdict_name().into(),
        policy_digest: Some(facts.policies().digest()),
        overruled,
    };
    journal::record(&facts.sandbox.logs, &entry);
}

fn record_session(reports: &[Report], facts: &Facts) {
    let Facts { session, sandbox, .. } = facts;
    // Track skills if a condition needs them, or if a guest that is not built in might ask.
    let might_ask = |hook: &Hook| hook.guest().is_some_and(|guest| guest.builtin().is_none());
    if sandbox.policies.hooks().any(|hook| tracks_skills(hook) || might_ask(hook))
        && let Err(error) = session.record_skills()
    {
        sandbox.logs.failure(format!("cannot record the active skills: {error}"));
    }
    let writers =
        || reports.iter().filter(|report| report.skipped.is_none() && report.hook.rights.writes());
    if writers().next().is_some() {
        // A failure is harmless: the note only speeds up work that the next session's start does.
        let _ = session.note_main_checkout(&sandbox.places);
    }
    if writers().flat_map(|report| report.hook.guests()).any(|guest| Safeguards::concern(guest)) {
        Safeguards::learn(&sandbox.policies, &sandbox.places, &sandbox.logs);
    }
}

fn hook_entry(report: &Report) -> HookEntry {
    let effects = || report.handled.effects.iter();
    let dropped = || report.dropped.iter().map(|dropped| &dropped.effect);
    let kind = |effect: &Effect| effect.kind.name().to_owned();
    HookEntry {
        hook: report.hook.name.clone(),
        policy: report.hook.scope.name().into(),
        outcome: report.outcome().into(),
        failed: report.handled.failure.is_some(),
        duration_ms: report.handled.duration.as_micros() as f64 / 1000.0,
        effects: effects().map(kind).collect(),
        dropped: dropped().map(kind).collect(),
        rules: effects().chain(dropped()).filter_map(|e| e.rule.clone()).collect(),
        approved: approved_rules(report),
        because: report.because.as_deref().map(|because| text::clip(because, STORED_NAME_CHARS)),
    }
}

fn approved_rules(report: &Report) -> Vec<String> {
    let subjects = report.handled.subjects.iter().filter(|subject| subject.is_approved);
    let rules = subjects
        .map(|subject| &subject.rule)
        .chain(report.lifted.iter().map(|effect| &effect.rule));
    Vec::from_iter(rules.flatten().cloned().collect::<BTreeSet<_>>())
}

fn log(report: &Report, facts: &Facts) {
    let payload = &facts.payload;
    let (logs, source, event) = (&facts.sandbox.logs, &report.hook.name, &payload.event);
    let log_error = |level, words: &str| logs.error(source, level, &format!("{event}: {words}"));
    if let Some(failure) = &report.handled.failure {
        let is_own_words = failure.kind == FailureKind::Error && !report.hook.runs_a_builtin();
        let cause =
            if is_own_words { sanitized(&failure.message, facts) } else { failure.message.clone() };
        log_error(Level::Error, &cause);
    }
    let printed = report.handled.printed.trim();
    if !printed.is_empty() {
        log_error(Level::Info, &format!("printed: {}", sanitized(printed, facts)));
    }
    for repair in &report.handled.repairs {
        if facts.session.first_time(&format!("repair {source} {event} {}", repair.id)) {
            let words = format!("answer repaired: {}; {}", repair.problem, repair.fix);
            log_error(Level::Warning, &words);
        }
    }
    let about = |effect: &Effect| {
        let tool = payload.tool_name().map(|tool| format!(" {tool}")).unwrap_or_default();
        let rule = effect.rule.as_ref().map(|rule| format!(", rule {rule}")).unwrap_or_default();
        format!("{event}{tool}{rule}")
    };
    for Dropped { effect, why, is_forbidden } in &report.dropped {
        let entry = format!("dropped `{}` on {}: {why}", effect.kind, about(effect));
        if *is_forbidden {
            logs.audit(source, &entry)
        } else {
            logs.error(source, Level::Warning, &entry)
        }
    }
    for effect in report.handled.effects.iter().filter(|effect| effect.kind == Kind::Deny) {
        logs.audit(source, &format!("denied {}", about(effect)));
    }
}

/// Redacts a hook's output, since a failing hook tends to print its input.
fn sanitized(words: &str, facts: &Facts) -> String {
    let filtered = facts.sandbox.redact(&text::clip(words, 8 * LOG_ENTRY_CHARS));
    filtered.unwrap_or_else(|| "(withheld, since it could not be sanitized)".into())
}
