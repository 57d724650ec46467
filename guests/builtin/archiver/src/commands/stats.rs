//! `archive stats`

use std::collections::BTreeMap;

use hookhost_sdk::{Result, cli, place};
use hookhost_transcript::prices::{AS_OF, Cost, Prices};
use hookhost_transcript::{Charge, Usage};
use serde::{Serialize, Serializer};

use super::counts;
use super::list::Selection;
use super::output::Output;
use super::stores::Stores;
use crate::digest::{DailyUsage, Digest};
use crate::entry::Entry;
use crate::seen::Seen;

/// The columns of [`Spent::cells`].
const HEADINGS: [&str; 5] = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"];

#[derive(clap::Args)]
pub struct Args {
    /// Give the counts for each project, client, session or model, or for each combination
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
    /// With its subagents
    Session,
    Model,
}

#[derive(Default, Serialize)]
struct Spent {
    tokens: Usage,
    #[serde(flatten)]
    cost: Cost,
}

impl Spent {
    fn add(&mut self, charge: &Charge, prices: &Prices) {
        self.tokens.add(charge.counts.tokens);
        self.cost.add(charge, prices);
    }

    fn cells(&self) -> impl Iterator<Item = String> {
        let Usage { input, output, cache_read, cache_write } = self.tokens;
        let counts = [input, output, cache_read, cache_write].map(|count| count.to_string());
        counts.into_iter().chain([self.cost.to_string()])
    }
}

type Key = BTreeMap<GroupBy, String>;

/// A conversation counts under each model that it used. Tokens count only under their own model.
#[derive(Default, Serialize)]
struct Group {
    #[serde(flatten)]
    key: Key,
    sessions: u64,
    subagents: u64,
    prompts: u64,
    tool_calls: u64,
    #[serde(flatten)]
    spent: Spent,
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
    #[serde(flatten)]
    spent: Spent,
    list_prices_of: &'static str,
    tokens_by_model: BTreeMap<String, Usage>,
    tokens_by_day: DailyUsage,
    cost_usd_by_model: BTreeMap<String, Option<f64>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "as_list")]
    groups: BTreeMap<Key, Group>,
    /// By whether it is the sum of all days, by day, and by model.
    #[serde(skip)]
    rows: BTreeMap<(bool, String, String), Spent>,
}

fn as_list<S: Serializer>(groups: &BTreeMap<Key, Group>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(groups.values())
}

pub fn run(stores: &Stores, Args { by, selection, output }: &Args) -> Result<()> {
    let (mut stats, mut seen) =
        (Stats { list_prices_of: AS_OF, ..Stats::default() }, Seen::default());
    let by = if by.is_empty() && stores.are_several() { &[GroupBy::Project] } else { &by[..] };
    for entry in selection.entries(stores).iter().rev() {
        let store = stores.enter(entry);
        let mut digest = counts::unseen_part(store, entry, &mut seen);
        let gap = counts::gap_in(entry, &digest);
        digest.bill.0.retain(|charge| selection.covers(&charge.day));
        if !by.is_empty() {
            stats.add_to_groups(by, entry, &digest, &gap, &store.config.prices);
        }
        stats.spent.cost.join(&gap);
        stats.add(entry, digest, &store.config.prices);
    }
    for ((is_sum, day, model), spent) in &stats.rows {
        if *is_sum {
            stats.tokens_by_model.insert(model.clone(), spent.tokens);
            stats.cost_usd_by_model.insert(model.clone(), spent.cost.usd());
        } else {
            stats.tokens_by_day.entry(day.clone()).or_default().insert(model.clone(), spent.tokens);
        }
    }
    output.print(&stats, print)
}

impl Stats {
    fn add_to_groups(
        &mut self,
        by: &[GroupBy],
        entry: &Entry,
        digest: &Digest,
        gap: &Cost,
        prices: &Prices,
    ) {
        let mut by_model = BTreeMap::<&str, Vec<&Charge>>::new();
        for charge in &digest.bill.0 {
            let model = if by.contains(&GroupBy::Model) { &charge.model } else { "-" };
            by_model.entry(model).or_default().push(charge);
        }
        if by_model.is_empty() {
            by_model.insert("-", Vec::new());
        }
        for (model, charges) in by_model {
            let value = |aspect: GroupBy| match aspect {
                GroupBy::Project => entry.project.clone().unwrap_or_else(|| place("project")),
                GroupBy::Client => entry.client.clone(),
                GroupBy::Session => entry.resume_id().into(),
                GroupBy::Model => model.into(),
            };
            let key: Key = by.iter().map(|&aspect| (aspect, value(aspect))).collect();
            let group = self.groups.entry(key.clone()).or_insert(Group { key, ..Group::default() });
            *if entry.agent_type.is_some() { &mut group.subagents } else { &mut group.sessions } +=
                1;
            group.prompts += digest.prompts;
            group.tool_calls += digest.tools.values().sum::<u64>();
            group.spent.cost.join(gap);
            charges.into_iter().for_each(|charge| group.spent.add(charge, prices));
        }
    }

    fn add(&mut self, entry: &Entry, digest: Digest, prices: &Prices) {
        *if entry.agent_type.is_some() { &mut self.subagents } else { &mut self.sessions } += 1;
        self.size_bytes += entry.size_bytes;
        self.messages += digest.prompts + digest.replies;
        self.prompts += digest.prompts;
        self.replies += digest.replies;
        for (tool, calls) in digest.tools {
            self.tool_calls += calls;
            *self.tools.entry(tool).or_default() += calls;
        }
        for charge in &digest.bill.0 {
            self.spent.add(charge, prices);
            for (is_sum, day) in [(false, &*charge.day), (true, "all")] {
                let row = self.rows.entry((is_sum, day.into(), charge.model.clone()));
                row.or_default().add(charge, prices);
            }
        }
    }
}

fn print_groups(aspects: &Key, groups: &BTreeMap<Key, Group>) -> Result<()> {
    let aspects = aspects.keys().map(|aspect| match aspect {
        GroupBy::Project => "PROJECT",
        GroupBy::Client => "CLIENT",
        GroupBy::Session => "SESSION",
        GroupBy::Model => "MODEL",
    });
    let headings = aspects.chain(["SESSIONS", "SUBAGENTS", "PROMPTS", "CALLS"]).chain(HEADINGS);
    let row = |Group { key, sessions, subagents, prompts, tool_calls, spent }: &Group| {
        let counts = [sessions, subagents, prompts, tool_calls].map(u64::to_string);
        key.values().cloned().chain(counts).chain(spent.cells()).collect()
    };
    cli::print_table(&headings.collect::<Vec<_>>(), groups.values().map(row))
}

fn print_tools_and_days(stats: &Stats) -> Result<()> {
    let mut tools: Vec<_> = stats.tools.iter().collect();
    tools.sort_by_key(|(_, calls)| std::cmp::Reverse(**calls));
    cli::print_table(
        &["TOOL", "CALLS"],
        tools.iter().map(|(tool, calls)| vec![tool.to_string(), calls.to_string()]),
    )?;
    cli::print("")?;

    let rows = stats.rows.iter().map(|((_, day, model), spent)| {
        [day.clone(), model.clone()].into_iter().chain(spent.cells()).collect()
    });
    let headings: Vec<&str> = ["DAY (UTC)", "MODEL"].into_iter().chain(HEADINGS).collect();
    cli::print_table(&headings, rows)
}

fn print(stats: &Stats) -> Result<()> {
    let Stats { sessions, subagents, prompts, replies, tool_calls, spent, .. } = stats;
    let megabytes = stats.size_bytes as f64 / 1e6;
    cli::print(format!("Sessions: {sessions}. Subagents: {subagents}. Size: {megabytes:.1} MB."))?;
    cli::print(format!("Prompts: {prompts}. Replies: {replies}. Tool calls: {tool_calls}.\n"))?;
    match stats.groups.keys().next() {
        Some(aspects) => print_groups(aspects, &stats.groups)?,
        None => print_tools_and_days(stats)?,
    }
    let caveats = cli::printable(&counts::caveats(&spent.cost).join("\n"));
    cli::print(format!("\nCost: {}. {caveats}", spent.cost))
}
