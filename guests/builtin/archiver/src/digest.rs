//! Running counts over a transcript. Their size grows with the files changed, not with the lines.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hookhost_transcript::clients::CLAUDE;
use hookhost_transcript::{Bill, Json, Meter, Record, Step, Translator, Usage};
use serde::{Deserialize, Serialize};

use crate::commits::Commits;
use crate::config::Config;
use crate::paths::Paths;
use crate::reader::Omission;
use crate::seen::Seen;

const SUMMARY_CHARS: usize = 200;
const LAST_WORDS_CHARS: usize = 2_000;
/// A call and its result are never further apart than this.
const WINDOW: usize = 24;

/// Tokens by day, then by model.
pub type DailyUsage = BTreeMap<String, BTreeMap<String, Usage>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Digest {
    pub session_id: Option<String>,
    /// None for Claude Code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    pub started_at: Option<String>,
    pub ended_at: Option<String>,
    pub prompts: u64,
    pub replies: u64,
    pub tools: BTreeMap<String, u64>,
    pub skills: BTreeSet<String>,
    pub agents: BTreeSet<String>,
    /// Subagent types by task id, for a client that records them only in the parent's transcript.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub agent_types: BTreeMap<String, String>,
    pub files: Paths,
    /// Git branches, and the configured tags that a prompt matched.
    pub tags: BTreeSet<String>,
    pub usage: DailyUsage,
    /// The summary, with the rank of its source. The first prompt has the lowest rank, 0.
    pub summary: Option<(u8, String)>,
    /// The number of lines replaced by placeholders until a command has time to redact them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub postponed_lines: u64,
    /// An earlier release began these counts, so the fields from here to `translator` lack lines.
    #[serde(default = "is_true_of_earlier_releases")]
    pub is_outdated: bool,
    #[serde(default)]
    pub bill: Bill,
    /// The folder in which the conversation started.
    #[serde(default)]
    pub folder: Option<String>,
    /// The start of the agent's last message.
    #[serde(default)]
    pub last_words: Option<String>,
    #[serde(default)]
    pub commits: Commits,
    #[serde(default, skip_serializing_if = "Translator::is_fresh")]
    translator: Translator,
    recent_replies: Meter,
    /// Files and skills by call id. They are removed from the counts if their call fails.
    unconfirmed: VecDeque<(String, PendingUse)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum PendingUse {
    File(String),
    Skill(String),
}

impl Digest {
    pub fn add(&mut self, line: &str, seen: &mut Seen, config: &Config) {
        let mut translator = std::mem::take(&mut self.translator);
        translator.each_in(line, |record| self.add_record(record, seen, config));
        self.translator = translator;
    }

    fn add_record(&mut self, record: &Record, seen: &mut Seen, config: &Config) {
        self.postponed_lines += u64::from(Omission::postponed_in(record).is_some());
        if record.client() != CLAUDE {
            self.client.get_or_insert_with(|| record.client().into());
            self.skills.extend(record.loaded_skills().map(String::from));
            let agent = record.answering_agent().zip(record.text("answeringAgentType"));
            self.agent_types.extend(agent.map(|(id, kind)| (id.into(), kind.into())));
        }
        let time = record.time();
        self.started_at = self.started_at.take().or_else(|| time.clone());
        self.ended_at = self.ended_at.take().max(time);
        self.session_id = self.session_id.take().or_else(|| Some(record.text("sessionId")?.into()));
        self.folder = self.folder.take().or_else(|| Some(record.text("cwd")?.into()));
        if let Some(branch) = record.text("gitBranch").filter(|branch| branch != "HEAD") {
            self.tags.insert(branch.into());
        }
        if let Some((rank, title)) = record.title() {
            self.summarise(rank, &title);
        }

        let steps = record.steps();
        let is_reply = record.is("assistant");
        let is_prompt =
            steps.iter().any(|s| matches!(s, Step::Prompt(_) | Step::TypedSkill { .. }));
        if (is_reply || is_prompt) && !seen.is_new(record) {
            return;
        }
        self.prompts += u64::from(is_prompt);
        if is_reply {
            self.add_reply(record);
        }
        steps.iter().for_each(|step| self.add_step(step, config));
        steps.iter().for_each(|step| self.commits.add(step));
        if record.is("user") {
            for file in record.tool_details().get("bashEditDiff").fields().get("files").items() {
                file.fields().text("filePath").iter().for_each(|path| _ = self.files.insert(path));
            }
        }
    }

    fn add_reply(&mut self, record: &Record) {
        let time = record.time().or_else(|| self.ended_at.clone());
        let (charges, is_new) = self.recent_replies.add(record, time.as_deref());
        self.replies += u64::from(is_new && !record.is_part());
        for charge in charges {
            let day = self.usage.entry(charge.day.clone()).or_default();
            day.entry(charge.model.clone()).or_default().add(charge.counts.tokens);
            self.bill.add(charge);
        }
    }

    fn add_step(&mut self, step: &Step, config: &Config) {
        match step {
            Step::Prompt(_) | Step::TypedSkill { .. } => {
                let text = step.text();
                if self.summary.is_none() {
                    self.summarise(0, &text);
                }
                self.skills.extend(step.skill().map(|(name, _)| name));
                let text = if config.tags.is_empty() { String::new() } else { text.to_lowercase() };
                let is_there = |keyword: &String| text.contains(&keyword.to_lowercase());
                let tags = config.tags.iter().filter(|(_, words)| words.iter().any(is_there));
                self.tags.extend(tags.map(|(tag, _)| tag.clone()));
            }
            Step::ToolCall { id, name, input } => {
                *self.tools.entry(name.to_string()).or_default() += 1;
                let field = |key| input.fields().text(key).map(String::from);
                let claim = match &**name {
                    "Write" | "Edit" | "MultiEdit" => field("file_path").map(PendingUse::File),
                    "NotebookEdit" => field("notebook_path").map(PendingUse::File),
                    "Skill" => step.skill().map(|(name, _)| PendingUse::Skill(name)),
                    "Agent" => {
                        self.agents
                            .insert(field("subagent_type").unwrap_or("general-purpose".into()));
                        None
                    }
                    _ => None,
                };
                let patched = if name == "Edit" {
                    input.fields().get("file_paths").items()
                } else {
                    Vec::new()
                };
                let patched = patched
                    .into_iter()
                    .filter_map(Json::text)
                    .map(|path| PendingUse::File(path.into()));
                claim.into_iter().chain(patched).for_each(|claim| self.claim(id, claim));
            }
            Step::ToolResult { id, is_error, .. } => {
                while let Some(index) = self.unconfirmed.iter().position(|(call, _)| call == id) {
                    match self.unconfirmed.remove(index).filter(|_| *is_error) {
                        Some((_, PendingUse::File(path))) => self.files.remove(&path),
                        Some((_, PendingUse::Skill(name))) => drop(self.skills.remove(&name)),
                        None => {}
                    }
                }
            }
            Step::Reply(text) if !text.trim().is_empty() => {
                self.last_words = Some(text.trim().chars().take(LAST_WORDS_CHARS).collect());
            }
            Step::Reply(_) | Step::Thinking(_) | Step::Note(_) => {}
        }
    }

    fn claim(&mut self, call: &str, claim: PendingUse) {
        let (is_new, name) = match &claim {
            PendingUse::File(path) => (self.files.insert(path), path),
            PendingUse::Skill(name) => (self.skills.insert(name.clone()), name),
        };
        if is_new {
            self.unconfirmed.push_front((call.into(), claim));
            self.unconfirmed.truncate(WINDOW);
        } else {
            // With two calls for the same file or skill, one failure must not remove it.
            self.unconfirmed
                .retain(|(_, PendingUse::File(other) | PendingUse::Skill(other))| other != name);
        }
    }

    fn summarise(&mut self, rank: u8, text: &str) {
        if self.summary.as_ref().is_none_or(|(best, _)| rank >= *best) {
            let words = text.split_whitespace().take(SUMMARY_CHARS).collect::<Vec<_>>().join(" ");
            self.summary = Some((rank, words.chars().take(SUMMARY_CHARS).collect()));
        }
    }
}

fn is_true_of_earlier_releases() -> bool {
    true
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
