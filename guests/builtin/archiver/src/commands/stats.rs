//! `archive stats`

use std::collections::BTreeMap;

use hookhost_sdk::{Result, cli, place};
use hookhost_transcript::{Usage, archives, damage};
use serde::Serialize;

use super::list::Selection;
use super::output::Output;
use super::stores::Stores;
use crate::archive::stored_keys;
use crate::checkpoint::Checkpoint;
use crate::digest::{DailyUsage, Digest};
use crate::entry::Entry;
use crate::seen::Seen;
use crate::store::Store;

/// The columns of [`token_cells`].
const TOKEN_HEADINGS: [&str; 4] = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"];

#[derive(clap::Args)]
pub struct Args {
    /// Give the counts for each project, client or model, or for each combination
    #[arg(long, value_enum, value_delimiter = ',', value_name = "WHAT")]
    by: Vec<GroupBy>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum GroupBy {
    Project,
    Client,
    Model,
}

/// A conversation counts under each model that it used. Tokens count only under their own model.
#[derive(Default, Serialize)]
struct Group {
    #[serde(flatten)]
    key: BTreeMap<GroupBy, String>,
    sessions: u64,
    subagents: u64,
    prompts: u64,
    tool_calls: u64,
    tokens: Usage,
}

#[derive(Default, Serialize)]
struct Stats {
    sessions: u64,
    subagents: u64,
    size_bytes: u64,
    messages: u64,
    prompts: u64,
    replies: u64,
    tool_calls: u64,
    tools: BTreeMap<String, u64>,
    tokens: Usage,
    tokens_by_model: BTreeMap<String, Usage>,
    tokens_by_day: DailyUsage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    groups: Vec<Group>,
}

pub fn run(stores: &Stores, Args { by, selection, output }: &Args) -> Result<()> {
    let (mut stats, mut seen) = (Stats::default(), Seen::default());
    let by = if by.is_empty() && stores.are_several() { &[GroupBy::Project] } else { &by[..] };
    for entry in selection.entries(stores).iter().rev() {
        let store = stores.enter(entry);
        *if entry.agent_type.is_some() { &mut stats.subagents } else { &mut stats.sessions } += 1;
        stats.size_bytes += entry.size_bytes;
        let digest = damage::tolerate(&entry.archive_path, unseen_part(store, entry, &mut seen));
        let digest = digest.unwrap_or_default();
        if !by.is_empty() {
            stats.add_to_groups(by, entry, &digest, selection);
        }
        stats.add(digest, selection);
    }
    stats.groups.sort_by(|a, b| a.key.cmp(&b.key));
    output.print(&stats, print)
}

/// Counts the records not in `seen`, since a fork repeats its origin's records. Most archives share
/// no records, so their checkpoints already have the counts.
fn unseen_part(store: &Store, entry: &Entry, seen: &mut Seen) -> Result<Digest> {
    if let Some(checkpoint) = Checkpoint::read(&entry.subject())?
        && checkpoint.content.bytes == entry.size_bytes
        && stored_keys(&checkpoint)?.is_some_and(|keys| seen.absorb_if_apart(&keys))
    {
        return Ok(checkpoint.content.digest);
    }
    let mut digest = Digest::default();
    archives::read_lines(&entry.archive_path, |line| {
        digest.add(line, seen, &store.config);
        Ok(())
    })?;
    Ok(digest)
}

impl Stats {
    fn add_to_groups(
        &mut self,
        by: &[GroupBy],
        entry: &Entry,
        digest: &Digest,
        selection: &Selection,
    ) {
        let mut by_model = BTreeMap::<&str, Usage>::new();
        let days = digest.usage.iter().filter(|(day, _)| selection.covers(day));
        for (model, usage) in days.flat_map(|(_, models)| models) {
            let model = if by.contains(&GroupBy::Model) { model.as_str() } else { "-" };
            by_model.entry(model).or_default().add(*usage);
        }
        if by_model.is_empty() {
            by_model.insert("-", Usage::default());
        }
        for (model, usage) in by_model {
            let value = |aspect: GroupBy| match aspect {
                GroupBy::Project => entry.project.clone().unwrap_or_else(|| place("project")),
                GroupBy::Client => entry.client.clone(),
                GroupBy::Model => model.into(),
            };
            let key = by.iter().map(|&aspect| (aspect, value(aspect))).collect();
            let index =
                self.groups.iter().position(|group| group.key == key).unwrap_or_else(|| {
                    self.groups.push(Group { key, ..Group::default() });
                    self.groups.len() - 1
                });
            let group = &mut self.groups[index];
            *if entry.agent_type.is_some() { &mut group.subagents } else { &mut group.sessions } +=
                1;
            group.prompts += digest.prompts;
            group.tool_calls += digest.tools.values().sum::<u64>();
            group.tokens.add(usage);
        }
    }

    fn add(&mut self, digest: Digest, selection: &Selection) {
        self.messages += digest.prompts + digest.replies;
        self.prompts += digest.prompts;
        self.replies += digest.replies;
        for (tool, calls) in digest.tools {
            self.tool_calls += calls;
            *self.tools.entry(tool).or_default() += calls;
        }
        for (day, models) in digest.usage.into_iter().filter(|(day, _)| selection.covers(day)) {
            for (model, usage) in models {
                self.tokens.add(usage);
                self.tokens_by_model.entry(model.clone()).or_default().add(usage);
                let of_day = self.tokens_by_day.entry(day.clone()).or_default();
                of_day.entry(model).or_default().add(usage);
            }
        }
    }
}

fn token_cells(usage: &Usage) -> [String; 4] {
    [usage.input, usage.output, usage.cache_read, usage.cache_write].map(|count| count.to_string())
}

fn print_groups(groups: &[Group]) -> Result<()> {
    let aspects = groups[0].key.keys().map(|aspect| match aspect {
        GroupBy::Project => "PROJECT",
        GroupBy::Client => "CLIENT",
        GroupBy::Model => "MODEL",
    });
    let headings =
        aspects.chain(["SESSIONS", "SUBAGENTS", "PROMPTS", "CALLS"]).chain(TOKEN_HEADINGS);
    let row = |Group { key, sessions, subagents, prompts, tool_calls, tokens }: &Group| {
        let counts = [sessions, subagents, prompts, tool_calls].map(u64::to_string);
        key.values().cloned().chain(counts).chain(token_cells(tokens)).collect()
    };
    cli::print_table(&headings.collect::<Vec<_>>(), groups.iter().map(row))
}

fn print(stats: &Stats) -> Result<()> {
    let Stats { sessions, subagents, prompts, replies, tool_calls, .. } = stats;
    let megabytes = stats.size_bytes as f64 / 1e6;
    cli::print(format!("Sessions: {sessions}. Subagents: {subagents}. Size: {megabytes:.1} MB."))?;
    cli::print(format!("Prompts: {prompts}. Replies: {replies}. Tool calls: {tool_calls}.\n"))?;

    if !stats.groups.is_empty() {
        return print_groups(&stats.groups);
    }
    let mut tools: Vec<_> = stats.tools.iter().collect();
    tools.sort_by_key(|(_, calls)| std::cmp::Reverse(**calls));
    cli::print_table(
        &["TOOL", "CALLS"],
        tools.iter().map(|(tool, calls)| vec![tool.to_string(), calls.to_string()]),
    )?;
    cli::print("")?;

    let mut rows: Vec<Vec<String>> = Vec::new();
    let days = stats.tokens_by_day.iter().map(|(day, models)| (day.as_str(), models));
    for (day, models) in days.chain([("all", &stats.tokens_by_model)]) {
        for (model, usage) in models {
            rows.push(
                [day.to_owned(), model.clone()].into_iter().chain(token_cells(usage)).collect(),
            );
        }
    }
    let headings: Vec<&str> = ["DAY (UTC)", "MODEL"].into_iter().chain(TOKEN_HEADINGS).collect();
    cli::print_table(&headings, rows)
}
