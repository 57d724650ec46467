//! One coding agent: its constants, and its implementations of the client traits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::{Diagnostic, Source};
use hookhost_event::catalog::{CALL_STOPPED, POST_TOOL_USE, PRE_TOOL_USE};
use hookhost_event::{Kind, Payload};
use hookhost_repo::Places;

use crate::call::runs_in_background;
use crate::claude::settings;
use crate::history::History;
use crate::protocol::{Protocol, Replacing};
use crate::registration::{HookFormat, Registration, Standby, longest_timeouts};
use crate::vocabulary::Vocabulary;

pub struct Client {
    /// The name that guests see.
    pub name: &'static str,
    pub program: &'static str,
    /// An environment variable that the client sets for its agent's commands.
    pub agent_variable: &'static str,
    /// Whether the client also runs the hooks in Claude Code's settings.
    pub reads_claude_settings: bool,
    /// None for Claude Code, whose names are the common names.
    pub vocabulary: Option<&'static Vocabulary>,
    pub protocol: &'static dyn Protocol,
    pub registration: &'static dyn Registration,
    pub format: &'static dyn HookFormat,
    pub history: &'static dyn History,
    /// The guards use the remaining fields. `client-profile` in `wit/guest.wit` documents them.
    pub project_folder: &'static str,
    pub controls: &'static [&'static str],
    pub notes: &'static [&'static str],
    pub off_switch: Option<&'static str>,
    pub project_variables: &'static [&'static str],
    pub prompt_options: &'static [&'static str],
}

impl Client {
    /// Other clients may run hookhost twice for one event, and may report a denied call as failed.
    pub fn is_claude_code(&self) -> bool {
        self.vocabulary.is_none()
    }

    /// Whether the client has an equivalent of this event.
    pub fn sends(&self, event: &str) -> bool {
        event == CALL_STOPPED || self.vocabulary.is_none_or(|own| own.row(event).is_some())
    }

    /// Whether the client takes an effect that Claude Code takes on this event.
    pub fn carries(&self, event: &str, kind: Kind, payload: Option<&Payload>) -> bool {
        self.vocabulary.is_none_or(|own| own.carries(event, kind, payload))
    }

    /// When a hook can replace the output of the call that an event is about.
    pub fn replaces_output(&self, payload: &Payload) -> Replacing {
        let is_carried = self.carries(POST_TOOL_USE, Kind::Replace, Some(payload));
        match (payload.event.as_str(), payload.tool_name()) {
            _ if !is_carried => Replacing::Never,
            (POST_TOOL_USE, _) => Replacing::Always,
            (PRE_TOOL_USE, _) if runs_in_background(payload) => Replacing::Never,
            (PRE_TOOL_USE, Some("Bash" | "PowerShell")) => self.protocol.replaces_shell_output(),
            (PRE_TOOL_USE, _) => Replacing::Always,
            _ => Replacing::Never,
        }
    }

    pub fn has_started_this_process(&self) -> bool {
        std::env::var_os(self.agent_variable).is_some_and(|value| !value.is_empty() && value != "0")
    }

    /// The command that registers hookhost with this client.
    pub fn init_command(&self) -> String {
        match self.is_claude_code() {
            true => "hookhost init".into(),
            false => format!("hookhost init --client {}", self.name),
        }
    }

    /// The files from which the client would run hookhost if it started here.
    pub fn registering_files(&self, places: &Places) -> Vec<PathBuf> {
        let own = self.loaded(places).filter(|file| !self.format.events_in(file).is_empty());
        let mut files: Vec<PathBuf> = own.map(|file| file.path.clone()).collect();
        if self.reads_claude_settings && !files.is_empty() {
            files.extend(settings::files_at_start(places).into_iter().filter(|file| {
                file.starts_with(&places.project)
                    && !settings::events_registered_in(std::slice::from_ref(file)).is_empty()
            }));
        }
        files
    }

    /// The events that the client sends when it starts here, each with its timeout.
    pub fn registered_events(&self, places: &Places) -> BTreeMap<String, Duration> {
        longest_timeouts(self.loaded(places).flat_map(|file| self.format.events_in(&file)))
    }

    /// Whether hookhost is registered here for other events, and not for this one. It reads no
    /// further than the first file that has the event.
    pub fn omits(&self, event: &str, places: &Places) -> bool {
        let mut has_others = false;
        let has_it = self.loaded(places).any(|file| {
            let events = self.format.events_in(&file);
            has_others |= !events.is_empty();
            events.contains_key(event)
        });
        has_others && !has_it
    }

    /// How many times the client runs hookhost for one event, not counting a standby file.
    pub fn registrations(&self, event: &str, places: &Places) -> usize {
        if self.is_claude_code() || !self.sends(event) {
            return 1;
        }
        let own = self.hook_files(places).map(|file| self.format.events_in(&file));
        let borrowed =
            settings::files_of_project(places).into_iter().filter(|_| self.reads_claude_settings);
        let borrowed = borrowed.map(|file| settings::events_registered_in(&[file]));
        own.chain(borrowed).filter(|events| events.contains_key(event)).count()
    }

    /// Why the client would skip hookhost even though hookhost is registered.
    pub fn obstacles(&self, places: &Places) -> Vec<Diagnostic> {
        let in_files =
            self.hook_files(places).filter_map(|file| self.format.problem_in(&file, places));
        let has_standby = self.standby_in_use(places).is_some();
        in_files.chain(self.registration.obstacles(places, has_standby)).collect()
    }

    /// The files outside the project that decide whether hookhost runs at all.
    pub fn control_files(&self, places: &Places) -> Vec<PathBuf> {
        let standby = self.shared_standby(places).map(|standby| standby.file);
        self.registration.controls(places).into_iter().chain(standby).collect()
    }

    /// Every settings file that can apply to the project. No grant can write these files.
    pub fn settings_files(&self, places: &Places) -> Vec<PathBuf> {
        if self.is_claude_code() {
            return settings::files_of_project(places);
        }
        let folders =
            [self.registration.user_folder(places), places.project.join(self.project_folder)];
        let controls =
            folders.iter().flat_map(|folder| self.controls.iter().map(|name| folder.join(name)));
        controls.chain(self.registration.loaded_files(places)).collect()
    }

    pub(crate) fn hook_files(&self, places: &Places) -> impl Iterator<Item = Arc<Source>> {
        let files = self.registration.loaded_files(places);
        files.into_iter().filter_map(|file| Source::read(&file).ok())
    }

    fn loaded(&self, places: &Places) -> impl Iterator<Item = Arc<Source>> {
        self.hook_files(places).chain(self.standby_in_use(places))
    }

    /// A standby file in the client's config folder, which serves all projects. Claude Code's
    /// standby file is in the project instead.
    fn shared_standby(&self, places: &Places) -> Option<Standby> {
        self.vocabulary.and_then(|_| self.registration.standby(places))
    }

    /// A shared standby does nothing for a repository in which `init` has not run.
    fn standby_in_use(&self, places: &Places) -> Option<Arc<Source>> {
        let standby =
            self.shared_standby(places).filter(|_| places.set_up_marker(self.name).exists())?;
        let is_loaded = standby.manifest.is_none_or(|(manifest, _)| manifest.exists());
        Source::read(&standby.file).ok().filter(|_| is_loaded)
    }
}
