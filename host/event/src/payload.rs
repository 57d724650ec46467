//! One event, in the common shape into which each client's payload is translated.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::catalog::{self, Event};
use crate::matcher::Matcher;

/// A longer string is content, never an id, a name or a path.
const LONGEST_NAME: usize = 8192;

#[derive(Clone, Debug, Default)]
pub struct Payload {
    pub event: String,
    /// True for an older caller, whose payload has no `hook_event_name`.
    pub is_older_shape: bool,
    /// For a call on several files, such as a patch, the same event for each file alone. Claude
    /// Code has no such calls, so a hook that is written for it expects one file at a time.
    pub parts: Vec<Payload>,
    /// Strict JSON on one line.
    json: Arc<str>,
    /// The byte range in `json` of each top-level value.
    fields: Arc<BTreeMap<String, std::ops::Range<usize>>>,
    /// The short top-level strings.
    names: BTreeMap<String, String>,
}

/// What an event says about skills.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkillEvent {
    /// The user sent a prompt. `command` is its leading `/name`, or empty.
    Prompt {
        command: String,
    },
    Typed {
        name: String,
    },
    /// The model asked for a skill. The call may still be denied.
    Called {
        name: String,
    },
    Loaded {
        name: String,
    },
}

impl Payload {
    /// Reads the top level of a JSON object. Its values are parsed when they are asked for.
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let values: BTreeMap<String, &RawValue> = serde_json::from_str(json)?;
        // In valid JSON, a line break can only stand between tokens.
        if json.contains('\n') {
            return Self::parse(&json.replace(['\n', '\r'], ""));
        }
        let names: BTreeMap<String, String> = (values.iter())
            .filter(|(_, value)| value.get().starts_with('"') && value.get().len() <= LONGEST_NAME)
            .filter_map(|(key, value)| Some((key.clone(), serde_json::from_str(value.get()).ok()?)))
            .collect();
        let place = |(key, value): (String, &RawValue)| {
            let start = value.get().as_ptr().addr() - json.as_ptr().addr();
            (key, start..start + value.get().len())
        };
        Ok(Self {
            event: names.get("hook_event_name").cloned().unwrap_or_default(),
            is_older_shape: false,
            parts: Vec::new(),
            json: json.into(),
            fields: Arc::new(values.into_iter().map(place).collect()),
            names,
        })
    }

    /// Builds a payload from an object in the common shape.
    pub fn of(object: &Value) -> Self {
        Self::parse(&object.to_string()).unwrap_or_default()
    }

    /// The same event as a guest behind a filter sees it. Ids and paths stay as they were.
    pub fn with_filtered_json(&self, json: &str) -> Self {
        let fields =
            Self::parse(json).unwrap_or_else(|_| Self { json: json.into(), ..Self::default() });
        Self { event: self.event.clone(), names: self.names.clone(), ..fields }
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    /// The JSON text of a top-level field.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.json.get(self.fields.get(key)?.clone())
    }

    /// A top-level field, if it is there and has the type asked for.
    pub fn field<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    /// The same event with one field replaced, in the whole and in each of its parts.
    pub fn with_field(&self, key: &str, value: &Value) -> Self {
        let others = self.fields.keys().filter_map(|key| Some((key.as_str(), self.raw(key)?)));
        let text = value.to_string();
        let fields: BTreeMap<&str, &str> = others.chain([(key, text.as_str())]).collect();
        let fields: Vec<String> =
            fields.iter().map(|(&key, value)| format!("{}:{value}", Value::from(key))).collect();
        Self {
            is_older_shape: self.is_older_shape,
            parts: self.parts.iter().map(|part| part.with_field(key, value)).collect(),
            ..Self::parse(&format!("{{{}}}", fields.join(","))).unwrap_or_else(|_| self.clone())
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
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

    /// Whether the agent or a subagent is about to stop, so that a denial sends it back to work.
    pub fn is_stop(&self) -> bool {
        [catalog::STOP, catalog::SUBAGENT_STOP].contains(&self.event.as_str())
    }

    /// Whether a Stop hook has already made the model continue in this turn.
    pub fn is_repeated_stop(&self) -> bool {
        self.field("stop_hook_active") == Some(true)
    }

    pub fn as_event(&self, event: &str) -> Self {
        self.with_field("hook_event_name", &event.into())
    }

    /// Whether the event comes before a call, and can stop it.
    pub fn is_gate(&self) -> bool {
        catalog::GATES.contains(&self.event.as_str())
    }

    pub fn is_about_a_call(&self) -> bool {
        self.tool_name().is_some() || self.event == catalog::POST_TOOL_BATCH
    }

    pub fn is_call_end(&self) -> bool {
        catalog::CALL_ENDS.contains(&self.event.as_str())
    }

    /// Replaces the tool input, and drops the parts, which were made from the old input.
    pub fn with_tool_input(&self, input: &Value) -> Self {
        Self { parts: Vec::new(), ..self.with_field("tool_input", input) }
    }

    /// The field that holds what a call that has ended gave the model.
    pub fn output_key(&self) -> &'static str {
        if self.event == catalog::POST_TOOL_USE_FAILURE { "error" } else { "tool_response" }
    }

    /// Replaces the output, and empties `original`, where another client's payload repeats it.
    pub fn with_tool_output(&self, output: &Value) -> Self {
        let replaced = self.with_field(self.output_key(), output);
        if self.has("original") { replaced.with_field("original", &Value::Null) } else { replaced }
    }

    pub fn is_selected_by(&self, matcher: &Matcher) -> bool {
        if self.parts.iter().any(|part| part.is_selected_by(matcher)) {
            return true;
        }
        // The client ignores matchers on this event. Applying them saves most batches a guest run.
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
