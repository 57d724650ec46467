//! One event, in the common shape into which each client's own is translated.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::catalog::{self, Event};
use crate::matcher::Matcher;

/// Longer strings are content, and no id, name or path.
const LONGEST_NAME: usize = 8192;

#[derive(Clone, Debug)]
pub struct Payload {
    pub event: String,
    /// True for a caller from before `hook_event_name`.
    pub is_older_shape: bool,
    /// For a call on several files, such as a patch, the same event for each file alone. Claude
    /// Code has no such calls, so a hook that is written for it expects one file at a time.
    pub parts: Vec<Payload>,
    /// Strict JSON on one line.
    json: Arc<str>,
    /// The short top-level strings.
    names: BTreeMap<String, String>,
}

/// What an event says about skills.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkillEvent {
    /// The user sent a prompt. `command` is its leading `/name`, or empty.
    Prompt {
        command: String,
    },
    Typed {
        name: String,
    },
    /// The model asked for a skill, and may yet be refused.
    Called {
        name: String,
    },
    Loaded {
        name: String,
    },
}

/// The top level of a payload, with each value still unparsed.
pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

impl Payload {
    /// `json` must be in the common shape already, and `fields` its top level.
    pub fn new(event: String, json: &str, fields: &Fields) -> Self {
        let names = (fields.iter())
            .filter(|(_, value)| value.get().starts_with('"') && value.get().len() <= LONGEST_NAME)
            .filter_map(|(key, value)| Some((key.clone(), serde_json::from_str(value.get()).ok()?)))
            .collect();
        // In valid JSON, a line break can only stand between tokens.
        let json =
            if json.contains('\n') { json.replace(['\n', '\r'], "").into() } else { json.into() };
        Self { event, is_older_shape: false, parts: Vec::new(), json, names }
    }

    /// From an object in the common shape.
    pub fn of(object: &Value) -> Self {
        let (event, json) =
            (object["hook_event_name"].as_str().unwrap_or_default(), object.to_string());
        Self::new(event.into(), &json, &serde_json::from_str(&json).unwrap_or_default())
    }

    /// The same event as a guest behind a filter sees it. Ids and paths stay as they were.
    pub fn with_filtered_json(&self, json: &str) -> Self {
        Self { json: json.into(), parts: Vec::new(), ..self.clone() }
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    /// A top-level field, if it is there and has the type asked for.
    pub fn field<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.fields().get(key)?.get()).ok()
    }

    /// The same event with one field replaced, in the whole and in each of its parts.
    pub fn with_field(&self, key: &str, value: &Value) -> Self {
        let changed = serde_json::value::to_raw_value(value).and_then(|raw| {
            let mut fields = self.fields();
            fields.insert(key.to_owned(), &raw);
            serde_json::to_string(&fields)
        });
        let mut names = self.names.clone();
        names.extend(value.as_str().map(|name| (key.to_owned(), name.to_owned())));
        Self {
            event: self.event.clone(),
            is_older_shape: self.is_older_shape,
            parts: self.parts.iter().map(|part| part.with_field(key, value)).collect(),
            json: changed.map_or_else(|_| Arc::clone(&self.json), Into::into),
            names,
        }
    }

    fn fields(&self) -> Fields<'_> {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    pub fn has(&self, key: &str) -> bool {
        self.names.contains_key(key) || self.fields().contains_key(key)
    }

    fn name(&self, key: &str) -> Option<&str> {
        self.names.get(key).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn session_id(&self) -> Option<&str> {
        self.name("session_id")
    }

    pub fn prompt_id(&self) -> Option<&str> {
        self.name("prompt_id")
    }

    pub fn cwd(&self) -> Option<&str> {
        self.name("cwd")
    }

    pub fn transcript_path(&self) -> Option<&str> {
        self.name("transcript_path")
    }

    pub fn agent_id(&self) -> Option<&str> {
        self.name("agent_id")
    }

    pub fn agent_type(&self) -> Option<&str> {
        self.name("agent_type")
    }

    pub fn agent_transcript_path(&self) -> Option<&str> {
        self.name("agent_transcript_path")
    }

    pub fn tool_name(&self) -> Option<&str> {
        self.name("tool_name")
    }

    pub fn is_mcp_call(&self) -> bool {
        self.tool_name().is_some_and(|tool| tool.starts_with("mcp__"))
    }

    pub fn permission_mode(&self) -> Option<&str> {
        self.name("permission_mode")
    }

    pub fn tool_use_id(&self) -> Option<&str> {
        self.name("tool_use_id")
    }

    /// Whether a Stop hook has already sent the model back in this turn.
    pub fn is_repeated_stop(&self) -> bool {
        self.field("stop_hook_active") == Some(true)
    }

    pub fn as_event(&self, event: &str) -> Self {
        let mut payload = self.with_field("hook_event_name", &event.into());
        payload.parts.iter_mut().for_each(|part| part.event = event.into());
        Self { event: event.into(), ..payload }
    }

    /// The parts were made from the old input, so they go with it.
    pub fn with_tool_input(&self, input: &Value) -> Self {
        Self { parts: Vec::new(), ..self.with_field("tool_input", input) }
    }

    pub fn with_tool_output(&self, output: &Value) -> Self {
        self.with_field("tool_response", output)
    }

    pub fn is_selected_by(&self, matcher: &Matcher) -> bool {
        if self.parts.iter().any(|part| part.is_selected_by(matcher)) {
            return true;
        }
        // The client ignores a matcher here. Heeding it spares most batches a guest.
        if self.event == catalog::POST_TOOL_BATCH && !matcher.matches_everything() {
            #[derive(serde::Deserialize)]
            struct Call {
                tool_name: String,
            }
            let calls: Vec<Call> = self.field("tool_calls").unwrap_or_default();
            return calls.iter().any(|call| matcher.matches(&call.tool_name));
        }
        let Some(field) = Event::named(&self.event).subject else { return true };
        match self.names.get(field) {
            Some(path) if self.event == catalog::FILE_CHANGED => {
                let is_named = |name| std::path::Path::new(path).ends_with(name);
                matcher.matches_everything() || matcher.names().any(is_named)
            }
            Some(subject) => matcher.matches(subject),
            None => matcher.matches_everything() || Event::known(&self.event).is_none(),
        }
    }

    pub fn skill_event(&self) -> Option<SkillEvent> {
        let bare = |name: &str| name.trim().trim_start_matches('/').to_owned();
        let called = || Some(bare(self.field::<Value>("tool_input")?["skill"].as_str()?));
        match (self.event.as_str(), self.tool_name()) {
            (catalog::USER_PROMPT_EXPANSION, _) => {
                Some(SkillEvent::Typed { name: bare(self.name("command_name")?) })
            }
            (catalog::USER_PROMPT_SUBMIT, _) => {
                let prompt: String = self.field("prompt")?;
                let command = prompt.strip_prefix('/').and_then(|p| p.split_whitespace().next());
                let command = hookhost_base::text::clip(command.unwrap_or_default(), 200);
                // A background agent's result arrives as a prompt that nobody typed.
                (!prompt.starts_with("<task-notification>"))
                    .then_some(SkillEvent::Prompt { command })
            }
            (catalog::PRE_TOOL_USE, Some("Skill")) => Some(SkillEvent::Called { name: called()? }),
            (catalog::POST_TOOL_USE, Some("Skill")) => {
                let failed =
                    self.field::<Value>("tool_response").is_some_and(|r| r["success"] == false);
                called().filter(|_| !failed).map(|name| SkillEvent::Loaded { name })
            }
            _ => None,
        }
    }
}

/// The client passes on half an emoji as `\ud83d`, which strict JSON parsers refuse.
pub fn replace_lone_surrogates(json: &mut [u8]) {
    fn unit(json: &[u8], at: usize) -> Option<u16> {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    }
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        at += match unit(json, at) {
            Some(0xd800..=0xdbff) if matches!(unit(json, at + 6), Some(0xdc00..=0xdfff)) => 12,
            Some(0xd800..=0xdfff) => {
                json[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
}
