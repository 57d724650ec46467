//! Takes the snapshot that the hooks have asked for, once the verdict is known.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::limits::{SNAPSHOT_TIME, STORED_NAME_CHARS};
use hookhost_base::text;
use hookhost_event::{Effect, Event, Kind, SkillEvent, ToolCall};
use hookhost_sandbox::{Facts, Run, watchdog};
use hookhost_store::authorship::UsersFile;
use hookhost_store::snapshots::{self, Content, Request, Snapshot, Store, Trigger};

use crate::report::from_host;

/// The time that the last copy gets to finish, after the deadline for starting copies.
const LAST_COPY: Duration = Duration::from_millis(1_500);
/// How many files a message names.
const MOST_NAMED: usize = 3;

/// Returns an ask if a verdict relied on a snapshot that failed, or else any message for the user.
/// A denied call needs no snapshot.
pub fn take(request: Request, verdict: Option<Kind>, run: &Arc<Run>) -> Option<Effect> {
    let request = Some(Arc::new(request)).filter(|_| verdict != Some(Kind::Deny))?;
    let (facts, payload) = (&run.facts, &run.facts.payload);
    let taken = take_in_time(&request, run);
    let event = Event::named(&payload.event);

    if let Err(cause) = &taken {
        let folder = facts.places().snapshots();
        let words = format!("No snapshot could be saved in {}: {cause}", folder.display());
        facts.sandbox.logs.failure(format!("{}: {words}", payload.event));
        if request.relied_on.is_empty()
            && event.carries(Kind::Message)
            && facts.session.first_time("snapshot")
        {
            return Some(from_host(Kind::Message, &words));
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
        let files = in_words(&unsaved, &facts.places().project);
        let words = format!(
            "This would destroy unsaved work ({files}), and no snapshot of it could be taken: {cause}."
        );
        return Some(from_host(Kind::Ask, &words));
    }
    if !announced.is_empty() && verdict != Some(Kind::Ask) && event.carries(Kind::Message) {
        let files = in_words(&announced, &facts.places().project);
        // Name the snapshot, since a later call may destroy more before the user reads this.
        let id = taken.as_ref().map(|taken| taken.id.as_str()).unwrap_or_default();
        let words = format!(
            "This call destroys unsaved work ({files}). `hookhost undo {id}` brings it back."
        );
        return Some(from_host(Kind::Message, &words));
    }
    None
}

/// A disk that hangs must not hold back the answer.
fn take_in_time(request: &Arc<Request>, run: &Arc<Run>) -> Result<Snapshot, String> {
    let (request, run) = (Arc::clone(request), Arc::clone(run));
    let taken = watchdog::within(SNAPSHOT_TIME + LAST_COPY, move |_| {
        let (store, (trigger, before)) = (Store::of(run.facts.places()), trigger_of(&run.facts));
        let session = run.facts.payload.session_id().map(|id| text::clip(id, STORED_NAME_CHARS));
        let snapshot = Snapshot { session, ..store.new_snapshot(trigger, before) };
        let taken = snapshots::take(&store, snapshot, &request, &run.git);
        taken.inspect(|taken| learn_authors(taken, &run.facts)).map_err(|error| error.to_string())
    });
    taken.unwrap_or_else(|_| Err("it did not end in time".into()))
}

fn trigger_of(facts: &Facts) -> (Trigger, String) {
    let payload = &facts.payload;
    if matches!(payload.skill_event(), Some(SkillEvent::Prompt { .. })) {
        return (Trigger::Prompt, String::new());
    }
    if !payload.is_gate() {
        return (Trigger::Event, payload.event.clone());
    }
    match facts.call() {
        Some(ToolCall::Shell(line) | ToolCall::Powershell(line)) => {
            (Trigger::Call, text::clip(&line.text, 200))
        }
        _ => (Trigger::Call, text::clip(payload.tool_name().unwrap_or_default(), 200)),
    }
}

fn learn_authors(taken: &Snapshot, facts: &Facts) {
    let Some(session) = facts.session.folder() else { return };
    let without_content = |path: &Path| UsersFile { path: path.into(), size: 0, sha256: None };
    let saved = taken.files.iter().map(|file| match &file.content {
        Content::File { sha256, size, .. } => {
            UsersFile { path: file.path.clone(), size: *size, sha256: Some(sha256.clone()) }
        }
        Content::Symlink { .. } => without_content(&file.path),
    });
    let left_out = taken.left_out.iter().map(|file| without_content(&file.path));
    let is_prompt = taken.trigger == Trigger::Prompt;
    if let Err(error) =
        facts.session.authors().learn(session, saved.chain(left_out).collect(), is_prompt)
    {
        facts.sandbox.logs.failure(format!("cannot record which files are yours: {error}"));
    }
}

/// Lists files as in `notes.md, a.py, b.py and 2 more`.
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
