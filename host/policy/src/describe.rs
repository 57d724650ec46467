//! Describes a hook: as policy keys, as an identity, and in words.

use std::path::Path;

use hookhost_base::limits::MIB;
use hookhost_base::text::commas;
use serde_json::{Map, Value, json};

use crate::guest::{Code, Guest};
use crate::hook::{Condition, Hook, Program, Script};
use crate::keys::{self, Group, Key, Setting};

impl Hook {
    /// The policy keys that define this hook, except those with default values.
    pub fn to_keys(&self) -> Map<String, Value> {
        self.keys_where(|_| true)
    }

    /// The part of [`Self::to_keys`] that `is_wanted` picks.
    pub(super) fn keys_where(&self, is_wanted: impl Fn(&Key) -> bool) -> Map<String, Value> {
        let mut keys: Vec<Key> = keys::of(self).filter(is_wanted).collect();
        keys.sort_by_key(|key| key.group);
        keys.iter().filter_map(|key| Some((key.name.to_owned(), to_json(key.setting)?))).collect()
    }

    /// Equal for two hooks that would do the same once an event has selected both.
    pub fn identity(&self) -> String {
        let keys = self.keys_where(|key| key.group != Group::Trigger && key.name != "timeout");
        let keys = Value::Object(keys).to_string();
        let folder = keys.contains("{policy}").then(|| self.folder.to_string_lossy());
        let guest = |guest: &Guest| match &guest.code {
            Code::Builtin(_) => json!([guest.config]),
            Code::File { path, .. } => json!([guest.config, path.to_string_lossy()]),
        };
        json!([keys, folder, self.guests().map(|g| guest(g)).collect::<Value>()]).to_string()
    }

    /// When the hook runs, such as `PreToolUse (Bash), with skill review`.
    pub fn trigger_in_words(&self) -> String {
        if self.is_command() {
            return format!("`hookhost {}`", self.name);
        }
        let mut words = commas(&self.on);
        if !self.matcher.matches_everything() {
            words += &format!(" ({})", self.matcher.text);
        }
        if let Some(when) = &self.when {
            let skills = when.skills.iter().map(|skill| format!("skill {skill}"));
            let agents = when.agents.iter().map(|agent| format!("agent {agent}"));
            words += &format!(", with {}", skills.chain(agents).collect::<Vec<_>>().join(" or "));
        }
        words + if self.once { ", once" } else { "" }
    }

    /// The hook's rights, one per line.
    pub fn rights_in_words(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Program::Script(script) = &self.program {
            lines.push(match self.confines_programs() {
                true => format!("runs, confined to the rights below: {script}"),
                false => format!("NOT SANDBOXED, runs with all your rights: {script}"),
            });
        }
        if !self.is_command() {
            let may = if self.may.is_empty() { "nothing".into() } else { commas(&self.may) };
            lines.push(format!("may answer: {may}"));
        }
        lines.extend(self.group_in_words(Group::Access));
        lines.extend(self.group_in_words(Group::Filter));
        lines.extend(self.group_in_words(Group::Command));
        if let Some(kind) = self.on_error {
            lines.push(format!("on error: {kind}"));
        }
        lines
    }

    fn group_in_words(&self, group: Group) -> impl Iterator<Item = String> {
        keys::of(self).filter(move |key| key.group == group).filter_map(|key| {
            let value = to_json(key.setting)?;
            let words = match key.setting {
                Setting::Commands(commands) => commas(commands),
                _ => in_words(&value),
            };
            Some(format!("{}: {words}", key.name))
        })
    }
}

impl Guest {
    /// The keys of its `[guest.NAME]` table, with its source relative to `folder`.
    pub fn to_keys(&self, folder: &Path) -> Map<String, Value> {
        let mut keys = Map::new();
        if let Code::File { path, pin } = &self.code {
            let source = path.strip_prefix(folder).unwrap_or(path);
            keys.insert("source".into(), source.to_string_lossy().into());
            if let Some(pin) = pin {
                keys.insert("sha256".into(), pin.as_str().into());
            }
        }
        if let Some(origin) = &self.origin {
            keys.insert("origin".into(), origin.as_str().into());
        }
        if !self.config.is_empty() {
            keys.insert("config".into(), self.config.clone().into());
        }
        keys
    }
}

impl std::fmt::Display for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Shell(line) => f.write_str(line),
            Self::Exec(words) => write!(f, "{words:?}"),
        }
    }
}

/// A setting as a policy spells it, or `None` for a default. Stored approvals hold these forms.
fn to_json(setting: Setting) -> Option<Value> {
    match setting {
        Setting::Flag(is_set) => is_set.then_some(true.into()),
        Setting::Switch(switch) => switch.map(Value::from),
        Setting::Commands([]) => None,
        Setting::Commands(commands) => {
            Some(commands.iter().map(|command| Value::from(command.words.as_slice())).collect())
        }
        Setting::Text(text) => text.map(Value::from),
        Setting::Names(names) => list_unless_empty(names.iter()),
        Setting::Patterns(patterns) => {
            list_unless_empty(patterns.iter().map(|pattern| &pattern.text))
        }
        Setting::Files(grant, files) => {
            let granted = files.iter().filter(|(given, _)| *given == grant);
            list_unless_empty(granted.map(|(_, pattern)| &pattern.text))
        }
        Setting::Size { bytes, default } => (bytes != default).then(|| size(bytes).into()),
        Setting::Duration(duration) => {
            Some(humantime::format_duration(duration?).to_string().into())
        }
        Setting::Events(events) => (!events.is_empty()).then(|| one_or_list(events)),
        Setting::Condition(condition) => condition.map(condition_to_json),
        Setting::Script(script) => match script? {
            Script::Shell(line) => Some(line.as_str().into()),
            Script::Exec(words) => Some(words.as_slice().into()),
        },
        Setting::Effects(effects) => Some(effects?.iter().map(|kind| kind.name()).collect()),
        Setting::OnError(kind) => Some(kind?.name().into()),
    }
}

fn condition_to_json(condition: &Condition) -> Value {
    let Condition { skills, agents, whole_session } = condition;
    let mut keys = Map::new();
    for (key, names) in [("skill", skills), ("agent", agents)] {
        if !names.is_empty() {
            keys.insert(key.into(), one_or_list(names));
        }
    }
    if *whole_session {
        keys.insert("scope".into(), "session".into());
    }
    keys.into()
}

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => commas(items.iter().map(in_words)),
        other => other.to_string(),
    }
}

fn list_unless_empty<'a>(items: impl Iterator<Item = &'a String>) -> Option<Value> {
    let items: Vec<&str> = items.map(String::as_str).collect();
    (!items.is_empty()).then(|| items.into())
}

fn one_or_list(items: &[String]) -> Value {
    if let [only] = items { only.as_str().into() } else { items.into() }
}

/// The size is never rounded, so that it reads back as the same number.
fn size(bytes: u64) -> String {
    if bytes.is_multiple_of(MIB) { format!("{}MiB", bytes / MIB) } else { format!("{bytes}B") }
}
