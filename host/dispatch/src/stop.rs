//! Records the calls that prompted or were denied, and spends the passes that lift those stops.

use std::io;

use hookhost_base::limits::{LOG_ENTRY_CHARS, STORED_NAME_CHARS};
use hookhost_base::text;
use hookhost_event::{Kind, LiftedBy, Subject, ToolCall};
use hookhost_policy::{Hook, Scope};
use hookhost_sandbox::Facts;
use hookhost_store::approvals::{Digest, Ticket};
use hookhost_store::logs;
use hookhost_store::stops::{self, Resolution, Stop, Stops};
use serde_json::Value;

use crate::objection::Objection;
use crate::report::Report;

/// Identifies a call, both before and after it runs. The digest's prefix is the stop's id.
pub fn tool_use(facts: &Facts) -> Digest {
    Digest::of_tool_use(&facts.payload).under(facts.policies().given())
}

fn call(facts: &Facts) -> Digest {
    facts.call_digest().under(facts.policies().given())
}

/// Uses up the call's pass, if it has one that covers all of `objections`.
pub fn spend_pass(objections: &[Objection], facts: &Facts) -> Option<Ticket> {
    let is_enough = |pass: &Ticket| objections.iter().all(|one| one.is_covered_by(pass, facts));
    let pass =
        objections.first().and_then(|_| facts.approvals().spend_pass(&call(facts), is_enough))?;
    let entry = format!("a call ran on the pass for the stop {}", pass.stop);
    facts.sandbox.logs.audit("hookhost", &entry);
    resolve(&pass.stop, Resolution::PassSpent, facts);
    Some(pass)
}

pub fn resolve(id: &str, resolution: Resolution, facts: &Facts) {
    report_failure(Stops::of(facts.places()).record_resolution(id, resolution), facts);
}

/// Records the stop that `standing` caused, if any. Returns the fields of its CallStopped event.
pub fn record(
    standing: &[Objection],
    verdict: Option<Kind>,
    facts: &Facts,
) -> Option<[(&'static str, Value); 3]> {
    let approvals = facts.approvals();
    // Clear the old denial, since a retry with no call id looks like the denied call.
    if approvals.has_denied() {
        approvals.take_denial(&tool_use(facts));
    }
    let verdict = verdict.filter(|kind| kind.objects())?;
    let stop = as_stop(standing, verdict, facts);
    let noted = if verdict == Kind::Ask {
        let remembered = stop.objections.iter().filter(|one| one.lifted_by == LiftedBy::Prompt);
        let subjects = remembered.map(|one| one.of_subject.clone()).collect();
        approvals.note_ask(tool_use(facts), &stop.id, subjects)
    } else {
        approvals.note_denial(tool_use(facts), &stop.id)
    };
    report_failure(noted, facts);
    let deed = if verdict == Kind::Ask { "asks about" } else { "denied" };
    let call = stop.command.as_deref().unwrap_or("a call");
    let message = format!("{} {deed}: {call}", text::commas(stop.rules()));
    let fields = [
        ("message", message.into()),
        ("verdict", verdict.name().into()),
        ("stop_id", stop.id.as_str().into()),
    ];
    report_failure(Stops::of(facts.places()).record(stop), facts);
    Some(fields)
}

/// Records what the rules on trial would have done, as one stop that has stopped nothing.
pub fn record_trials(reports: &[Report], facts: &Facts) {
    let of_report = |report| {
        Report::trials(report).map(move |effect| Objection::of_hook(report, effect.clone()))
    };
    let hits: Vec<Objection> = reports.iter().flat_map(of_report).collect();
    if let Some(strictest) = hits.iter().map(|hit| hit.effect.kind).min() {
        let stop = Stop { is_trial: true, ..as_stop(&hits, strictest, facts) };
        report_failure(Stops::of(facts.places()).record(stop), facts);
    }
}

fn as_stop(standing: &[Objection], verdict: Kind, facts: &Facts) -> Stop {
    let subjects =
        standing.iter().flat_map(|one| one.subjects.iter().map(move |subject| (one, subject)));
    let mut objections: Vec<_> =
        subjects.map(|(objection, subject)| as_stored(objection, subject, facts)).collect();
    let mut seen = Vec::new();
    objections.retain(|one| {
        let key = (one.of_subject.clone(), one.lifted_by, one.exception.clone());
        let is_new = !seen.contains(&key);
        seen.push(key);
        is_new
    });

    let mut command = Some(in_words(facts));
    let exceptions: Vec<_> = objections.iter().map(|one| one.exception.clone()).collect();
    let texts = objections.iter_mut().flat_map(|one| [&mut one.target, &mut one.exception]);
    facts.sandbox.redact_each(texts.chain([&mut command]).collect());
    for (objection, exception) in objections.iter_mut().zip(exceptions) {
        // An exception that contains a redaction marker would match nothing.
        objection.exception.take_if(|redacted| Some(&*redacted) != exception.as_ref());
    }

    let name = |name: &str| text::clip(name, STORED_NAME_CHARS);
    Stop {
        schema_version: "1.1".into(),
        id: tool_use(facts).short().into(),
        time: logs::now(),
        session: facts.payload.session_id().map(name),
        event: name(&facts.payload.event),
        tool: facts.payload.tool_name().map(name),
        verdict: verdict.name().into(),
        command: command.map(|command| text::clip(&command, LOG_ENTRY_CHARS)),
        call: call(facts),
        objections,
        is_trial: false,
        policy_digest: Some(facts.policies().digest()),
        resolution: None,
    }
}

fn as_stored(objection: &Objection, subject: &Subject, facts: &Facts) -> stops::Objection {
    let hook = objection.hook.as_deref();
    let takes_users_config = |hook: &Hook| match hook.scope {
        Scope::User | Scope::Default => true,
        Scope::Project => hook.is_from_preset,
        Scope::Given => false,
    };
    stops::Objection {
        hook: hook
            .map_or("hookhost", |hook| hook.guest().map_or(&hook.name, |guest| &guest.name))
            .into(),
        policy: hook.map(|hook| hook.scope.name().into()),
        rule: subject.rule.clone(),
        target: subject.target.clone(),
        lifted_by: if objection.can_be_lifted() { subject.lifted_by } else { LiftedBy::Nothing },
        exception: subject.exception.clone().filter(|_| hook.is_some_and(takes_users_config)),
        of_rule: objection.rule_digest(),
        of_subject: objection.digest(subject, facts),
        is_to_every_call: subject.is_to_every_call,
    }
}

/// The command, or a summary of another tool's call. The summary omits file content.
pub fn in_words(facts: &Facts) -> String {
    let tool = facts.payload.tool_name().unwrap_or_default();
    let words = match facts.call() {
        Some(ToolCall::Shell(line) | ToolCall::Powershell(line)) => line.text,
        Some(ToolCall::Files(files)) => {
            format!("{tool} {}", text::commas(files.iter().map(|file| &file.path)))
        }
        Some(ToolCall::Mcp(mcp)) => format!("{tool} {}", mcp.arguments),
        Some(ToolCall::DiscardWorktree(folder)) => format!("{tool} {folder}"),
        Some(ToolCall::Other) => tool.into(),
        None => facts.payload.event.clone(),
    };
    // Clipping here can split a secret, but only far beyond the part that is stored.
    text::clip(&words, 16 * LOG_ENTRY_CHARS)
}

pub fn report_failure(written: io::Result<()>, facts: &Facts) {
    if let Err(error) = written {
        let folder = facts.approvals().folder;
        facts.sandbox.logs.failure(format!(
            "cannot record a stop or an approval in {}: {error}",
            folder.display()
        ));
    }
}
