//! One `[[case]]` of `hookhost guest test`: the context that it sets, and what it expects.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hookhost_clients::claude::samples;
use hookhost_event::catalog::{PRE_TOOL_USE, USER_PROMPT_SUBMIT};
use hookhost_event::{Effect, Kind, Payload};
use hookhost_policy::edit::Keys;
use hookhost_repo::{Places, scratch};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    #[serde(default)]
    pub case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    event: Option<String>,
    command: Option<String>,
    tool: Option<String>,
    input: Option<Keys>,
    prompt: Option<String>,
    #[serde(default)]
    payload: Keys,
    #[serde(default)]
    files: BTreeMap<PathBuf, String>,
    /// `branch` or `committed` makes the project a repository. `files` come after the commit.
    branch: Option<String>,
    #[serde(default)]
    committed: BTreeMap<PathBuf, String>,
    transcript: Option<Vec<Value>>,
    pub config: Option<Keys>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Only this rule's effects are compared.
    pub rule: Option<String>,
    pub expect: Vec<Expected>,
    /// The case is one of the guest's own examples, and not from a file.
    #[serde(skip)]
    pub is_example: bool,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "an effect's name, or a table of `kind`, `contains` and `rule`"
)]
pub enum Expected {
    Kind(Kind),
    Detailed { kind: Kind, contains: Option<String>, rule: Option<String> },
}

impl Case {
    pub fn sets_files(&self) -> bool {
        !self.files.is_empty() || self.transcript.is_some() || self.has_repository()
    }

    fn has_repository(&self) -> bool {
        self.branch.is_some() || !self.committed.is_empty()
    }

    pub fn event(&self) -> &str {
        let usual = if self.prompt.is_some() { USER_PROMPT_SUBMIT } else { PRE_TOOL_USE };
        let sent = self.payload.get("hook_event_name").and_then(Value::as_str);
        self.event.as_deref().or(sent).unwrap_or(usual)
    }

    /// Writes the case's files, and makes its payload.
    pub fn stage(&self, places: &Places) -> anyhow::Result<Payload> {
        let write = |path: &Path, text: &str| {
            let made = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(path, text));
            made.with_context(|| format!("cannot write {}", path.display()))
        };
        let write_own = |(name, text): (&PathBuf, &String)| {
            let path = places.project.join(fill_in(&name.to_string_lossy(), places));
            let is_inside = (path.starts_with(&places.project) || path.starts_with(&places.home))
                && !path.components().any(|step| step == Component::ParentDir);
            ensure!(is_inside, "the file `{}` is outside the scratch folders", name.display());
            write(&path, &fill_in(text, places))
        };
        if self.has_repository() {
            // A stranger's git config could name a program, which committing would run.
            let is_gits =
                |name: &&PathBuf| name.iter().any(|step| step.eq_ignore_ascii_case(".git"));
            if let Some(name) = self.committed.keys().find(is_gits) {
                bail!("`{}` is one of git's own files, and cannot be committed", name.display());
            }
            self.committed.iter().try_for_each(write_own)?;
            scratch::create(&places.project, self.branch.as_deref().unwrap_or("main"))?;
        }
        self.files.iter().try_for_each(write_own)?;
        let transcript = places.claude.join("projects/sample/sample.jsonl");
        if let Some(records) = &self.transcript {
            let lines = records.iter().map(|record| format!("{}\n", fill_in_json(record, places)));
            write(&transcript, &lines.collect::<String>())?;
        }

        let mut fields =
            Keys::from_iter([("transcript_path".into(), transcript.to_string_lossy().into())]);
        let short_forms = [
            ("tool_input", self.command.as_ref().map(|command| json!({"command": command}))),
            ("tool_name", self.tool.clone().map(Value::from)),
            ("tool_input", self.input.clone().map(Value::from)),
            ("prompt", self.prompt.clone().map(Value::from)),
        ];
        fields
            .extend(short_forms.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
        fields.extend(self.payload.clone());
        fields.values_mut().for_each(|value| *value = fill_in_json(value, places));
        Ok(samples::payload(self.event(), &places.project, fields))
    }
}

impl Expected {
    fn parts(&self) -> (Kind, Option<&String>, Option<&String>) {
        match self {
            Self::Kind(kind) => (*kind, None, None),
            Self::Detailed { kind, contains, rule } => (*kind, contains.as_ref(), rule.as_ref()),
        }
    }

    pub fn is_met_by(&self, effect: &Effect, places: &Places) -> bool {
        let (kind, contains, rule) = self.parts();
        kind == effect.kind
            && contains.is_none_or(|text| effect.text.contains(&fill_in(text, places)))
            && rule.is_none_or(|rule| effect.rule.as_ref() == Some(rule))
    }

    pub fn in_words(&self) -> String {
        let (kind, contains, rule) = self.parts();
        let rule = rule.map(|rule| format!(" by rule {rule}")).unwrap_or_default();
        let contains = contains.map(|text| format!(", containing {text:?}")).unwrap_or_default();
        format!("{kind}{rule}{contains}")
    }
}

fn fill_in(text: &str, places: &Places) -> String {
    text.replace("{project}", &places.project.to_string_lossy())
        .replace("{home}", &places.home.to_string_lossy())
}

pub fn fill_in_json(value: &Value, places: &Places) -> Value {
    match value {
        Value::String(text) => fill_in(text, places).into(),
        Value::Array(items) => items.iter().map(|item| fill_in_json(item, places)).collect(),
        Value::Object(keys) => {
            keys.iter().map(|(key, value)| (key, fill_in_json(value, places))).collect()
        }
        other => other.clone(),
    }
}
