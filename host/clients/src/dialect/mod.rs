//! A client other than Claude Code, as data and a few functions. Its events and tools get Claude
//! Code's names and shapes on the way in, and the answer its own spelling on the way out.

mod common;
mod patch;
pub mod registration;
mod said;
pub mod skills;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::{Diagnostic, Source};
use hookhost_event::catalog::GATES;
use hookhost_event::payload::{Fields, replace_lone_surrogates};
use hookhost_event::{Answer, ClientProfile, FileAction, Kind, Payload, ToolCall};
use hookhost_repo::Places;
use serde_json::Value;

use self::registration::Format;
use crate::claude::{self, tools};
use crate::{
    Client, Needs, Registration, Reply, Standby, Unreadable, longest_timeouts, not_an_object,
    require_within_limit,
};

pub use self::common::{Common, IN_SUBAGENT_PROMPT, Tool, text_in};
pub use self::said::{Said, object};

/// One of Claude Code's events, the client's own that stands for it, and what an answer can say.
pub struct EventRow(pub &'static str, pub &'static str, pub &'static [Kind]);

pub struct Dialect {
    pub name: &'static str,
    pub program: &'static str,
    /// Of two rows with the same native name, the first is what that name usually means.
    pub events: &'static [EventRow],
    pub tools: &'static [Tool],
    pub can_prompt: bool,
    pub reads_claude_settings: bool,
    /// A variable that it sets for the commands of its agent.
    pub agent_variable: &'static str,

    pub recognises: fn(&Fields) -> bool,
    /// Puts the fields into the common shape. The event may keep its native name.
    pub translate: fn(&mut Common),
    pub start_folder: fn(&Payload) -> Option<PathBuf>,
    pub complete: fn(Payload, &Places) -> Payload,
    pub implied_events: fn(&Payload, &Places) -> Vec<Payload>,
    /// Null for no output.
    pub spell: fn(&Said, &Payload) -> Value,
    /// Whether it can replace the output of this call.
    pub can_replace: fn(&Payload) -> bool,

    /// Its config folder, and the name of the one in a project.
    pub user_folder: fn(&Places) -> PathBuf,
    pub project_folder: &'static str,
    pub settings_file: fn(&Places, is_users: bool) -> PathBuf,
    /// A file of hookhost's own in the client's config folder, if the client loads such a file.
    pub standby: fn(&Places) -> Option<Standby>,
    pub format: Format,
    pub obstacles: fn(&Places) -> Vec<Diagnostic>,
    /// As in [`ClientProfile`].
    pub controls: &'static [&'static str],
    pub notes: &'static [&'static str],
    pub off_switch: Option<&'static str>,
    /// The files outside those folders that decide which hooks run.
    pub other_controls: fn(&Places) -> Vec<PathBuf>,

    /// Within its config folder.
    pub history_folder: Option<&'static str>,
    /// Finds the project's transcripts in that folder.
    pub past_transcripts: fn(&Path, &Places) -> Vec<PathBuf>,
    /// The folders in which the sessions in there started.
    pub past_folders: fn(&Path, &Places) -> Vec<PathBuf>,
}

/// A payload's bytes as JSON that a strict parser takes.
pub fn as_text(bytes: &[u8]) -> String {
    let mut bytes = bytes.to_vec();
    replace_lone_surrogates(&mut bytes);
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()
}

/// A folder that an environment variable names, or else the usual one in the home folder.
pub fn folder_from(variable: &str, usual: &str, places: &Places) -> PathBuf {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.unwrap_or_else(|| places.home.join(usual))
}

/// The first line of a transcript.
pub fn header_of(transcript: &Path) -> Option<Value> {
    use std::io::BufRead;
    let (file, _) = hookhost_base::disk::open_regular(transcript).ok()?;
    let line =
        std::io::BufReader::new(file.take(hookhost_base::limits::MIB)).lines().next()?.ok()?;
    serde_json::from_str(&line).ok()
}

/// The files that lie exactly so many folders down.
pub fn files_at_depth(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(depth + 1)
        .max_depth(depth + 1)
        .into_iter()
        .flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

impl Dialect {
    fn common_name<'a>(&self, native: &'a str) -> &'a str {
        self.events.iter().find(|row| row.1 == native).map_or(native, |row| row.0)
    }

    fn row(&self, event: &str) -> Option<&EventRow> {
        self.events.iter().find(|row| row.0 == event)
    }

    fn read(&'static self, bytes: &[u8], given_event: Option<&str>) -> Result<Payload, String> {
        require_within_limit(bytes)?;
        let original = serde_json::from_str(&as_text(bytes)).map_err(not_an_object)?;
        let mut common = Common::new(self, original, given_event);
        (self.translate)(&mut common);
        let event = common.text("hook_event_name").ok_or("the payload does not name its event")?;
        common.set("hook_event_name", self.common_name(event).to_owned());
        Ok(common.finish())
    }

    fn own_settings(&self, places: &Places) -> impl Iterator<Item = Arc<Source>> {
        self.settings_files_in_use(places).into_iter().filter_map(|file| Source::read(&file).ok())
    }

    /// It does nothing for a repository in which `init` has not run.
    pub fn standby_in_use(&self, places: &Places) -> Option<Arc<Source>> {
        let standby =
            (self.standby)(places).filter(|_| places.set_up_marker(self.name).exists())?;
        let is_loaded = standby.manifest.is_none_or(|(manifest, _)| manifest.exists());
        Source::read(&standby.file).ok().filter(|_| is_loaded)
    }

    fn settings_files_in_use(&self, places: &Places) -> [PathBuf; 2] {
        [true, false].map(|is_users| (self.settings_file)(places, is_users))
    }
}

/// The session's id, if it can be a step in a path without leading elsewhere.
pub fn plain_session_id(payload: &Payload) -> Option<&str> {
    payload.session_id().filter(|id| id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
}

impl Client for &'static Dialect {
    fn name(&self) -> &'static str {
        self.name
    }

    fn recognises(&self, fields: &Fields) -> bool {
        (self.recognises)(fields)
    }

    fn decode(&self, input: Vec<u8>, given_event: Option<&str>) -> Result<Payload, Unreadable> {
        self.read(&input, given_event).map_err(|cause| {
            let sent = ["hook_event_name", "hook"]
                .iter()
                .find_map(|key| claude::decode::guess_field(&input, key));
            let event = given_event.or(sent).map(|event| self.common_name(event).into());
            Unreadable { event, cause, can_prompt: self.can_prompt }
        })
    }

    fn start_folder(&self, payload: &Payload) -> Option<PathBuf> {
        (self.start_folder)(payload).filter(|folder| folder.is_absolute() && folder.is_dir())
    }

    fn complete(&self, payload: Payload, places: &Places) -> Payload {
        (self.complete)(payload, places)
    }

    fn implied_events(&self, payload: &Payload, places: &Places) -> Vec<Payload> {
        (self.implied_events)(payload, places)
    }

    fn call(&self, payload: &Payload, places: &Places) -> Result<Option<ToolCall>, String> {
        if let Some(cause) = payload.field(common::INPUT_ERROR) {
            return Err(cause);
        }
        let Some(calls) = payload.field::<Vec<Value>>(common::CALLS) else {
            return claude::ClaudeCode.call(payload, places);
        };
        let (project, home) = (places.project.to_string_lossy(), places.home.to_string_lossy());
        let folders = tools::Folders { cwd: payload.cwd(), project: &project, home: &home };
        let mut files = Vec::new();
        for call in calls {
            let tool = call["tool_name"].as_str().unwrap_or_default();
            let ToolCall::Files(mut more) = tools::call(tool, &call.to_string(), &folders)? else {
                continue;
            };
            if call[common::DELETES] == true {
                more.iter_mut()
                    .for_each(|file| (file.action, file.recursive) = (FileAction::Delete, true));
            }
            files.extend(more);
        }
        Ok(Some(ToolCall::Files(files)))
    }

    fn can_prompt(&self, payload: &Payload) -> bool {
        self.can_prompt || !GATES.contains(&payload.event.as_str())
    }

    fn reports_denials_as_failures(&self) -> bool {
        true
    }

    fn sends(&self, event: &str) -> bool {
        self.row(event).is_some()
    }

    fn carries(&self, event: &str, kind: Kind, payload: Option<&Payload>) -> bool {
        let fits_payload = |payload: &Payload| match kind {
            // One new input cannot stand for several files.
            Kind::Rewrite => !payload.has(common::CALLS),
            Kind::Replace => (self.can_replace)(payload),
            _ => true,
        };
        self.row(event).is_some_and(|row| row.2.contains(&kind)) && payload.is_none_or(fits_payload)
    }

    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply {
        let spelled = (self.spell)(&Said::of(answer, payload, self), payload);
        Reply { stdout: (!spelled.is_null()).then(|| spelled.to_string()), stderr: None, status: 0 }
    }

    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        (self.settings_file)(places, is_users)
    }

    fn standby(&self, places: &Places) -> Option<Standby> {
        (self.standby)(places)
    }

    fn registering_files(&self, places: &Places) -> Vec<PathBuf> {
        let own = self.own_settings(places).chain(self.standby_in_use(places));
        let own = own.filter(|source| !self.events_in(source).is_empty());
        let mut files: Vec<PathBuf> = own.map(|source| source.path.clone()).collect();
        if self.reads_claude_settings && !files.is_empty() {
            let claudes = claude::ClaudeCode.registering_files(places).into_iter();
            files.extend(claudes.filter(|file| file.starts_with(&places.project)));
        }
        files
    }

    fn register(
        &self,
        source: &Arc<Source>,
        needs: &Needs,
        how: &Registration,
    ) -> Result<String, Diagnostic> {
        let native =
            needs.iter().filter_map(|(event, need)| Some((self.row(event)?.1, need.timeout)));
        let timeouts = longest_timeouts(native);
        self.format.register(self, source, &timeouts, how)
    }

    fn unregister(&self, source: &Arc<Source>) -> Result<String, Diagnostic> {
        self.format.register(self, source, &BTreeMap::new(), &Registration::default())
    }

    fn registered_events(&self, places: &Places) -> BTreeMap<String, Duration> {
        let sources = self.own_settings(places).chain(self.standby_in_use(places));
        longest_timeouts(sources.flat_map(|source| self.events_in(&source)))
    }

    fn events_in(&self, source: &Arc<Source>) -> BTreeMap<String, Duration> {
        let native = self.format.registered(self, Arc::clone(source));
        self.events.iter().filter_map(|row| Some((row.0.into(), *native.get(row.1)?))).collect()
    }

    fn timeout_granted(&self, event: &str, wanted: Duration) -> Duration {
        self.row(event).map_or(wanted, |row| self.format.timeout_granted(self, row.1, wanted))
    }

    fn registrations(&self, event: &str, places: &Places) -> usize {
        if !self.sends(event) {
            return 1;
        }
        let own =
            self.own_settings(places).filter(|source| self.events_in(source).contains_key(event));
        let claudes = claude::settings::files_of_project(places).into_iter().filter(|file| {
            self.reads_claude_settings
                && claude::settings::events_registered_in(std::slice::from_ref(file))
                    .contains_key(event)
        });
        own.count() + claudes.count()
    }

    fn repeats_itself(&self) -> bool {
        true
    }

    fn reads_claude_settings(&self) -> bool {
        self.reads_claude_settings
    }

    fn obstacles(&self, places: &Places) -> Vec<Diagnostic> {
        let files = self.settings_files_in_use(places);
        let in_files = files.iter().filter_map(|file| self.format.problem_in(self, file, places));
        in_files.chain((self.obstacles)(places)).collect()
    }

    fn profile(&self, places: &Places) -> ClientProfile {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        ClientProfile {
            name: self.name.into(),
            program: self.program.into(),
            user_folder: (self.user_folder)(places).to_string_lossy().into_owned(),
            project_folder: self.project_folder.into(),
            controls: owned(self.controls),
            notes: owned(self.notes),
            project_variables: Vec::new(),
            off_switch: self.off_switch.map(Into::into),
            prompt_options: Vec::new(),
        }
    }

    fn has_started_this_process(&self) -> bool {
        std::env::var_os(self.agent_variable).is_some_and(|value| !value.is_empty())
    }

    fn transcript_folders(&self, payload: &Payload) -> Vec<PathBuf> {
        claude::ClaudeCode.transcript_folders(payload)
    }

    fn history_folder(&self, places: &Places) -> Option<PathBuf> {
        self.history_folder.map(|folder| (self.user_folder)(places).join(folder))
    }

    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf> {
        Client::history_folder(self, places)
            .map(|folder| (self.past_transcripts)(&folder, places))
            .unwrap_or_default()
    }

    fn past_folders(&self, places: &Places) -> Vec<PathBuf> {
        Client::history_folder(self, places)
            .map(|folder| (self.past_folders)(&folder, places))
            .unwrap_or_default()
    }

    fn controls(&self, places: &Places) -> Vec<PathBuf> {
        let standby = (self.standby)(places).map(|standby| standby.file);
        (self.other_controls)(places).into_iter().chain(standby).collect()
    }

    fn settings_files(&self, places: &Places) -> Vec<PathBuf> {
        let folders = [(self.user_folder)(places), places.project.join(self.project_folder)];
        let controls =
            folders.iter().flat_map(|folder| self.controls.iter().map(|name| folder.join(name)));
        controls.chain(self.settings_files_in_use(places)).collect()
    }
}
