//! Claude Code: what it sends, accepts and keeps on disk.

pub mod decode;
pub mod encode;
pub mod mods;
mod older_shapes;
pub mod samples;
pub mod settings;
pub(super) mod tools;
pub mod transcripts;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::{Diagnostic, Source, platform};
use hookhost_event::{
    Answer, ClientProfile, FileAccess, FileAction, McpTool, Payload, ShellLine, ToolCall,
};
use hookhost_repo::Places;

use self::settings::Settings;
use crate::{Client, Needs, Registration, Reply, Standby, Unreadable};

pub struct ClaudeCode;

impl Client for ClaudeCode {
    fn name(&self) -> &'static str {
        tools::NAME
    }

    fn decode(&self, input: Vec<u8>, given_event: Option<&str>) -> Result<Payload, Unreadable> {
        decode::read(input, given_event)
    }

    fn complete(&self, payload: Payload, places: &Places) -> Payload {
        transcripts::fill_in_path(payload, places)
    }

    fn call(&self, payload: &Payload, places: &Places) -> Result<Option<ToolCall>, String> {
        let (project, home) = (places.project.to_string_lossy(), places.home.to_string_lossy());
        let folders = tools::Folders { cwd: payload.cwd(), project: &project, home: &home };
        payload.tool_name().map(|tool| tools::call(tool, payload.json(), &folders)).transpose()
    }

    fn can_prompt(&self, payload: &Payload) -> bool {
        decode::can_prompt(&payload.event, payload.permission_mode())
    }

    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply {
        encode::reply(answer, &payload.event, payload.is_older_shape)
    }

    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        if is_users { places.claude.clone() } else { places.project_config() }
            .join(settings::SHARED_FILE)
    }

    fn standby(&self, places: &Places) -> Option<Standby> {
        Some(Standby { file: settings::personal_file(places)?, manifest: None })
    }

    fn registering_files(&self, places: &Places) -> Vec<PathBuf> {
        let mut files = settings::files_at_start(places);
        files.retain(|file| !settings::events_registered_in(std::slice::from_ref(file)).is_empty());
        files
    }

    fn register(
        &self,
        source: &Arc<Source>,
        needs: &Needs,
        how: &Registration,
    ) -> Result<String, Diagnostic> {
        edited(source, |settings| settings.register(needs, how))
    }

    fn unregister(&self, source: &Arc<Source>) -> Result<String, Diagnostic> {
        edited(source, |settings| {
            let removed = settings.remove(|_, entry| settings::is_ours(entry));
            if source.path.ends_with(settings::LOCAL_FILE) && removed > 0 {
                settings.leave_hooks_to_others();
            }
            Ok(())
        })
    }

    fn registered_events(&self, places: &Places) -> BTreeMap<String, Duration> {
        settings::events_registered_in(&settings::files_at_start(places))
    }

    fn events_in(&self, source: &Arc<Source>) -> BTreeMap<String, Duration> {
        settings::events_in(Settings::parse(Arc::clone(source)).ok())
    }

    fn profile(&self, places: &Places) -> ClientProfile {
        tools::profile(places.claude.to_string_lossy().into_owned())
    }

    fn has_started_this_process(&self) -> bool {
        // `CLAUDECODE` will not do, since the editors' extensions set it in the user's own terminal.
        std::env::var_os("CLAUDE_CODE_CHILD_SESSION").is_some_and(|value| value == "1")
    }

    fn transcript_folders(&self, payload: &Payload) -> Vec<PathBuf> {
        transcripts::folders_of_session(payload)
    }

    fn history_folder(&self, places: &Places) -> Option<PathBuf> {
        Some(places.claude.join("projects"))
    }

    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf> {
        transcripts::folders_of_project(places)
    }

    fn past_folders(&self, places: &Places) -> Vec<PathBuf> {
        transcripts::starting_folders(places)
    }

    fn controls(&self, places: &Places) -> Vec<PathBuf> {
        vec![
            places.claude.join(settings::SHARED_FILE),
            places.home.join(".claude.json"),
            places.claude.join(".claude.json"),
            platform::managed_settings_folder().to_owned(),
        ]
    }

    fn settings_files(&self, places: &Places) -> Vec<PathBuf> {
        settings::files_of_project(places)
    }
}

/// The text after `edit`. An absent or empty file stays so until something is put in it.
fn edited(
    source: &Arc<Source>,
    edit: impl FnOnce(&Settings) -> Result<(), Diagnostic>,
) -> Result<String, Diagnostic> {
    let settings = Settings::parse(Arc::clone(source))?;
    let before = settings.text();
    edit(&settings)?;
    let after = settings.text();
    Ok(if after == before { source.text.clone() } else { after })
}
