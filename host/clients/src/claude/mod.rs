//! Claude Code: what it sends, accepts and keeps on disk.

mod encode;
pub mod mods;
mod older_shapes;
pub mod samples;
pub mod settings;
mod transcripts;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::{Diagnostic, Source, platform};
use hookhost_event::{Answer, Payload, catalog};
use hookhost_repo::Places;

use crate::client::Client;
use crate::protocol::{Protocol, Replacing, Reply};
use crate::registration::{EntryOptions, HookFormat, Needs, Registration, Standby};
use crate::settings::Settings;
use crate::shell::{self, Dialect};

pub static CLIENT: Client = Client {
    name: "claude",
    program: "claude",
    // Not `CLAUDECODE`: editor extensions set that variable in the user's own terminal too.
    agent_variable: "CLAUDE_CODE_CHILD_SESSION",
    reads_claude_settings: false,
    vocabulary: None,
    protocol: &ClaudeCode,
    registration: &ClaudeCode,
    format: &ClaudeCode,
    history: &transcripts::Transcripts,
    project_folder: ".claude",
    controls: &["settings.json", "settings.local.json", "hookhost.toml", "hooks", "guests"],
    notes: &[
        "plans",
        "todos/*",
        "tasks/*",
        "memory/*",
        "agent-memory/*",
        "projects/*/memory",
        "CLAUDE.md",
    ],
    off_switch: Some(settings::OFF_SWITCH),
    project_variables: &["CLAUDE_PROJECT_DIR"],
    prompt_options: &["-p", "--print"],
};

struct ClaudeCode;

impl Protocol for ClaudeCode {
    /// Claude Code's shape is the common shape, so only older callers' payloads are translated.
    fn decode(&self, sent: Payload, given_event: Option<&str>) -> Result<Payload, String> {
        let named = Some(sent.event.as_str()).filter(|event| !event.is_empty());
        let event = named
            .or(given_event)
            .ok_or("the payload has no `hook_event_name`, and no --event was given")?;
        if named.is_some() && !older_shapes::applies_to(&sent) {
            return Ok(sent);
        }
        let mut payload = Payload::of(&older_shapes::modernise(sent.json(), event)?);
        payload.is_older_shape = named.is_none();
        Ok(payload)
    }

    /// In `bypassPermissions` the client drops an ask and runs the call if the call touches a file
    /// that the client deems sensitive. The list of those files is not known, and an unknown mode
    /// may behave the same. The client never prompts for a skill's inline command.
    fn can_prompt(&self, payload: &Payload) -> bool {
        const PROMPTING_MODES: [&str; 5] = ["default", "acceptEdits", "auto", "dontAsk", "plan"];
        match payload.event.as_str() {
            catalog::PRE_SKILL_SHELL_COMMAND => false,
            catalog::PRE_TOOL_USE => {
                payload.permission_mode().is_none_or(|mode| PROMPTING_MODES.contains(&mode))
            }
            _ => true,
        }
    }

    fn dialect(&self) -> Dialect {
        shell::of_claude_code()
    }

    fn replaces_shell_output(&self) -> Replacing {
        Replacing::UnlessItFails
    }

    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply {
        encode::reply(answer, &payload.event, payload.is_older_shape)
    }
}

impl Registration for ClaudeCode {
    fn user_folder(&self, places: &Places) -> PathBuf {
        places.claude.clone()
    }

    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        if is_users { places.claude.clone() } else { places.project_config() }
            .join(settings::SHARED_FILE)
    }

    fn loaded_files(&self, places: &Places) -> Vec<PathBuf> {
        settings::files_at_start(places)
    }

    fn standby(&self, places: &Places) -> Option<Standby> {
        Some(Standby { file: settings::personal_file(places)?, manifest: None })
    }

    fn controls(&self, places: &Places) -> Vec<PathBuf> {
        vec![
            places.claude.join(settings::SHARED_FILE),
            places.home.join(".claude.json"),
            places.claude.join(".claude.json"),
            platform::managed_settings_folder().to_owned(),
        ]
    }
}

impl HookFormat for ClaudeCode {
    fn register(
        &self,
        file: &Arc<Source>,
        needs: &Needs,
        how: &EntryOptions,
    ) -> Result<String, Diagnostic> {
        edited(file, |settings| settings.register(needs, how))
    }

    fn unregister(&self, file: &Arc<Source>) -> Result<String, Diagnostic> {
        edited(file, |settings| {
            let removed = settings.remove(|_, entry| settings::is_ours(entry));
            if file.path.ends_with(settings::LOCAL_FILE) && removed > 0 {
                settings.unset_disable_all_hooks();
            }
            Ok(())
        })
    }

    fn events_in(&self, file: &Arc<Source>) -> BTreeMap<String, Duration> {
        settings::events_in(file)
    }
}

/// The file's text after `edit`. A missing or empty file stays empty if `edit` adds nothing.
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
