//! What an event leaves in the logs and the journal.

use std::collections::BTreeSet;
use std::sync::Arc;

use hookhost_base::limits::LOG_ENTRY_CHARS;
use hookhost_base::{FailureKind, text};
use hookhost_event::{Effect, Kind, Payload};
use hookhost_policy::Policies;
use hookhost_sandbox::RunContext;
use hookhost_store::journal::{self, Entry, HookEntry};
use hookhost_store::logs::{self, Level};

use crate::redact::Redactor;
use crate::select::Skip;
use crate::{Outcome, Report};

pub fn record(
    outcome: &mut Outcome,
    payload: &Payload,
    policies: &Policies,
    context: &Arc<RunContext>,
) {
    let reports = || {
        outcome
            .reports
            .iter()
            .filter(|r| !matches!(r.skipped, Some(Skip::Inactive | Skip::Duplicate)))
    };
    if reports().next().is_none() {
        return;
    }
    for report in reports() {
        log(report, payload, &mut Redactor { policies, context, sandbox: &mut outcome.sandbox });
    }
    let name = |name: &str| text::clip(name, 128);
    let entry = Entry {
        schema_version: "1.0".into(),
        time: logs::now(),
        session: payload.session_id().map(name),
        event: name(&payload.event),
        tool: payload.tool_name().map(name),
        client: Some(context.client.name())
            .filter(|name| *name != hookhost_clients::DEFAULT.name())
            .map(Into::into),
        agent: payload.agent_type().map(name),
        hooks: reports().map(hook_entry).collect(),
        verdict: outcome.answer.verdict_name().into(),
    };
    journal::record(&context.logs, &entry);
}

fn hook_entry(report: &Report) -> HookEntry {
    let dropped = || report.dropped.iter().map(|dropped| &dropped.effect);
    let kind = |effect: &Effect| effect.kind.name().to_owned();
    HookEntry {
        hook: report.hook.name.clone(),
        policy: report.hook.scope.name().into(),
        outcome: report.outcome().into(),
        failed: report.handled.failure.is_some(),
        duration_ms: report.duration.as_micros() as f64 / 1000.0,
        effects: report.handled.effects.iter().map(kind).collect(),
        dropped: dropped().map(kind).collect(),
        rules: report
            .handled
            .effects
            .iter()
            .chain(dropped())
            .filter_map(|e| e.rule.clone())
            .collect(),
        approved: approved_rules(report),
        because: report.because.as_deref().map(|because| text::clip(because, 128)),
    }
}

fn approved_rules(report: &Report) -> Vec<String> {
    let subjects = report.handled.subjects.iter().filter(|subject| subject.is_approved);
    let rules = subjects
        .map(|subject| &subject.rule)
        .chain(report.lifted.iter().map(|effect| &effect.rule));
    Vec::from_iter(rules.flatten().cloned().collect::<BTreeSet<_>>())
}

fn log(report: &Report, payload: &Payload, redactor: &mut Redactor) {
    let context = redactor.context;
    let (logs, source, event) = (&context.logs, &report.hook.name, &payload.event);
    if let Some(failure) = &report.handled.failure {
        let is_own_words = failure.kind == FailureKind::Error && !report.hook.runs_a_builtin();
        let cause = if is_own_words {
            sanitized(&failure.message, redactor)
        } else {
            failure.message.clone()
        };
        logs.error(source, Level::Error, &format!("{event}: {cause}"));
    }
    let printed = report.handled.printed.trim();
    if !printed.is_empty() {
        logs.error(
            source,
            Level::Info,
            &format!("{event}: printed: {}", sanitized(printed, redactor)),
        );
    }
    for repair in &report.handled.repairs {
        if context.session.first_time(&format!("repair {source} {event} {}", repair.id)) {
            logs.error(
                source,
                Level::Warning,
                &format!("{event}: answer repaired: {}; {}", repair.problem, repair.fix),
            );
        }
    }
    let about = |effect: &Effect| {
        let tool = payload.tool_name().map(|tool| format!(" {tool}")).unwrap_or_default();
        let rule = effect.rule.as_ref().map(|rule| format!(", rule {rule}")).unwrap_or_default();
        format!("{event}{tool}{rule}")
    };
    for dropped in &report.dropped {
        let entry = format!(
            "dropped `{}` on {}: {}",
            dropped.effect.kind,
            about(&dropped.effect),
            dropped.why
        );
        if dropped.is_forbidden {
            logs.audit(source, &entry)
        } else {
            logs.error(source, Level::Warning, &entry)
        }
    }
    for effect in report.handled.effects.iter().filter(|effect| effect.kind == Kind::Deny) {
        logs.audit(source, &format!("denied {}", about(effect)));
    }
}

/// A hook that fails tends to print its input, so its words pass the built-in filter first.
fn sanitized(words: &str, redactor: &mut Redactor) -> String {
    let filtered = redactor.redact(&text::clip(words, 8 * LOG_ENTRY_CHARS));
    filtered.unwrap_or_else(|| "(withheld, since it could not be sanitized)".into())
}
