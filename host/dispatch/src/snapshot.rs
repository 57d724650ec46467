//! Takes the snapshot that the hooks have asked for, once the verdict is known.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use hookhost_base::limits::SNAPSHOT_TIME;
use hookhost_base::{Deadline, text};
use hookhost_event::catalog::{CALL_ENDS, GATES};
use hookhost_event::{Answer, Effect, Event, Kind, Payload, SkillEvent, ToolCall};
use hookhost_policy::Policies;
use hookhost_sandbox::RunContext;
use hookhost_sandbox::watchdog::{self, Job};
use hookhost_store::approvals::Digest;
use hookhost_store::authorship::{self, UsersFile};
use hookhost_store::logs::Level;
use hookhost_store::snapshots::{self, Content, Occasion, Request, Snapshot, Store};

use crate::admit::from_host;

/// How long the last copy gets to end, once the time for starting one is up.
const LAST_COPY: Duration = Duration::from_millis(1_500);
/// How many files a message names.
const MOST_NAMED: usize = 3;

/// Notes when calls start and end, which is how the session's files are told from the user's.
pub fn track_call(payload: &Payload, policies: &Policies, context: &RunContext, began: SystemTime) {
    let Some(session) = context.session.folder() else { return };
    if policies.hooks().any(|hook| hook.rights.takes_snapshots()) {
        // Some clients give a call no id.
        let id = &payload
            .tool_use_id()
            .map_or_else(|| Digest::of_tool_use(payload).short().to_owned(), Into::into);
        // Without the note, what the call makes counts as the user's.
        let _ = match CALL_ENDS.contains(&payload.event.as_str()) {
            true => authorship::note_call_end(session, id, began),
            false => authorship::note_call_start(session, id, began),
        };
    }
}

/// Returns an ask if a verdict has relied on a snapshot that could not be taken.
pub fn take(answer: &mut Answer, payload: &Payload, context: &Arc<RunContext>) -> Option<Effect> {
    let verdict = answer.verdict.as_ref().map(|(kind, _)| *kind);
    let request = Arc::new(context.snapshot().take().filter(|_| verdict != Some(Kind::Deny))?);
    let taken = take_in_time(&request, payload, context);
    let event = Event::named(&payload.event);

    if let Err(cause) = &taken {
        let words = format!(
            "No snapshot could be saved in {}: {cause}",
            context.places.snapshots().display()
        );
        context.logs.error("hookhost", Level::Error, &format!("{}: {words}", payload.event));
        if request.relied_on.is_empty()
            && event.carries(Kind::Message)
            && context.session.first_time("snapshot")
        {
            answer.add(&from_host(Kind::Message, &words));
        }
    }
    let saved: HashSet<&Path> =
        taken.iter().flat_map(|taken| &taken.files).map(|file| &*file.path).collect();
    let unsaved: Vec<&PathBuf> =
        request.relied_on.iter().filter(|path| !saved.contains(path.as_path())).collect();
    let announced = request
        .files
        .iter()
        .filter(|(path, announce)| **announce && saved.contains(path.as_path()));
    let announced: Vec<&PathBuf> = announced.map(|(path, _)| path).collect();
    if !unsaved.is_empty() && event.carries(Kind::Ask) {
        let cause = taken.as_ref().map_or_else(String::as_str, |taken| {
            let left_out = taken.left_out.iter().find(|file| unsaved.contains(&&file.path));
            left_out.map_or("no hook asked to keep it", |file| &file.why)
        });
        let files = in_words(&unsaved, &context.places.project);
        let words = format!(
            "This would destroy unsaved work ({files}), and no snapshot of it could be taken: {cause}."
        );
        return Some(from_host(Kind::Ask, &words));
    }
    if !announced.is_empty() && verdict != Some(Kind::Ask) && event.carries(Kind::Message) {
        let files = in_words(&announced, &context.places.project);
        // By the time that the user reads this, a later call may have lost something too.
        let id = taken.as_ref().map(|taken| taken.id.as_str()).unwrap_or_default();
        let words = format!(
            "This call destroys unsaved work ({files}). `hookhost undo {id}` brings it back."
        );
        answer.add(&from_host(Kind::Message, &words));
    }
    None
}

/// A disk that hangs must not hold back the answer.
fn take_in_time(
    request: &Arc<Request>,
    payload: &Payload,
    context: &Arc<RunContext>,
) -> Result<Snapshot, String> {
    let (occasion, before) = occasion_of(payload, context);
    let session = payload.session_id().map(|id| text::clip(id, 128));
    let (request, context) = (Arc::clone(request), Arc::clone(context));
    let work = Box::new(move |_: &Deadline| {
        let store = Store::of(&context.places);
        let snapshot = Snapshot { session, ..store.new_snapshot(occasion, before) };
        let taken = snapshots::take(&store, snapshot, &request, &context.git)?;
        learn_authors(&taken, &context);
        Ok::<_, std::io::Error>(taken)
    });
    let give_up = Instant::now() + SNAPSHOT_TIME + LAST_COPY;
    match watchdog::supervise(None, vec![Job { work, in_parallel: false }], give_up).remove(0) {
        Ok(taken) => taken.map_err(|error| error.to_string()),
        Err(_) => Err("it did not end in time".into()),
    }
}

fn occasion_of(payload: &Payload, context: &RunContext) -> (Occasion, String) {
    if matches!(payload.skill_event(), Some(SkillEvent::Prompt { .. })) {
        return (Occasion::Prompt, String::new());
    }
    if !GATES.contains(&payload.event.as_str()) {
        return (Occasion::Event, payload.event.clone());
    }
    match context.client.call(payload, &context.places) {
        Ok(Some(ToolCall::Shell(line) | ToolCall::Powershell(line))) => {
            (Occasion::Call, text::clip(&line.text, 200))
        }
        _ => (Occasion::Call, text::clip(payload.tool_name().unwrap_or_default(), 200)),
    }
}

fn learn_authors(taken: &Snapshot, context: &RunContext) {
    let Some(session) = context.session.folder() else { return };
    let saved = taken.files.iter().map(|file| match &file.content {
        Content::File { sha256, size, .. } => {
            UsersFile { path: file.path.clone(), size: *size, sha256: Some(sha256.clone()) }
        }
        Content::Symlink { .. } => UsersFile { path: file.path.clone(), size: 0, sha256: None },
    });
    let left_out = taken.left_out.iter().map(|file| UsersFile {
        path: file.path.clone(),
        size: 0,
        sha256: None,
    });
    let is_prompt = taken.occasion == Occasion::Prompt;
    if let Err(error) =
        context.session.authors().learn(session, saved.chain(left_out).collect(), is_prompt)
    {
        context.logs.error(
            "hookhost",
            Level::Error,
            &format!("cannot record which files are yours: {error}"),
        );
    }
}

/// `notes.md, a.py, b.py and 2 more`
fn in_words(files: &[&PathBuf], project: &Path) -> String {
    let name = |file: &&PathBuf| {
        text::one_line(&file.strip_prefix(project).unwrap_or(file).to_string_lossy())
    };
    let named = text::commas(files.iter().take(MOST_NAMED).map(name));
    if files.len() > MOST_NAMED {
        format!("{named} and {} more", files.len() - MOST_NAMED)
    } else {
        named
    }
}
