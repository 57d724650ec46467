//! The `host` and `log` imports.

use std::ffi::OsString;
use std::time::SystemTime;

use hookhost_base::limits::{EFFECTS_PER_HOOK, LOG_ENTRIES_PER_HOOK, REASON_CHARS};
use hookhost_base::text;
use hookhost_policy::folders::AddedFolders;
use hookhost_policy::protected;
use hookhost_store::logs::Level;
use hookhost_store::projects;
use serde_json::Value;

use crate::bindings::{host, log, types};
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
        Value::Object(self.sandbox.config_of(&self.guest)).to_string()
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
