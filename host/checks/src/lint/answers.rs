//! Finds the errors and likely mistakes in one answer. The caller knows where the answer came from,
//! so the caller adds the diagnostics' locations.

use std::sync::Arc;

use hookhost_base::{Diagnostic, Severity, Source, text};
use hookhost_event::catalog::{self, PlainText};
use hookhost_event::{Event, Kind};
use hookhost_sandbox::script_output::{self, Output, Reading, VOIDS_THE_ANSWER};
use serde_json::Value;

pub fn of_repairs(reading: &Reading) -> Vec<Diagnostic> {
    let diagnostic = |repair: &script_output::Repair| {
        let consequence = match repair.id {
            "json-as-text" => "the JSON ends up in the compaction's instructions or output",
            id if VOIDS_THE_ANSWER.contains(&id) => "the whole answer is lost, a refusal included",
            _ => "that part of the answer is lost",
        };
        let severity =
            if repair.id == "json-as-text" { Severity::Warning } else { Severity::Error };
        Diagnostic::new(severity, repair.id, &repair.problem)
            .consequence(consequence)
            .fix(&repair.fix)
    };
    reading.repairs.iter().map(diagnostic).collect()
}

pub(super) fn says(reading: &Reading, kind: Kind) -> bool {
    reading.effects.iter().any(|effect| effect.kind == kind)
}

/// The output of a script that prints `answer` and succeeds.
pub(super) fn printed(answer: &str) -> Output {
    Output { status: Some(0), stdout: answer.into(), stderr: Vec::new() }
}

pub fn blanket_allow() -> Diagnostic {
    let consequence = "every call that gets this answer skips the user's permission prompt";
    Diagnostic::warning("blanket-allow", "this approves the call, which is more than not objecting")
        .consequence(consequence)
        .fix("for no objection, print nothing and exit 0")
}

/// Silent on Stop, where context would make the model continue, so a message is likely intended.
pub fn message_for_context(event: &str) -> Option<Diagnostic> {
    let takes_context =
        Event::named(event).carries(Kind::Context) && !event.ends_with(catalog::STOP);
    let fix = "if it is for the model, use `hookSpecificOutput.additionalContext`";
    takes_context.then(|| {
        Diagnostic::warning("message-for-context", "`systemMessage` goes to the user")
            .consequence("the model never sees it")
            .fix(fix)
    })
}

pub fn dropped_text(event: &str) -> Option<Diagnostic> {
    (Event::named(event).plain_text == PlainText::Dropped).then(|| {
        let fix = "for the model, print JSON with `additionalContext`; for the user, with `systemMessage`";
        Diagnostic::warning("dropped-text", format!("{event} takes no plain text")).consequence("the model never sees it").fix(fix)
    })
}

pub fn is_prose(output: &Output, reading: &Reading) -> bool {
    let first = output.stdout.trim_ascii().first();
    reading.effects.is_empty()
        && reading.repairs.is_empty()
        && first.is_some_and(|&byte| byte != b'{')
}

pub fn halt_for_refusal(event: &str, reading: &Reading) -> Option<Diagnostic> {
    let only_halts = says(reading, Kind::Halt) && !says(reading, Kind::Deny);
    (event == catalog::PRE_TOOL_USE && only_halts).then(|| {
        let message = "`\"continue\": false` does not refuse the call";
        let fix = "add a `permissionDecision` of \"deny\"";
        Diagnostic::warning("halt-for-refusal", message)
            .consequence("the call runs, and then the turn ends")
            .fix(fix)
    })
}

fn unknown_fields(event: &str, answer: &str) -> Vec<Diagnostic> {
    let extra = Event::named(event).extra_fields.iter().map(|(name, _)| *name);
    let known: Vec<&str> = script_output::FIELDS.into_iter().chain(extra).collect();
    let answer: Value = serde_json::from_str(answer).unwrap_or_default();
    let objects = [&answer, &answer["hookSpecificOutput"]].into_iter().filter_map(Value::as_object);
    let unknown =
        objects.flat_map(|fields| fields.keys()).filter(|key| !known.contains(&key.as_str()));
    let diagnostic = |key: &String| {
        let fix = text::closest(key, known.iter().copied())
            .map_or("remove it".into(), |name| format!("did you mean `{name}`?"));
        Diagnostic::warning("unknown-field", format!("`{key}` is no field of an answer"))
            .consequence("the client ignores it")
            .fix(fix)
    };
    unknown.map(diagnostic).collect()
}

/// `lint --answer`
pub fn check_answer(event: &str, source: &Arc<Source>) -> (Reading, Vec<Diagnostic>) {
    let output = printed(&source.text);
    let reading = script_output::read(event, &output);
    let mut diagnostics = of_repairs(&reading);
    if says(&reading, Kind::Allow) {
        diagnostics.push(blanket_allow());
    }
    if says(&reading, Kind::Message)
        && !says(&reading, Kind::Context)
        && !says(&reading, Kind::Deny)
    {
        diagnostics.extend(message_for_context(event));
    }
    for effect in reading.effects.iter().filter(|effect| !Event::named(event).carries(effect.kind))
    {
        let message = format!("{event} cannot carry `{}`", effect.kind);
        diagnostics.push(
            Diagnostic::warning("unusable-effect", message)
                .consequence("the client goes on as if it had not been said")
                .fix("move the hook to an event that can"),
        );
    }
    diagnostics.extend(halt_for_refusal(event, &reading));
    if is_prose(&output, &reading) {
        diagnostics.extend(dropped_text(event));
    }
    diagnostics.extend(unknown_fields(event, &source.text));
    let span = 0..source.text.trim_end().len();
    let located = diagnostics.into_iter().map(|diagnostic| diagnostic.at(source, span.clone()));
    (reading, located.collect())
}
