//! Takes the event's checkpoint, once the verdict is known.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use hookhost_base::limits::{CALL_SCAN_TIME, LOG_ENTRY_CHARS, STORED_NAME_CHARS, TURN_SCAN_TIME};
use hookhost_base::text;
use hookhost_event::catalog::{POST_TOOL_USE, SESSION_END, STOP, USER_PROMPT_SUBMIT};
use hookhost_event::{Effect, Event, FileAction, Kind, Payload, SkillEvent, ToolCall};
use hookhost_policy::Hook;
use hookhost_sandbox::{Facts, may_keep, watchdog};
use hookhost_store::approvals::Digest;
use hookhost_timeline::{
    self as timeline, CallStart, Observer, Occasion, Report, Request, Timeline,
};

use crate::losses;
use crate::report::from_host;

/// Covers the time between a call's end and the start of this process.
const REPORTING_DELAY: Duration = Duration::from_secs(2);

/// Returns what there is to tell. An ask comes last, if a verdict relied on a copy that was not made.
pub fn take(
    request: Option<Request>,
    verdict: Option<Kind>,
    began: SystemTime,
    facts: &Arc<Facts>,
) -> Vec<Effect> {
    let payload = &facts.payload;
    let ends_turn = [STOP, SESSION_END].contains(&payload.event.as_str());
    let starts_turn = matches!(payload.skill_event(), Some(SkillEvent::Prompt { .. }));
    let is_wanted = match () {
        () if ends_turn => true,
        () if payload.is_call_end() => request.is_some() || may_have_written(facts),
        // A background agent's result arrives as a prompt, and starts no turn.
        () if payload.event == USER_PROMPT_SUBMIT => starts_turn,
        () => request.is_some(),
    };
    let hooks = if is_wanted { facts.sandbox.keeping_hooks() } else { Vec::new() };
    let mut request = request.unwrap_or_default();
    if is_wanted && is_followed_by_a_formatter(facts) {
        request.add(facts.checkout().into(), false);
    }
    let relied_on =
        Vec::from_iter(request.relied_on.iter().filter(|_| verdict != Some(Kind::Deny)).cloned());
    if hooks.is_empty() {
        return Vec::from_iter(losses::question(&relied_on, "no hook may keep it", facts));
    }

    let tells = hooks.iter().any(|hook| hook.may.contains(&Kind::Message));
    // A disk that hangs must not hold back the answer.
    let (shared, time) =
        (Arc::clone(facts), if ends_turn || starts_turn { TURN_SCAN_TIME } else { CALL_SCAN_TIME });
    let taken = watchdog::within(3 * time + CALL_SCAN_TIME, move |_| {
        let grants = LazyLock::new(|| may_keep(&hooks, shared.places()));
        let worktree = Timeline::of(shared.places()).worktree(shared.checkout());
        let agent = shared.payload.agent_id().map(|id| text::clip(id, STORED_NAME_CHARS));
        let observer = Observer {
            worktree: &worktree,
            session: shared.stored_session(),
            agent,
            may_keep: &|file| grants(file),
        };
        observe(&observer, &request, verdict, began, &shared).map_err(|error| error.to_string())
    });
    match taken.unwrap_or_else(|_| Err("it did not end in time".into())) {
        Ok(report) => {
            let mut effects = if tells { losses::of_report(&report, facts) } else { Vec::new() };
            let cause = report.unsaved.first().map(|(_, why)| why.in_words()).unwrap_or_default();
            let unsaved: Vec<PathBuf> = report.unsaved.into_iter().map(|(path, _)| path).collect();
            effects.extend(losses::question(&unsaved, &cause, facts));
            effects
        }
        Err(cause) => {
            let words = format!(
                "No checkpoint could be saved in {}: {cause}",
                facts.places().snapshots().display()
            );
            facts.sandbox.logs.failure(format!("{}: {words}", payload.event));
            let is_news = || {
                Event::named(&payload.event).carries(Kind::Message)
                    && facts.session.first_time("snapshot")
            };
            Vec::from_iter(
                losses::question(&relied_on, &cause, facts)
                    .or_else(|| is_news().then(|| from_host(Kind::Message, &words))),
            )
        }
    }
}

fn observe(
    observer: &Observer,
    request: &Request,
    verdict: Option<Kind>,
    began: SystemTime,
    facts: &Facts,
) -> io::Result<Report> {
    let payload = &facts.payload;
    match payload.event.as_str() {
        USER_PROMPT_SUBMIT => {
            let prompt = payload.field::<String>("prompt").unwrap_or_default();
            return observer.prompt(redacted(&prompt, facts).unwrap_or_default(), request);
        }
        _ if payload.is_gate() => {
            let start = CallStart {
                key: key_of(payload),
                words: words_of(facts),
                is_asked: verdict == Some(Kind::Ask),
                is_denied: verdict == Some(Kind::Deny),
                is_background: hookhost_clients::call::runs_in_background(payload),
            };
            return observer.start_call(start, request);
        }
        _ => observer.snapshot(Occasion::Event, payload.event.clone(), request)?,
    }
    match payload.event.as_str() {
        STOP => observer.stop(timeline::Event::Stop),
        SESSION_END => observer.stop(timeline::Event::SessionEnd),
        _ if payload.is_call_end() => {
            let ran = payload.field("duration_ms").map(Duration::from_millis);
            let began = ran.and_then(|ran| began.checked_sub(ran.saturating_add(REPORTING_DELAY)));
            observer.end_call(
                &key_of(payload),
                began.filter(|time| *time > SystemTime::UNIX_EPOCH).map(Into::into),
            )
        }
        _ => Ok(Report::default()),
    }
}

/// Such a program can change files that the call does not name, and those changes are the call's.
fn is_followed_by_a_formatter(facts: &Facts) -> bool {
    let may_write = |hook: &Hook| match hook.confines_programs() {
        true => hook.runs_programs() && hook.rights.writes(),
        false => !hook.rights.run.is_empty(),
    };
    let follows =
        |hook: &Hook| hook.runs_on(POST_TOOL_USE) && facts.payload.is_selected_by(&hook.matcher);
    facts.payload.is_gate() && facts.policies().hooks().any(|hook| may_write(hook) && follows(hook))
}

fn may_have_written(facts: &Facts) -> bool {
    match facts.call() {
        Some(ToolCall::Files(files)) => {
            files.iter().any(|file| !matches!(file.action, FileAction::Read))
        }
        _ => true,
    }
}

/// Some clients give a call no id.
fn key_of(payload: &Payload) -> String {
    let id = payload.tool_use_id().map(|id| text::clip(id, STORED_NAME_CHARS));
    id.unwrap_or_else(|| Digest::of_tool_use(payload).short().into())
}

fn words_of(facts: &Facts) -> String {
    let command = match facts.call() {
        Some(ToolCall::Shell(line) | ToolCall::Powershell(line)) => redacted(&line.text, facts),
        _ => None,
    };
    command.unwrap_or_else(|| clipped(facts.payload.tool_name().unwrap_or_default()))
}

fn redacted(words: &str, facts: &Facts) -> Option<String> {
    facts.sandbox.redact(&clipped(words))
}

/// A text is cut between words, since half of a token would escape redaction.
fn clipped(words: &str) -> String {
    let end = words.floor_char_boundary(LOG_ENTRY_CHARS / 4);
    match words[..end].rfind(char::is_whitespace) {
        _ if end == words.len() => words.into(),
        end => format!("{} ...", &words[..end.unwrap_or_default()]),
    }
}
