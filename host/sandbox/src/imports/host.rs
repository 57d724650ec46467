//! The `host` and `log` imports.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::SystemTime;

use hookhost_base::limits::{EFFECTS_PER_HOOK, LOG_ENTRIES_PER_HOOK, REASON_CHARS};
use hookhost_base::text;
use hookhost_policy::folders::AddedFolders;
use hookhost_policy::grants::Variables;
use hookhost_policy::trust::{self, Trust};
use hookhost_policy::{Hook, Policies, protected};
use hookhost_store::logs::{Level, Logs};
use hookhost_store::projects;
use serde_json::Value;

use crate::bindings::{host, log, types};
use crate::sandbox::Sandbox;
use crate::state::State;

impl State {
    /// Counts a log entry against the hook's limit. Commands, which the user runs, have no limit.
    pub(crate) fn may_log(&mut self) -> bool {
        self.log_entries += 1;
        self.log_entries <= LOG_ENTRIES_PER_HOOK || self.terminal.is_some()
    }

    /// The environment variables that the hook is granted, and that are set.
    pub(crate) fn granted_env(&self) -> impl Iterator<Item = (String, String)> {
        let of_process = || {
            let as_text = |text: OsString| text.into_string().ok();
            std::env::vars_os()
                .filter_map(|(name, value)| as_text(name).zip(as_text(value)))
                .collect()
        };
        let all: Vec<(String, String)> = self.sandbox.env.clone().unwrap_or_else(of_process);
        all.into_iter().filter(|(name, _)| self.hook.rights.sees_variable(name))
    }
}

impl types::Host for State {}

impl host::Host for State {
    fn name(&mut self) -> String {
        self.guest.name.clone()
    }

    fn config(&mut self) -> String {
        let guest = self.entered.as_ref().map_or(&self.guest, |(_, guest)| guest);
        Value::Object(self.project().config_of(guest)).to_string()
    }

    fn enter_project(&mut self, index: u32) -> Result<(), String> {
        let project =
            self.sandbox.all_projects.get(index as usize).ok_or("there is no such project")?;
        let places = project.places(&self.sandbox.places);
        let policies = Policies::load(&places, None);
        // A secret that only this project knows must not pass because its policy is broken.
        policies.require_sound().map_err(|problem| problem.to_string())?;
        let subcommand = self.hook.name.split_once(' ').map(|(_, word)| word);
        let filter_of = |hook: &Hook| hook.rights.through.as_ref().map(|it| it.name.clone());
        let mut command = (policies.command(self.hook.command_word(), subcommand))
            .filter(|it| it.runs_guest(&self.guest.name) && filter_of(it) == filter_of(&self.hook))
            .ok_or("its policy sets this command up differently; run it there, without --all")?;
        if !Trust::of(&places).permits(&command) {
            if !command.runs_before_approval() {
                return Err("its policy awaits `hookhost trust`".into());
            }
            command = Arc::new(trust::without_unapproved_config(&command));
        }
        let variables = Variables::without_transcripts(&places, &command.folder);
        let sandbox = Arc::new(Sandbox::new(&places, policies, Logs::kept()));
        let prepared = sandbox.prepare(&command, variables, None, &self.deadline);
        let (_, there) = prepared.map_err(|failure| failure.message)?;
        (self.filter, self.entered, self.activity) =
            (there.filter, Some((sandbox, there.guest)), None);
        Ok(())
    }

    fn variable(&mut self, name: String) -> Vec<String> {
        let paths = match name.as_str() {
            "protected" => protected::controls(&self.sandbox.places, self.sandbox.policy_files()),
            "namesakes" => projects::others_at_same_path(&self.sandbox.places)
                .into_iter()
                .map(|one| one.state)
                .collect(),
            "temp" => Vec::from_iter(std::env::var_os("TMPDIR").map(Into::into)),
            "added" if self.sandbox.is_managed => Vec::new(),
            "added" => AddedFolders::of(&self.sandbox.places).in_force,
            name => self.variables.get(name),
        };
        paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
    }

    fn env(&mut self, name: String) -> Option<String> {
        self.granted_env().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    fn environment(&mut self) -> Vec<(String, String)> {
        self.granted_env().collect()
    }

    fn now_ms(&mut self) -> u64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
    }

    fn time_left_ms(&mut self) -> Option<u64> {
        self.deadline.remaining().map(|left| left.as_millis() as u64)
    }

    fn filter_name(&mut self) -> Option<String> {
        self.hook.rights.through.as_ref().map(|filter| filter.name.clone())
    }

    fn apply_filter(&mut self, lines: Vec<u8>) -> Result<types::Filtered, String> {
        let filter = self.filter.as_mut().ok_or("the hook has no `through`")?;
        filter.apply(&lines, false).map_err(|failure| failure.message)
    }
}

impl log::Host for State {
    fn write(&mut self, level: log::Level, message: String) {
        let level = match level {
            log::Level::Info => Level::Info,
            log::Level::Warning => Level::Warning,
            log::Level::Error => Level::Error,
        };
        if self.may_log() {
            self.sandbox.logs.error(&self.guest.name, level, &message);
        }
    }

    fn trial(&mut self, mut effect: types::Effect) {
        if self.asked.trials.len() < EFFECTS_PER_HOOK {
            effect.text = text::clip(&effect.text, REASON_CHARS);
            self.asked.trials.push(effect.into());
        }
    }

    fn audit(&mut self, message: String) {
        if self.may_log() {
            self.sandbox.logs.audit(&self.guest.name, &message);
        }
    }
}
