//! What a replay has found. JSON is printed as it comes, and the rest is only counted.

use std::collections::BTreeMap;

use hookhost_base::text::{clip, commas, counted, one_line};
use serde_json::{Value, json};

use super::judge::{Finding, Judged};
use crate::output::{self, Format};
use crate::print::println;

const COMMANDS_PER_GROUP: usize = 10;
const COMMAND_CHARS: usize = 200;
const BASIS: &str = "Each call is judged against today's files, as the first call of a new session. No program was run, and nothing was changed.";

pub struct Summary {
    format: Format,
    is_a_comparison: bool,
    calls: usize,
    stopped: usize,
    listed: usize,
    unreadable: usize,
    /// By the rule, and whether it is on trial.
    rules: BTreeMap<(String, bool), Group>,
    /// By the change in verdict, and the rules behind it.
    differences: BTreeMap<String, Group>,
    unheard: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Group {
    calls: usize,
    /// The first few distinct commands, each with its count.
    commands: Vec<(String, usize)>,
}

impl Summary {
    pub fn start(format: Format, is_a_comparison: bool) -> Self {
        if format == Format::Json {
            println!("{{\"findings\": [");
        }
        let (calls, stopped, listed, unreadable, rules, differences, unheard) = Default::default();
        Self {
            format,
            is_a_comparison,
            calls,
            stopped,
            listed,
            unreadable,
            rules,
            differences,
            unheard,
        }
    }

    pub fn add(&mut self, judged: Option<Judged>) {
        let Some(judged) = judged else { return self.unreadable += 1 };
        let Judged { command, finding, in_force, .. } = &judged;
        self.calls += 1;
        self.stopped += usize::from(!finding.rules.is_empty());
        let enforced = finding.rules.iter().map(|rule| (rule.clone(), false));
        for key in enforced.chain(finding.trials.iter().map(|rule| (rule.clone(), true))) {
            self.rules.entry(key).or_default().add(command);
        }
        finding.unheard.iter().for_each(|hook| *self.unheard.entry(hook.clone()).or_default() += 1);
        let difference = in_force.as_ref().and_then(|before| difference(before, finding));
        let is_listed =
            difference.is_some() || !(finding.rules.is_empty() && finding.trials.is_empty());
        difference
            .into_iter()
            .for_each(|words| self.differences.entry(words).or_default().add(command));
        if is_listed && self.format == Format::Json {
            println!("{}{}", if self.listed == 0 { "  " } else { ", " }, json!(judged));
            self.listed += 1;
        }
    }

    pub fn finish(self) {
        match self.format {
            Format::Json => self.finish_json(),
            Format::Text => self.print(),
        }
    }

    fn finish_json(&self) {
        let rules = most_first(&self.rules).map(|((rule, is_trial), group)| {
            json!({"rule": rule, "trial": is_trial, "calls": group.calls, "commands": group.as_json()})
        });
        let differences = most_first(&self.differences)
            .map(|(change, group)| json!({"change": change, "calls": group.calls, "commands": group.as_json()}));
        let totals = json!({
            "calls": self.calls,
            "stopped": self.stopped,
            "unreadable": self.unreadable,
            "rules": rules.collect::<Value>(),
            "differences": self.is_a_comparison.then(|| differences.collect::<Value>()),
            "unheard": self.unheard,
            "basis": BASIS,
        });
        println!("],{}", format!("{totals:#}").trim_start_matches('{'));
    }

    fn print(&self) {
        if self.calls + self.unreadable == 0 {
            return println!(
                "The archive has no such calls. `hookhost archive import` takes in past sessions."
            );
        }
        for ((rule, is_trial), group) in most_first(&self.rules) {
            group.print(&format!("{rule}{}", if *is_trial { " (on trial)" } else { "" }));
        }
        if self.is_a_comparison {
            let heading = if self.differences.is_empty() {
                "Nothing differs from the policy in force."
            } else {
                "Compared with the policy in force:"
            };
            println!("{heading}\n");
            most_first(&self.differences).for_each(|(change, group)| group.print(change));
        }
        for (words, calls) in &self.unheard {
            println!("On {}, {}.", counted(*calls, "call"), one_line(words));
        }
        if self.unreadable > 0 {
            println!("{} could not be read.", counted(self.unreadable, "call"));
        }
        println!("{} of {} would be stopped.\n{BASIS}", self.stopped, counted(self.calls, "call"));
    }
}

fn difference(before: &Finding, now: &Finding) -> Option<String> {
    let (old, new) = (commas(&before.rules), commas(&now.rules));
    match (before.verdict, now.verdict) {
        (before, now) if before == now => None,
        ("none", verdict) => Some(format!("newly stopped ({verdict}) by {new}")),
        (_, "none") => Some(format!("no longer stopped by {old}")),
        (before, now) => Some(format!("{now} by {new}, in place of {before} by {old}")),
    }
}

fn most_first<K>(groups: &BTreeMap<K, Group>) -> impl Iterator<Item = (&K, &Group)> {
    let mut sorted: Vec<_> = groups.iter().collect();
    sorted.sort_by_key(|(_, group)| std::cmp::Reverse(group.calls));
    sorted.into_iter()
}

impl Group {
    fn add(&mut self, command: &str) {
        self.calls += 1;
        let (command, has_room) =
            (clip(command, COMMAND_CHARS), self.commands.len() < COMMANDS_PER_GROUP);
        match self.commands.iter_mut().find(|(known, _)| *known == command) {
            Some((_, count)) => *count += 1,
            None if has_room => self.commands.push((command, 1)),
            None => {}
        }
    }

    fn as_json(&self) -> Value {
        self.commands.iter().map(|(command, _)| command.as_str()).collect()
    }

    fn print(&self, title: &str) {
        println!("{}: {}", output::bold(one_line(title)), counted(self.calls, "call"));
        for (command, count) in &self.commands {
            println!("  {count:>4}  {}", one_line(command));
        }
        match self.calls - self.commands.iter().map(|(_, count)| count).sum::<usize>() {
            0 => println!(),
            more => println!("  {more:>4}  more, which `--format json` lists\n"),
        }
    }
}
