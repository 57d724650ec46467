//! The agents that call hookhost. Each has one folder here, which translates between its own
//! protocol and the common one in [`hookhost_event`].

pub mod claude;
mod codex;
mod command;
mod copilot;
mod cursor;
mod dialect;
mod gemini;
mod opencode;
mod settings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use hookhost_base::limits::PAYLOAD_BYTES;
use hookhost_base::{Diagnostic, Source};
use hookhost_event::payload::Fields;
use hookhost_event::{Answer, ClientProfile, Kind, Payload, ToolCall};
use hookhost_repo::Places;

/// Every client's files are protected under each of them.
pub const ALL: [&dyn Client; 6] = [
    &claude::ClaudeCode,
    &codex::CODEX,
    &gemini::GEMINI,
    &copilot::COPILOT,
    &opencode::OPENCODE,
    &cursor::CURSOR,
];
/// The one that is meant when nothing names another.
pub const DEFAULT: &dyn Client = ALL[0];

pub fn is_claude_code(client: &dyn Client) -> bool {
    client.name() == DEFAULT.name()
}

pub fn names() -> [&'static str; ALL.len()] {
    ALL.map(|client| client.name())
}

pub fn named(name: &str) -> Option<&'static dyn Client> {
    ALL.into_iter().find(|client| client.name() == name)
}

/// Who sent a payload that came through a command which names no client. Some clients run the
/// hooks in Claude Code's settings, with payloads of their own.
pub fn recognise(payload: &[u8]) -> &'static dyn Client {
    // Each of them sends one of these keys, so most of Claude Code's payloads need no second look.
    let has = |key: &str| memchr::memmem::find(payload, key.as_bytes()).is_some();
    let json =
        (has("\"timestamp\"") || has("\"cursor_version\"")).then(|| dialect::as_text(payload));
    let fields = json.as_deref().and_then(|json| serde_json::from_str::<Fields>(json).ok());
    fields
        .and_then(|fields| ALL.into_iter().find(|client| client.recognises(&fields)))
        .unwrap_or(DEFAULT)
}

fn require_within_limit(input: &[u8]) -> Result<(), String> {
    if input.len() as u64 > PAYLOAD_BYTES {
        return Err(format!("the payload is larger than the limit of {}", ByteSize(PAYLOAD_BYTES)));
    }
    Ok(())
}

/// serde's own message can quote the input, which may hold a secret.
fn not_an_object(error: serde_json::Error) -> String {
    format!("the payload is not a JSON object (line {}, column {})", error.line(), error.column())
}

/// An event calls `decode` and `complete`, then `call` and `can_prompt` as its hooks need them,
/// and `encode` last.
pub trait Client: Sync {
    /// As guests know it.
    fn name(&self) -> &'static str;

    /// Whether a payload is surely this client's.
    fn recognises(&self, _fields: &Fields) -> bool {
        false
    }

    /// `given_event` is for a payload that does not name its event.
    fn decode(&self, input: Vec<u8>, given_event: Option<&str>) -> Result<Payload, Unreadable>;

    /// Where the client started, if neither `CLAUDE_PROJECT_DIR` nor the hook's own folder says so.
    fn start_folder(&self, _payload: &Payload) -> Option<PathBuf> {
        None
    }

    /// Adds what the payload leaves out and the client's own files show.
    fn complete(&self, payload: Payload, places: &Places) -> Payload;

    /// The events that Claude Code would have sent besides, such as that of a skill which has loaded.
    fn implied_events(&self, _payload: &Payload, _places: &Places) -> Vec<Payload> {
        Vec::new()
    }

    /// What the tool call would do. None on an event that has no call.
    fn call(&self, payload: &Payload, places: &Places) -> Result<Option<ToolCall>, String>;

    /// Whether an ask would surely reach the user, or else stop the call.
    fn can_prompt(&self, payload: &Payload) -> bool;

    /// Whether the event for a failed call may also follow one that a hook has denied.
    fn reports_denials_as_failures(&self) -> bool {
        false
    }

    /// Whether it has anything like this event.
    fn sends(&self, _event: &str) -> bool {
        true
    }

    /// Whether its answer has a place for an effect that Claude Code takes on this event. For some
    /// effects that depends on the payload, and without one it tells whether there ever is.
    fn carries(&self, _event: &str, _kind: Kind, _payload: Option<&Payload>) -> bool {
        true
    }

    /// For a payload that could not be read, it gets one that has only the event's name.
    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply;

    /// The file that `init` edits, for the user or for the project.
    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf;

    /// A second place for a project's registration, which no stash or switch of branch reaches.
    fn standby(&self, places: &Places) -> Option<Standby>;

    /// The files from which it would run hookhost if it started here.
    fn registering_files(&self, places: &Places) -> Vec<PathBuf>;

    /// The text of a settings file once it registers hookhost for just these events.
    fn register(
        &self,
        settings: &Arc<Source>,
        needs: &Needs,
        how: &Registration,
    ) -> Result<String, Diagnostic>;

    /// The text of a settings file without what `register` put there. Empty if the file can go.
    fn unregister(&self, settings: &Arc<Source>) -> Result<String, Diagnostic>;

    /// The events that the client sends when it starts here, each with its timeout.
    fn registered_events(&self, places: &Places) -> BTreeMap<String, Duration>;

    /// The events for which one settings file runs hookhost.
    fn events_in(&self, settings: &Arc<Source>) -> BTreeMap<String, Duration>;

    /// As much of a timeout as it lets a hook have on this event.
    fn timeout_granted(&self, _event: &str, wanted: Duration) -> Duration {
        wanted
    }

    /// How many times it runs hookhost for one such event.
    fn registrations(&self, _event: &str, _places: &Places) -> usize {
        1
    }

    /// Whether it can run hookhost more than once for one event.
    fn repeats_itself(&self) -> bool {
        false
    }

    /// Whether it runs the hooks in Claude Code's settings too.
    fn reads_claude_settings(&self) -> bool {
        false
    }

    /// Why it would skip hookhost, though that is registered. `checks` knows Claude Code's reasons.
    fn obstacles(&self, _places: &Places) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Its folders and switches, for the guards.
    fn profile(&self, places: &Places) -> ClientProfile;

    /// Whether this process descends from one of its tool calls.
    fn has_started_this_process(&self) -> bool;

    /// The folders of a session's transcripts.
    fn transcript_folders(&self, payload: &Payload) -> Vec<PathBuf>;

    /// The folder that holds all of its transcripts.
    fn history_folder(&self, places: &Places) -> Option<PathBuf>;

    /// The project's transcripts in there, or folders of them.
    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf>;

    /// The folders in which the sessions that it still has started, as far as it tells.
    fn past_folders(&self, places: &Places) -> Vec<PathBuf>;

    /// The user's and the administrator's files that decide whether hookhost runs at all.
    fn controls(&self, places: &Places) -> Vec<PathBuf>;

    /// Every settings file that can apply to the project. No grant can write one.
    fn settings_files(&self, places: &Places) -> Vec<PathBuf>;
}

/// Input that is no payload, and the event that it seems to have been meant for.
#[derive(Debug)]
pub struct Unreadable {
    pub event: Option<String>,
    pub cause: String,
    pub can_prompt: bool,
}

/// What the process gives back to the client.
#[derive(Debug)]
pub struct Reply {
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub status: u8,
}

/// What the client needs to be told for one event.
#[derive(Clone, Debug, Default)]
pub struct Need {
    pub timeout: Duration,
    /// For FileChanged, whose matcher names the files to watch.
    pub watched: Vec<String>,
}

pub type Needs = BTreeMap<String, Need>;

#[derive(Default)]
pub struct Registration {
    pub fail_closed: bool,
    /// What follows `hookhost run`.
    pub arguments: String,
    /// The binary, quoted for a shell. None looks it up on `PATH`.
    pub program: Option<String>,
    /// The file also serves a checkout with another policy, so no event is taken out of it.
    pub only_adds: bool,
    /// It goes into the client's [`Standby`] file.
    pub is_standby: bool,
}

pub struct Standby {
    pub file: PathBuf,
    /// A file without which the client would not load that one, and its text.
    pub manifest: Option<(PathBuf, &'static str)>,
}

/// What follows `run` in a standby file that serves all projects.
pub const STANDBY_FLAG: &str = "--standby";

/// Each event once, with the longest of its timeouts.
fn longest_timeouts<Name: Ord>(
    timeouts: impl IntoIterator<Item = (Name, Duration)>,
) -> BTreeMap<Name, Duration> {
    let mut events = BTreeMap::new();
    for (event, timeout) in timeouts {
        let longest: &mut Duration = events.entry(event).or_default();
        *longest = timeout.max(*longest);
    }
    events
}

/// What the user runs to register hookhost with a client.
pub fn init_command(client: &dyn Client) -> String {
    match is_claude_code(client) {
        true => "hookhost init".into(),
        false => format!("hookhost init --client {}", client.name()),
    }
}

/// Those besides Claude Code with which `init` has been run here, or was meant to have been.
pub fn others_set_up(places: &Places) -> impl Iterator<Item = &'static dyn Client> {
    let is_set_up = move |client: &&dyn Client| {
        let files = [true, false].map(|is_users| client.settings_file(places, is_users));
        let mut sources = files.iter().filter_map(|file| Source::read(file).ok());
        // A file that no longer parses may still show that it was meant to run hookhost.
        let is_broken = |source: &Arc<Source>| {
            client.unregister(source).is_err()
                && source.text.contains(&format!("hookhost run --client {}", client.name()))
        };
        !client.registered_events(places).is_empty()
            || sources.any(|source| is_broken(&source) || has_own_entries(*client, &source))
    };
    ALL.into_iter().skip(1).filter(is_set_up)
}

/// The client's registering files, if it has any and each lies in a checkout, where git can remove it.
pub fn files_in_gits_reach(client: &dyn Client, places: &Places) -> Option<Vec<PathBuf>> {
    places.repository.as_ref()?;
    let files = Some(client.registering_files(places)).filter(|files| !files.is_empty())?;
    let checkouts = places.worktrees();
    let is_in_reach = |file: &PathBuf| checkouts.iter().any(|root| file.starts_with(root));
    files.iter().all(is_in_reach).then_some(files)
}

fn has_own_entries(client: &dyn Client, source: &Arc<Source>) -> bool {
    client.unregister(source).is_ok_and(|rest| rest != source.text)
        && !source.text.trim().is_empty()
}

/// The client besides Claude Code in whose folder, in any project, a hook file lies.
pub fn other_owner_of(file: &Path, places: &Places) -> Option<&'static dyn Client> {
    let folder = file.parent()?;
    let folder = if folder.ends_with("hooks") { folder.parent()? } else { folder };
    ALL.into_iter().skip(1).find(|client| {
        let profile = client.profile(places);
        folder.ends_with(profile.project_folder) || folder == Path::new(&profile.user_folder)
    })
}

/// Those besides Claude Code that the user seems to have.
pub fn others_installed(places: &Places) -> impl Iterator<Item = &'static dyn Client> {
    ALL.into_iter().skip(1).filter(|client| {
        let profile = client.profile(places);
        let is_its_own_folder = profile.project_folder.contains(client.name());
        Path::new(&profile.user_folder).is_dir()
            || (is_its_own_folder && places.project.join(&profile.project_folder).is_dir())
            || hookhost_base::disk::find_program(&profile.program).is_some()
    })
}

/// Claude Code's personal file, if it holds only hookhost's entries, which an event writes again.
pub fn restorable(places: &Places) -> Option<PathBuf> {
    let file = claude::settings::personal_file(places)?;
    let rest = DEFAULT.unregister(&Source::read(&file).ok()?).ok()?;
    (is_empty_object(&rest) && places.set_up_marker(DEFAULT.name()).exists()).then_some(file)
}

pub fn is_empty_object(json: &str) -> bool {
    json.split_whitespace().collect::<String>() == "{}"
}
