//! One `[[case]]` of `hookhost guest test`: its events, and the context that they happen in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use hookhost_clients::claude::samples;
use hookhost_event::Payload;
use hookhost_event::catalog::{PRE_TOOL_USE, USER_PROMPT_SUBMIT};
use hookhost_policy::edit::Keys;
use hookhost_policy::programs::CommandPattern;
use hookhost_repo::{Places, scratch};
use hookhost_sandbox::StandIn;
use serde::Deserialize;
use serde_json::{Value, json};

use super::expected::{ExpectedEffect, ExpectedFile};
use super::placeholders::{fill_in, fill_in_json, path_of};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    #[serde(default)]
    pub case: Vec<Case>,
}

/// A case, or one of the further events in its `then`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(default)]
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
    #[serde(default)]
    programs: Vec<Program>,
    /// Only this rule's effects are compared.
    pub rule: Option<String>,
    pub expect: Vec<ExpectedEffect>,
    pub expect_runs: Option<Vec<Vec<String>>>,
    pub expect_notices: Option<Vec<String>>,
    #[serde(default)]
    pub expect_files: BTreeMap<PathBuf, ExpectedFile>,
    #[serde(default)]
    pub then: Vec<Case>,
    /// The case is one of the guest's own examples, and not from a file.
    #[serde(skip)]
    pub is_example: bool,
}

/// What stands in for a program.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Program {
    run: Vec<String>,
    #[serde(default)]
    status: u8,
    #[serde(default)]
    stdout: String,
    #[serde(default)]
    stderr: String,
    #[serde(default)]
    writes: BTreeMap<PathBuf, String>,
    expect_stdin: Option<String>,
}

impl Case {
    pub fn needs_scratch_folders(&self) -> bool {
        !(self.files.is_empty() && self.expect_files.is_empty() && self.then.is_empty())
            || self.programs.iter().any(|program| !program.writes.is_empty())
            || self.transcript.is_some()
            || self.has_repository()
    }

    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(!self.name.is_empty(), "a case has no `name`");
        let is_only_an_event = |step: &Self| {
            step.config.is_none()
                && step.env.is_empty()
                && step.then.is_empty()
                && !step.has_repository()
        };
        ensure!(
            self.then.iter().all(is_only_an_event),
            "in the case `{}`, move `config`, `env`, `branch`, `committed` and `then` out of `then`",
            self.name
        );
        Ok(())
    }

    fn has_repository(&self) -> bool {
        self.branch.is_some() || !self.committed.is_empty()
    }

    pub fn event(&self) -> &str {
        let usual = if self.prompt.is_some() { USER_PROMPT_SUBMIT } else { PRE_TOOL_USE };
        let sent = self.payload.get("hook_event_name").and_then(Value::as_str);
        self.event.as_deref().or(sent).unwrap_or(usual)
    }

    pub fn stand_ins(&self, places: &Places) -> anyhow::Result<Vec<StandIn>> {
        let stand_in = |program: &Program| {
            let words = program.run.iter().map(|word| fill_in(word, places)).collect();
            let command =
                CommandPattern::parse(words).map_err(|(why, _)| anyhow!("in `programs`, {why}"))?;
            let written = |(name, text): (&PathBuf, &String)| {
                Ok((path_of(name, places)?, fill_in(text, places)))
            };
            Ok(StandIn {
                command,
                status: program.status,
                stdout: fill_in(&program.stdout, places),
                stderr: fill_in(&program.stderr, places),
                writes: program.writes.iter().map(written).collect::<anyhow::Result<_>>()?,
                expected_input: program.expect_stdin.as_ref().map(|text| fill_in(text, places)),
            })
        };
        self.programs.iter().map(stand_in).collect()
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
            write(&path_of(name, places)?, &fill_in(text, places))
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
